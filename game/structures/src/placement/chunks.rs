//! Rectangles of chunks.

/// It includes both corners.
#[derive(Clone, Copy)]
pub(crate) struct Chunks {
    pub min: [i32; 2],
    pub max: [i32; 2],
}

impl Chunks {
    pub fn around(chunk: [i32; 2], radius: i32) -> Self {
        Self { min: chunk, max: chunk }.grown(radius)
    }

    pub fn grown(self, by: i32) -> Self {
        Self { min: self.min.map(|it| it - by), max: self.max.map(|it| it + by) }
    }

    #[inline]
    pub fn contains(self, chunk: [i32; 2]) -> bool {
        (0..2).all(|axis| (self.min[axis]..=self.max[axis]).contains(&chunk[axis]))
    }
}
