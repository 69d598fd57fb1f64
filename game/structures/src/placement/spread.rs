//! `random_spread`: one chunk in each cell of a grid.

use chunkboard_pack::random::Bits;
use chunkboard_pack::{At, Result};

use super::chunks::Chunks;
use crate::name::one_of;
use crate::random::Seed;

pub(super) struct Spread {
    salt: i32,
    /// The side of a cell.
    spacing: i32,
    /// The side of the part of it that may be chosen.
    range: i32,
    /// Whether its middle is likelier.
    is_triangular: bool,
}

impl Spread {
    pub fn read(at: At<'_>, salt: i32) -> Result<Self> {
        let spacing = at.get("spacing")?.int_in(0..=4096)?;
        let separation = at.get("separation")?.int_in(0..=4096)?;
        if spacing <= separation {
            return Err(at.invalid("its spacing must be larger than its separation"));
        }
        let types = [("linear", false), ("triangular", true)];
        let is_triangular = at.maybe("spread_type").map_or(Ok(false), |it| one_of(it, &types))?;
        Ok(Self { salt, spacing, range: spacing - separation, is_triangular })
    }

    /// That a square of chunks with this side can meet.
    pub fn most_cells(&self, side: i32) -> u64 {
        ((side / self.spacing + 2) as u64).pow(2)
    }

    /// The chunk of each cell that meets the rectangle.
    pub fn near(&self, seed: Seed, within: Chunks) -> impl Iterator<Item = [i32; 2]> {
        let [[west, north], [east, south]] =
            [within.min, within.max].map(|corner| corner.map(|it| it.div_euclid(self.spacing)));
        (west..=east).flat_map(move |x| (north..=south).map(move |z| self.chunk_of(seed, [x, z])))
    }

    #[inline]
    fn chunk_of(&self, seed: Seed, cell: [i32; 2]) -> [i32; 2] {
        if self.range == 1 {
            return cell.map(|it| it * self.spacing);
        }
        let mut random = seed.salted(cell, self.salt);
        let mut offset = || match self.is_triangular {
            true => (random.below(self.range) + random.below(self.range)) / 2,
            false => random.below(self.range),
        };
        [cell[0] * self.spacing + offset(), cell[1] * self.spacing + offset()]
    }
}
