//! Noises with their seed.

mod lattice;
pub(crate) mod simplex;
mod vector;

use chunkboard_pack::random::{Fork, Random};
use pulp::Arch;

use self::lattice::{Lattice, Octave, TAME, wrap};
pub(crate) use self::vector::{LANES, Lanes};
use crate::model::noises::{NoiseKind, NoiseSpec, OLD_NOISES};
use crate::tuning::vectorised;

/// A pack's noise is two stacks of octaves, the second stretched by this.
const STRETCH: f64 = 1.018_126_888_217_522_7;
/// What making a lattice draws.
const LATTICE_DRAWS: usize = 262;
/// No octave is further from zero than the first, nor a smeared one than the second.
const REACH: [f64; 2] = [1.04, 1.55];

pub(crate) struct Noise {
    stacks: Vec<(f64, Vec<Octave>)>,
    factor: f64,
    highest_frequency: f64,
}

fn is_tame(coordinate: f64, frequency: f64) -> bool {
    coordinate * STRETCH * frequency < TAME
}

impl NoiseSpec {
    /// Whether it keeps within its [reach](Self::reach) at coordinates up to this far from zero.
    pub fn is_tame(&self, coordinate: f64) -> bool {
        is_tame(coordinate, self.highest_frequency)
    }

    /// How far from zero it can be, for any seed.
    pub fn reach(&self) -> f64 {
        let each = match self.kind {
            NoiseKind::Named { .. } => 2.0 * REACH[0],
            NoiseKind::Blended { .. } => REACH[1],
        };
        each * self.factor * self.weight
    }

    pub fn seeded(&self, seed: i64, root: Fork) -> Noise {
        self.seeded_by(seed, root, |name| root.named(name))
    }

    /// `generator_of` gives that of a pack's noise.
    pub fn seeded_by(&self, seed: i64, root: Fork, generator_of: impl Fn(&str) -> Random) -> Noise {
        let weights = &self.octaves;
        let octave =
            |weights, random: &mut Random| Octave { weights, lattice: Lattice::new(random) };
        let stacks = match &self.kind {
            NoiseKind::Named { name, first_octave } => {
                let nether = OLD_NOISES.iter().position(|it| it == name);
                let mut random = nether.map_or_else(
                    || generator_of(name),
                    |nth| Random::new(seed.wrapping_add(nth as i64), true),
                );
                let mut stack = || -> Vec<_> {
                    let used = |nth: i32| {
                        weights.get(nth as usize).copied().filter(|it| it.amplitude != 0.0)
                    };
                    if nether.is_none() {
                        let fork = random.fork();
                        let named =
                            |nth| fork.named(&format!("octave_{}", first_octave.wrapping_add(nth)));
                        let all = 0..weights.len() as i32;
                        return all
                            .filter_map(|nth| Some(octave(used(nth)?, &mut named(nth))))
                            .collect();
                    }
                    // These two are made as before 1.18: from one generator, octave 0 first and then downwards.
                    let mut stack = Vec::new();
                    for nth in (0..=-first_octave).rev() {
                        match used(nth) {
                            Some(weights) => stack.insert(0, octave(weights, &mut random)),
                            None => random.skip(LATTICE_DRAWS),
                        }
                    }
                    stack
                };
                vec![(1.0, stack()), (STRETCH, stack())]
            }
            NoiseKind::Blended { part } => {
                let mut random = match root {
                    Fork::Legacy(_) => Random::new(seed, true),
                    Fork::Xoroshiro(_) => root.named("minecraft:terrain"),
                };
                (0..16 * part).for_each(|_| _ = Lattice::new(&mut random));
                vec![(1.0, weights.iter().map(|it| octave(*it, &mut random)).collect())]
            }
        };
        Noise { stacks, factor: self.factor, highest_frequency: self.highest_frequency }
    }
}

impl Noise {
    /// One value, computed plainly.
    pub fn at(&self, point: [f64; 3]) -> f64 {
        let stack = |(stretch, octaves): &(f64, Vec<Octave>)| {
            octaves.iter().fold(0.0, |sum, Octave { weights, lattice }| {
                let point = point.map(|it| it * stretch * weights.frequency);
                sum + weights.amplitude
                    * lattice.at(point.map(wrap), weights.smear, point[1])
                    * weights.gain
            })
        };
        self.stacks.iter().map(stack).fold(0.0, |sum, it| sum + it) * self.factor
    }

    /// The same values for the first `count` points. The rest of `out` is spoilt.
    #[inline(never)]
    pub fn fill(&self, arch: Option<Arch>, points: [&Lanes; 3], count: usize, out: &mut Lanes) {
        let is_done = arch.is_some()
            && vectorised!(arch, {
                let furthest = vector::furthest(points, count);
                let is_tame = is_tame(furthest, self.highest_frequency);
                if is_tame {
                    vector::fill(&self.stacks, self.factor, points, furthest, count, out);
                }
                is_tame
            });
        if !is_done {
            (0..count).for_each(|lane| out[lane] = self.at(points.map(|it| it[lane])));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every corner takes the gradient that is worst for the point, on a fine grid of points.
    #[test]
    fn no_lattice_passes_its_reach() {
        let steps = || (0..=100).map(|it| f64::from(it) / 100.0);
        let worst = |[x, y, z]: [f64; 3], smeared_y: f64| {
            let corner = |it: usize| {
                let (mut weight, mut away) = (1.0, [x, smeared_y, z]);
                for (axis, at) in [x, y, z].into_iter().enumerate() {
                    let far = it >> axis & 1 == 1;
                    weight *= if far { lattice::fade(at) } else { 1.0 - lattice::fade(at) };
                    away[axis] = if far { 1.0 - away[axis] } else { away[axis] };
                }
                weight * (away.iter().sum::<f64>() - away.into_iter().fold(1.0, f64::min))
            };
            (0..8).map(corner).sum::<f64>()
        };
        let mut most = [0f64; 2];
        for point in
            steps().flat_map(|x| steps().flat_map(move |y| steps().map(move |z| [x, y, z])))
        {
            // It is convex in the smeared y, which lies between 0 and y.
            most = [most[0].max(worst(point, point[1])), most[1].max(worst(point, 0.0))];
        }
        assert!((0..2).all(|it| (0.002..0.02).contains(&(REACH[it] - most[it]))), "{most:?}");
    }
}
