//! How structures seed their generators, and what they draw. All use `java.util.Random`'s.

use chunkboard_pack::random::{Bits, Fork, Legacy, Random};
pub(crate) use chunkboard_pack::random::{Draws, weighted};

/// A world's seed, and the first two draws from it.
#[derive(Clone, Copy)]
pub(crate) struct Seed {
    pub world: i64,
    factors: [i64; 2],
}

impl Seed {
    pub fn new(world: i64) -> Self {
        let mut random = Legacy::new(world);
        Self { world, factors: [random.long(), random.long()] }
    }

    /// The generator that each attempt in a chunk begins with.
    #[inline]
    pub fn of_chunk(self, [x, z]: [i32; 2]) -> Legacy {
        let [for_x, for_z] = self.factors;
        Legacy::new(for_x.wrapping_mul(x.into()) ^ for_z.wrapping_mul(z.into()) ^ self.world)
    }

    #[inline]
    pub fn salted(self, [a, b]: [i32; 2], salt: i32) -> Legacy {
        let terms = [
            i64::from(a).wrapping_mul(341_873_128_712),
            i64::from(b).wrapping_mul(132_897_987_541),
            salt.into(),
        ];
        Legacy::new(terms.into_iter().fold(self.world, i64::wrapping_add))
    }

    pub fn of_block(self, at: [i32; 3]) -> Random {
        Fork::Legacy(self.factors[0]).at(at)
    }
}
