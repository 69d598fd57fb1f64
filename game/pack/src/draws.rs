//! Draws that are made of others.

use chunkboard_random::Bits;
use chunkboard_voxel::Rotation;

/// More ways to draw, as the game has them.
pub trait Draws: Bits {
    /// Both ends are included. It draws even if they are equal.
    #[inline]
    fn between(&mut self, least: i32, most: i32) -> i32 {
        least + self.below(most - least + 1)
    }

    /// A place in a list that is not empty.
    fn index(&mut self, len: usize) -> usize {
        self.below(len as i32) as usize
    }

    /// One of some items.
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.index(items.len())]
    }

    /// One of the four.
    fn rotation(&mut self) -> Rotation {
        Rotation::ALL[self.index(4)]
    }

    /// From the last item down, each swaps with one at or before it.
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
pub fn weighted(weights: impl IntoIterator<Item = i32>, mut drawn: i32) -> usize {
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
