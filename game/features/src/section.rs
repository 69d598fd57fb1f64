//! A section of 16×16×16 blocks that features have written to.

use bytemuck::{Zeroable, cast, cast_slice, pod_read_unaligned};
use chunkboard_voxel::{Block, SectionView};

/// A bit for each block of a section.
pub(crate) type Bits = [u64; 64];

#[derive(Zeroable)]
pub(crate) struct Section {
    pub blocks: [Block; 4096],
    /// Those that any run has written.
    pub written: Bits,
    /// Those that this run has written.
    pub logged: Bits,
}

/// The places of the bits that are set, in order.
#[inline]
pub(crate) fn ones(word: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut word = word.into();
    std::iter::from_fn(move || {
        let place = std::num::NonZero::new(word)?.trailing_zeros();
        word &= word - 1;
        Some(place as usize)
    })
}

/// Calls `visit` with the place of each bit that is set, in order.
#[inline]
pub(crate) fn for_each_place(bits: &Bits, mut visit: impl FnMut(usize)) {
    for (nth, &word) in bits.iter().enumerate() {
        ones(word).for_each(|place| visit(64 * nth + place));
    }
}

impl Section {
    #[cold]
    pub fn copy_of(terrain: SectionView<'_>) -> Box<Self> {
        // Made on the heap, so that its blocks are copied once.
        let mut section: Box<Self> = bytemuck::zeroed_box();
        match terrain {
            SectionView::Uniform(Block::AIR) => {}
            SectionView::Uniform(block) => section.blocks.fill(block),
            SectionView::Mixed(blocks) => section.blocks.copy_from_slice(blocks),
        }
        section
    }

    /// Returns the block that was there.
    #[inline]
    pub fn write(&mut self, place: usize, block: Block) -> Block {
        self.written[place / 64] |= 1 << (place % 64);
        self.logged[place / 64] |= 1 << (place % 64);
        std::mem::replace(&mut self.blocks[place], block)
    }

    /// Appends a layer: the bits, and then each of those blocks.
    pub fn write_layer(&self, bits: &Bits, out: &mut Vec<u8>) {
        out.extend_from_slice(cast_slice(bits));
        let (mut ids, mut count) = ([Block::AIR; 4096], 0);
        for_each_place(bits, |place| {
            ids[count] = self.blocks[place];
            count += 1;
        });
        out.extend_from_slice(cast_slice(&ids[..count]));
    }

    pub fn apply_layer(&mut self, layer: &[u8], is_logged: bool) {
        let (bits, ids) = layer.split_at(size_of::<Bits>());
        let bits: Bits = pod_read_unaligned(bits);
        let mut ids = ids.as_chunks::<2>().0.iter();
        for_each_place(&bits, |place| {
            self.blocks[place] = ids.next().map_or(Block::AIR, |id| cast(*id))
        });
        for (nth, word) in bits.into_iter().enumerate() {
            self.written[nth] |= word;
            self.logged[nth] |= if is_logged { word } else { 0 };
        }
    }
}
