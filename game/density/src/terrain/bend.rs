//! How structures bend the ground: a term for each piece and junction near a chunk, which is added to
//! the density of each block.
//!
//! The terms are summed once, for just the layers that they reach. A tile then knows the least and the
//! most that it gets, so the ranges that skip cells go on working.

use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};

use super::cells::Tile;
use super::site::Site;
use crate::compile::range::Range;
use crate::noise::Lanes;

/// A beard's kernel goes from this far before its middle to one less after it.
const REACH: i32 = 12;
const SIDE: usize = 2 * REACH as usize;
/// No term counts further than this from the box around all pieces and junctions.
const CUTOFF: i32 = 24;
/// What a [`Bend`] has in place of an [`Adaptation`] if it is a junction.
const JUNCTION: u32 = u32::MAX;

/// By y, z and x from its middle.
type Cube<T> = Vec<[[T; SIDE]; SIDE]>;

static KERNEL: LazyLock<Cube<f32>> = LazyLock::new(|| {
    cube(|[x, y, z]| {
        let square = f64::from(x * x + z * z) + (f64::from(y) + 0.5).powi(2);
        libm::exp(-square / 16.0) as f32
    })
});
static AT_A_JUNCTION: LazyLock<Cube<f64>> =
    LazyLock::new(|| cube(|[x, y, z]| beard([x, y, z], KERNEL[slot(y)][slot(z)][slot(x)]) * 0.4));

fn cube<T>(value: impl Fn([i32; 3]) -> T) -> Cube<T> {
    let row = |y, z: usize| std::array::from_fn(|x| value([x as i32 - REACH, y, z as i32 - REACH]));
    (-REACH..REACH).map(|y| std::array::from_fn(|z| row(y, z))).collect()
}

#[inline(always)]
fn slot(offset: i32) -> usize {
    (offset + REACH) as usize
}

/// Fills in below the ground's level and clears from there up. `y` counts from that level.
#[inline(always)]
fn beard([x, y, z]: [i32; 3], kernel: f32) -> f64 {
    let (x, y, z) = (f64::from(x), f64::from(y) + 0.5, f64::from(z));
    -y * inverse_root((x * x + y * y + z * z) / 2.0) / 2.0 * f64::from(kernel)
}

/// The game's quick guess, which shows in the blocks.
#[inline(always)]
fn inverse_root(of: f64) -> f64 {
    let guess = f64::from_bits(0x5fe6_eb50_c7b5_37aa - (of.to_bits() >> 1));
    guess * (1.5 - 0.5 * of * guess * guess)
}

/// From 1 at the piece to 0 six units away.
#[inline(always)]
fn bury([x, y, z]: [f64; 3]) -> f64 {
    (1.0 - (x * x + y * y + z * z).sqrt() / 6.0).max(0.0)
}

/// How the ground meets a structure's pieces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adaptation {
    /// It rises around the piece's floor.
    Bury,
    /// It is levelled with that floor.
    BeardThin,
    /// The same, and it is cleared from the whole box.
    BeardBox,
    /// It closes around the whole box.
    Encapsulate,
}

/// A piece or a junction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Bend {
    kind: u32,
    min: [i32; 3],
    max: [i32; 3],
    /// The y of the ground's level.
    ground: i32,
}

impl Bend {
    /// A piece, by its least and its most corner.
    pub fn body(adaptation: Adaptation, [min, max]: [[i32; 3]; 2], ground: i32) -> Self {
        Self { kind: adaptation as u32, min, max, ground }
    }

    /// A place where two pieces meet, at the level of the ground.
    pub fn junction(at: [i32; 3]) -> Self {
        Self { kind: JUNCTION, min: at, max: at, ground: at[1] }
    }

    fn adaptation(&self) -> Option<Adaptation> {
        use Adaptation::*;
        [Bury, BeardThin, BeardBox, Encapsulate].get(self.kind as usize).copied()
    }

    /// The lowest and the highest y at which it may not be 0.
    fn ys(&self) -> [i32; 2] {
        let [low, high] = match self.adaptation() {
            Some(Adaptation::Bury | Adaptation::BeardThin) | None => [self.ground; 2],
            Some(Adaptation::BeardBox) => [self.ground, self.max[1]],
            Some(Adaptation::Encapsulate) => [self.min[1], self.max[1]],
        };
        [low - REACH, high + REACH - 1]
    }

    /// How far a coordinate lies outside its box.
    #[inline(always)]
    fn distance(&self, axis: usize, at: i32) -> i32 {
        (self.min[axis] - at).max(at - self.max[axis]).max(0)
    }

    /// Its term in a row of blocks that lie `xs` and `z` from its box.
    #[inline(always)]
    fn row(&self, adaptation: Adaptation, xs: &[i32; 16], y: i32, z: i32) -> [f64; 16] {
        let (above, mut row) = (y - self.ground, [0.0; 16]);
        let half = |it: i32| f64::from(it) / 2.0;
        match adaptation {
            Adaptation::Bury => {
                for (term, &x) in row.iter_mut().zip(xs) {
                    *term = bury([x.into(), half(above), z.into()]);
                }
            }
            Adaptation::Encapsulate => {
                for (term, &x) in row.iter_mut().zip(xs) {
                    *term = bury([half(x), half(self.distance(1, y)), half(z)]) * 0.8;
                }
            }
            Adaptation::BeardThin | Adaptation::BeardBox => {
                let outside = (-above).max(y - self.max[1]).max(0);
                let upright = if adaptation == Adaptation::BeardThin { above } else { outside };
                let Some(layer) = KERNEL.get(slot(upright)) else { return row };
                let kernel = xs.map(|x| layer[slot(z)].get(slot(x)).copied().unwrap_or(0.0));
                for ((term, &x), kernel) in row.iter_mut().zip(xs).zip(kernel) {
                    *term = beard([x, above, z], kernel) * 0.8;
                }
            }
        }
        row
    }

    #[inline(always)]
    fn add_body(&self, adaptation: Adaptation, [west, north]: [i32; 2], y: i32, layer: &mut Layer) {
        let xs = std::array::from_fn(|x| self.distance(0, west + x as i32));
        // The rows that cross the box are all alike.
        let mut last = (-1, [0.0; 16]);
        for (z, sums) in (north..).zip(layer) {
            let away = self.distance(2, z);
            if away < REACH {
                if away != last.0 {
                    last = (away, self.row(adaptation, &xs, y, away));
                }
                sums.iter_mut().zip(&last.1).for_each(|(sum, term)| *sum += term);
            }
        }
    }

    #[inline(always)]
    fn add_junction(&self, [west, north]: [i32; 2], y: i32, layer: &mut Layer) {
        // The first place in a row of the chunk that it reaches, and the same in its table.
        let firsts = |from: i32| ((-from - REACH).max(0) as usize, (from + REACH).max(0) as usize);
        let ((x, term_x), (z, term_z)) = (firsts(west - self.min[0]), firsts(north - self.min[2]));
        let terms = &AT_A_JUNCTION[slot(y - self.ground)];
        for (sums, terms) in layer.iter_mut().skip(z).zip(terms.iter().skip(term_z)) {
            let (sums, terms) = (&mut sums[x.min(16)..], &terms[term_x.min(SIDE)..]);
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        }
    }
}

/// By z and x.
type Layer = [[f64; 16]; 16];

/// What is added to the density of one chunk's blocks.
#[derive(Default)]
pub(crate) struct Bending {
    /// The y of the first layer, which is a multiple of 8.
    bottom: i32,
    layers: Vec<Layer>,
    /// For each 4×8×4 blocks, by y, z and x.
    ranges: Vec<[[Range; 4]; 4]>,
}

impl Bending {
    /// Adds the terms up in their order, which the last bits depend on.
    #[inline(always)]
    pub fn sum(&mut self, site: &Site<'_>, bends: &[Bend]) {
        self.layers.clear();
        self.ranges.clear();
        let hull = |ys: &dyn Fn(&Bend) -> [i32; 2]| {
            bends.iter().map(ys).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
        };
        let Some([reached, boxes]) =
            hull(&Bend::ys).zip(hull(&|it| [it.min[1], it.max[1]])).map(<[_; 2]>::from)
        else {
            return;
        };
        let lowest = reached[0].max(boxes[0] - CUTOFF).max(site.model.span.bottom);
        let highest = reached[1].min(boxes[1] + CUTOFF).min(site.model.span.top());
        self.bottom = lowest & !7;
        self.layers.resize(((highest | 7) + 1 - self.bottom).max(0) as usize, [[0.0; 16]; 16]);
        for bend in bends {
            let [from, to] = bend.ys();
            for y in from.max(lowest)..=to.min(highest) {
                let layer = &mut self.layers[(y - self.bottom) as usize];
                match bend.adaptation() {
                    Some(adaptation) => bend.add_body(adaptation, site.origin, y, layer),
                    None => bend.add_junction(site.origin, y, layer),
                }
            }
        }
        self.ranges.extend(self.layers.chunks(8).map(ranges_of));
    }

    #[inline(always)]
    fn ranges_at(&self, y: i32) -> Option<&[[Range; 4]; 4]> {
        self.ranges.get(((y - self.bottom) >> 3) as usize)
    }

    /// The most that a layer of tiles gets.
    #[inline(always)]
    pub fn most_at(&self, y: i32) -> f64 {
        let ranges = self.ranges_at(y).map_or(&[][..], |it| it.as_flattened());
        ranges.iter().fold(0.0, |most, it| it[1].max(most))
    }

    /// The least and the most that a tile gets.
    #[inline(always)]
    pub fn range(&self, Tile { at: [x, y, z], .. }: &Tile) -> Range {
        self.ranges_at(*y).map_or([0.0; 2], |it| it[*z as usize / 4][*x as usize / 4])
    }

    /// At a block whose x and z are within the chunk.
    #[inline(always)]
    pub fn at(&self, [x, y, z]: [i32; 3]) -> f64 {
        self.layers.get((y - self.bottom) as usize).map_or(0.0, |it| it[z as usize][x as usize])
    }

    /// Adds it to the densities of a tile.
    #[inline(always)]
    pub fn add_to(&self, &Tile { at: [x, y, z], .. }: &Tile, densities: &mut Lanes) {
        let layers = self.layers.iter().skip((y - self.bottom) as usize);
        for (densities, layer) in densities.as_chunks_mut::<16>().0.iter_mut().zip(layers) {
            for (densities, row) in densities.chunks_mut(4).zip(&layer[z as usize..]) {
                densities.iter_mut().zip(&row[x as usize..]).for_each(|(sum, term)| *sum += term);
            }
        }
    }
}

/// Of eight layers.
#[inline(always)]
fn ranges_of(layers: &[Layer]) -> [[Range; 4]; 4] {
    std::array::from_fn(|z| {
        let [mut least, mut most] = [[f64::MAX; 16], [f64::MIN; 16]];
        for row in layers.iter().flat_map(|layer| &layer[4 * z..][..4]) {
            for x in 0..16 {
                least[x] = if row[x] < least[x] { row[x] } else { least[x] };
                most[x] = if row[x] > most[x] { row[x] } else { most[x] };
            }
        }
        std::array::from_fn(|x| {
            let of = |all: &[f64; 16], pick: fn(f64, f64) -> f64| {
                all[4 * x..][..4].iter().copied().fold(all[4 * x], pick)
            };
            [of(&least, f64::min), of(&most, f64::max)]
        })
    })
}

#[cfg(test)]
mod tests {
    use chunkboard_stepper::ChunkPos;

    use super::*;
    use crate::{Generator, Packs};

    /// One term at one block, with no table and no shortcut.
    fn term(bend: &Bend, at @ [_, y, _]: [i32; 3]) -> f64 {
        let [dx, dy, dz] = [0, 1, 2].map(|axis| bend.distance(axis, at[axis]));
        let above = y - bend.ground;
        let bearded = |offset @ [a, b, c]: [i32; 3], above| {
            let kernel = (-(f64::from(a * a + c * c) + (f64::from(b) + 0.5).powi(2)) / 16.0).exp();
            let is_near = offset.iter().all(|it| (-12..12).contains(it));
            if is_near { beard([a, above, c], kernel as f32) } else { 0.0 }
        };
        match bend.adaptation() {
            Some(Adaptation::Bury) => bury([dx.into(), f64::from(above) / 2.0, dz.into()]),
            Some(Adaptation::BeardThin) => bearded([dx, above, dz], above) * 0.8,
            Some(Adaptation::BeardBox) => {
                bearded([dx, (bend.ground - y).max(y - bend.max[1]).max(0), dz], above) * 0.8
            }
            Some(Adaptation::Encapsulate) => bury([dx, dy, dz].map(|it| f64::from(it) / 2.0)) * 0.8,
            None => bearded([0, 1, 2].map(|axis| at[axis] - bend.min[axis]), above) * 0.4,
        }
    }

    #[test]
    fn the_sums_are_those_of_each_term_at_each_block() {
        let packs = Packs::open([concat!(env!("CARGO_MANIFEST_DIR"), "/example-pack")]).unwrap();
        let generator = Generator::new(&packs, "overworld").unwrap();
        let (seeded, mut rng) = (generator.seeded(0), fastrand::Rng::with_seed(1));
        let (site, mut bending) =
            (generator.site(&seeded, ChunkPos::new(-1, 2)), Bending::default());
        for _ in 0..12 {
            let bend = |kind| {
                let min = [rng.i32(-36..12), rng.i32(-70..-10), rng.i32(12..60)];
                let max = min.map(|it| it + rng.i32(0..14));
                match kind {
                    0..4 => Bend { kind, min, max, ground: min[1] + rng.i32(-3..8) },
                    _ => Bend::junction(min),
                }
            };
            let bends: Vec<_> = [0, 1, 2, 3, 1, 2, 4, 4, 4].map(bend).into();
            bending.sum(&site, &bends);
            for at in (0..256 * 100).map(|it| [it % 16, it / 256 - 64, it / 16 % 16]) {
                let wanted: f64 = bends.iter().map(|it| term(it, site.world(at))).sum();
                assert_eq!(bending.at(at), wanted, "{at:?} of {bends:?}");
            }
        }
    }
}
