//! Light for meshing: a byte for each block of a chunk and of the ring of blocks around it.

use crate::{Height, LightKind};

/// The bytes from one z to the next, and from one y to the next.
pub(crate) const ROW: usize = 24;
pub(crate) const LAYER: usize = 18 * ROW;

/// The bits of a byte, one to a byte.
const SPREAD: [u64; 256] = {
    let (mut table, mut at) = ([0; 256], 1);
    while at < 256 {
        table[at] = table[at / 2] << 8 | at as u64 & 1;
        at += 1;
    }
    table
};

/// What [`Lighter::light_with_rim`](crate::Lighter::light_with_rim) makes.
#[derive(Clone, Debug, Default)]
pub struct RimmedLight {
    min_y: i32,
    /// What lies above the layers kept.
    sky: u8,
    /// From the layer below the world up; 16 × sky light + block light.
    words: Vec<u64>,
}

impl RimmedLight {
    /// Dark up to the top of the `filled` sections, with open sky for a section and a layer above.
    pub(crate) fn reset(&mut self, height: Height, filled: usize, sky: bool) {
        (self.min_y, self.sky) = (height.min_y(), if sky { 0xf0 } else { 0 });
        self.words.clear();
        self.words.resize((16 * filled + 1) * LAYER / 8, 0);
        self.words.resize((16 * filled + 18) * LAYER / 8, u64::from_le_bytes([self.sky; 8]));
    }

    /// Adds a layer's levels from four planes of bits, whose rows start at bit `first`.
    #[inline(always)]
    pub(crate) fn add(
        &mut self,
        kind: LightKind,
        layer: usize,
        planes: &[[u64; 18]; 4],
        first: usize,
    ) {
        let shift = if kind == LightKind::Sky { 4 } else { 0 };
        let rows = self.words[layer * LAYER / 8..][..LAYER / 8].as_chunks_mut::<3>().0;
        for (z, row) in
            rows.iter_mut().enumerate().filter(|it| planes.iter().any(|plane| plane[it.0] != 0))
        {
            for (bit, plane) in planes.iter().enumerate() {
                for (word, byte) in row.iter_mut().zip((plane[z] >> first).to_le_bytes()) {
                    *word |= SPREAD[usize::from(byte)] << (bit + shift);
                }
            }
        }
    }

    /// The 18 layers around a section that is not all air.
    pub(crate) fn section(&self, index: usize) -> &[u8; 18 * LAYER] {
        let bytes: &[u8] = bytemuck::cast_slice(&self.words);
        bytes[16 * index * LAYER..].first_chunk().expect("the light is of these chunks")
    }

    /// The level at a block whose x and z are −1 to 16; `None` elsewhere and below the world.
    pub fn level(&self, kind: LightKind, [x, y, z]: [i32; 3]) -> Option<u8> {
        let across = |axis: i32| (-1..=16).contains(&axis).then(|| (axis + 1) as usize);
        let layer = usize::try_from(i64::from(y) - i64::from(self.min_y)).ok()? + 1;
        let bytes: &[u8] = bytemuck::cast_slice(&self.words);
        let both = *bytes.get(layer * LAYER + across(z)? * ROW + across(x)?).unwrap_or(&self.sky);
        Some(if kind == LightKind::Sky { both >> 4 } else { both & 15 })
    }
}
