//! How structures seed their generators, and what they draw. All use `java.util.Random`'s.

use chunkboard_pack::random::{Bits, Fork, Legacy, Random};
use chunkboard_voxel::Rotation;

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

pub(crate) trait Draws: Bits {
    /// Both ends are included.
    fn between(&mut self, least: i32, most: i32) -> i32 {
        least + self.below(most - least + 1)
    }

    /// A place in a list that is not empty.
    fn index(&mut self, len: usize) -> usize {
        self.below(len as i32) as usize
    }

    fn rotation(&mut self) -> Rotation {
        Rotation::ALL[self.index(4)]
    }

    fn shuffle<T>(&mut self, items: &mut [T]) {
        for len in (2..=items.len()).rev() {
            items.swap(len - 1, self.index(len));
        }
    }

    /// Makes the draws of a shuffle whose outcome does not matter, nearly always without dividing.
    fn skip_shuffle(&mut self, len: usize) {
        const TOP: u32 = i32::MAX as u32;
        for bound in (2..=len as u32).rev() {
            let mut bits = self.next_u32() >> 1;
            // Only from the last, partial run of `bound` values is a draw repeated.
            while bits > TOP - bound && bits - bits % bound + (bound - 1) > TOP {
                bits = self.next_u32() >> 1;
            }
        }
    }
}

impl<T: Bits> Draws for T {}

/// The place of the weight on which a draw below their total falls.
pub(crate) fn weighted(weights: impl IntoIterator<Item = i32>, mut drawn: i32) -> usize {
    let found = weights.into_iter().position(|weight| {
        drawn -= weight;
        drawn < 0
    });
    found.expect("the draw is below the total")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives values near the top half of the time, where draws are repeated.
    #[derive(Clone)]
    struct High(fastrand::Rng);

    impl Bits for High {
        fn next_u32(&mut self) -> u32 {
            if self.0.bool() { self.0.u32(..) } else { self.0.u32(u32::MAX - 100..) }
        }
    }

    #[test]
    fn a_skipped_shuffle_makes_the_draws_of_a_real_one() {
        for len in 0..200 {
            let mut real = High(fastrand::Rng::with_seed(len as u64));
            let mut skipping = real.clone();
            real.shuffle(&mut vec![0; len]);
            skipping.skip_shuffle(len);
            assert_eq!(real.0.get_seed(), skipping.0.get_seed(), "{len} items");
        }
    }
}
