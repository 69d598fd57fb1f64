//! Joins faces that look alike into rectangles.

use super::Face;

/// Steps in a section's blocks along x, y and z, as powers of two.
const SHIFTS: [usize; 3] = [0, 8, 4];

/// The faces of one section that look one way.
pub(super) struct Merger {
    /// By block; 0 where there is no face, which is everywhere after a merge.
    keys: Box<[u64; 4096]>,
    places: Vec<u16>,
}

impl Default for Merger {
    fn default() -> Self {
        Self { keys: bytemuck::zeroed_box(), places: Vec::new() }
    }
}

impl Merger {
    /// Adds the face of a block, after those of all blocks before it. `key` is not 0.
    #[inline(always)]
    pub fn add(&mut self, place: usize, key: u64) {
        self.keys[place & 4095] = key;
        self.places.push(place as u16);
    }

    /// Gives `emit` the first block, the size and the key of each rectangle: as wide as it can be,
    /// then as high.
    #[inline(always)]
    pub fn merge(&mut self, face: Face, mut emit: impl FnMut([i32; 3], [i32; 2], u64)) {
        let ([_, u, v], keys) = (face.axes().map(|axis| SHIFTS[axis]), &mut *self.keys);
        for place in self.places.drain(..).map(usize::from) {
            let key = std::mem::take(&mut keys[place & 4095]);
            if key == 0 {
                continue;
            }
            let cell = |across: usize, up: usize| (place + (across << u) + (up << v)) & 4095;
            let (mut width, mut height) = (1, 1);
            while (place >> u & 15) + width < 16 && keys[cell(width, 0)] == key {
                keys[cell(width, 0)] = 0;
                width += 1;
            }
            while (place >> v & 15) + height < 16
                && (0..width).all(|it| keys[cell(it, height)] == key)
            {
                (0..width).for_each(|it| keys[cell(it, height)] = 0);
                height += 1;
            }
            emit(
                SHIFTS.map(|shift| (place >> shift & 15) as i32),
                [width as i32, height as i32],
                key,
            );
        }
    }
}
