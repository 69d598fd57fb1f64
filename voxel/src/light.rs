//! A chunk's light, packed: its height, a word per section and kind, then the mixed sections.

use bytemuck::TransparentWrapper;

use crate::Height;
use crate::column::place;

/// Where light comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LightKind {
    /// The sky.
    Sky,
    /// Blocks that give off light.
    Block,
}

impl LightKind {
    /// Both.
    pub const ALL: [LightKind; 2] = [LightKind::Sky, LightKind::Block];
}

/// One kind of light in one section.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LightSection<'a> {
    /// The same level throughout.
    Uniform(u8),
    /// Four bits a block, low half first, y slowest, then z, then x: as the game stores it.
    Mixed(&'a [u8; 2048]),
}

impl LightSection<'_> {
    /// As the game stores it.
    pub fn to_array(self) -> [u8; 2048] {
        match self {
            LightSection::Uniform(level) => [level * 0x11; 2048],
            LightSection::Mixed(levels) => *levels,
        }
    }
}

/// The sky and block light of a 16×16 chunk, 0 to 15.
#[derive(Debug, PartialEq, Eq, TransparentWrapper)]
#[repr(transparent)]
pub struct Light([u64]);

impl Light {
    /// The most words that one takes.
    pub const fn max_words(height: Height) -> usize {
        1 + 2 * height.sections() * (1 + 256)
    }

    /// As [`Column::from_words`](crate::Column::from_words).
    pub fn from_words(words: &[u64]) -> &Self {
        Self::wrap_ref(words)
    }

    /// Its words.
    pub fn as_words(&self) -> &[u64] {
        &self.0
    }

    /// A copy on the heap.
    pub fn to_boxed(&self) -> Box<Self> {
        bytemuck::allocation::TransparentWrapperAlloc::wrap_box(self.0.into())
    }

    /// Its vertical extent.
    pub fn height(&self) -> Height {
        bytemuck::cast(self.0[0])
    }

    /// One section, counted from the bottom.
    ///
    /// # Panics
    /// If there is no such section.
    pub fn section(&self, kind: LightKind, index: usize) -> LightSection<'_> {
        assert!(index < self.height().sections());
        // Either a level, or where the section's words start, times 16.
        match self.0[1 + 2 * index + kind as usize] as usize {
            level @ 0..16 => LightSection::Uniform(level as u8),
            start => LightSection::Mixed(bytemuck::from_bytes(bytemuck::cast_slice(
                &self.0[start / 16..][..256],
            ))),
        }
    }

    /// The level at a block, with x and z modulo 16; `None` above and below the world.
    pub fn level(&self, kind: LightKind, [x, y, z]: [i32; 3]) -> Option<u8> {
        let layer = self.height().layer(y)?;
        Some(match self.section(kind, layer / 16) {
            LightSection::Uniform(level) => level,
            LightSection::Mixed(levels) => levels[place(x, layer, z) / 2] >> (4 * (x & 1)) & 15,
        })
    }
}

/// A [`Light`] being built.
#[derive(Clone, Debug, Default)]
pub struct LightBuf(Vec<u64>);

impl LightBuf {
    /// Starts again, dark.
    pub fn reset(&mut self, height: Height) {
        self.0.clear();
        self.0.push(bytemuck::cast(height));
        self.0.resize(1 + 2 * height.sections(), 0);
    }

    /// Sets a section that is still dark. To compare equal to computed light, set all
    /// sky light and then all block light, each from the bottom up.
    ///
    /// # Panics
    /// If there is no such section.
    pub fn set(&mut self, kind: LightKind, index: usize, section: LightSection<'_>) {
        assert!(index < self.as_light().height().sections());
        self.0[1 + 2 * index + kind as usize] = match section {
            LightSection::Uniform(level) => u64::from(level & 15),
            LightSection::Mixed(levels)
                if levels[0] % 0x11 == 0 && levels[1..] == levels[..2047] =>
            {
                u64::from(levels[0] & 15)
            }
            LightSection::Mixed(levels) => {
                let start = self.0.len() as u64;
                self.0.extend(levels.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes)));
                16 * start
            }
        };
    }

    /// What has been set since the last [`reset`](Self::reset).
    pub fn as_light(&self) -> &Light {
        Light::from_words(&self.0)
    }
}
