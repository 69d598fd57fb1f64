//! The biome of a block. It is that of the nearest of the eight quarts around, after each has been
//! moved a little at random.

use std::hint::select_unpredictable;

use chunkboard_voxel::Height;

use crate::model::biomes::BiomeId;

/// The quarts of a chunk, and the ring around them.
pub(crate) struct Zoom {
    seed: i64,
    /// Of the first quart.
    corner: [i32; 3],
    /// By y; then 6 rows of 6.
    layers: Vec<[BiomeId; 36]>,
}

impl Zoom {
    /// `around` has the biomes of the 3×3 chunks, z slowest.
    pub fn new(seed: i64, origin: [i32; 2], height: Height, around: [&[BiomeId]; 9]) -> Self {
        let mut layers = vec![[0; 36]; 4 * height.sections()];
        for at in 0..36 {
            let (x, z) = (at % 6 + 3, at / 6 + 3);
            for (layer, from) in
                layers.iter_mut().zip(around[z / 4 * 3 + x / 4].as_chunks::<16>().0)
            {
                layer[at] = from[z % 4 * 4 + x % 4];
            }
        }
        Self { seed, corner: [origin[0] / 4 - 1, height.min_y() / 4, origin[1] / 4 - 1], layers }
    }

    pub fn all(&self) -> &[BiomeId] {
        self.layers.as_flattened()
    }

    /// The two layers from which the blocks at `y` take their biomes.
    #[inline(always)]
    pub fn layers_at(&self, y: i32) -> [&[BiomeId; 36]; 2] {
        let layer =
            |dy: i32| (((y - 2) >> 2) + dy - self.corner[1]).clamp(0, self.layers.len() as i32 - 1);
        [&self.layers[layer(0) as usize], &self.layers[layer(1) as usize]]
    }

    /// Of a block whose x and z are within the chunk.
    pub fn biome(&self, [x, y, z]: [i32; 3]) -> BiomeId {
        let (layers, first) = (self.layers_at(y), ((z + 2) / 4 * 6 + (x + 2) / 4) as usize);
        let sides = |nth: usize| [nth >> 2, nth >> 1 & 1, nth & 1];
        let biomes: [_; 8] = std::array::from_fn(|nth| {
            layers[sides(nth)[1]][first + sides(nth)[0] + 6 * sides(nth)[2]]
        });
        if biomes == [biomes[0]; 8] {
            return biomes[0];
        }
        let block = [4 * self.corner[0] + x + 4, y, 4 * self.corner[2] + z + 4];
        biomes[nearest_quart(self.seed, block)]
    }

    /// The same for all blocks at `y`, z slowest. Each 4×4 of them have the same eight quarts.
    #[inline(always)]
    pub fn layer(&self, y: i32, moves: &mut Moves, out: &mut [BiomeId; 256]) {
        let (layers, low) = (self.layers_at(y), (y - 2) >> 2);
        if moves.low.replace(low) != Some(low) {
            for (at, moved) in (0..).zip(moves.all.as_flattened_mut()) {
                *moved = moves_of(
                    self.seed,
                    [self.corner[0] + at % 6, low + at / 36, self.corner[2] + at / 6 % 6],
                );
            }
        }
        let mut wide = [[0; 20]; 20];
        for (x, z) in (0..25).map(|at| (at % 5, at / 5)) {
            let quart = |nth: usize| (nth >> 1 & 1, 6 * (z + (nth & 1)) + x + (nth >> 2));
            let mut biomes = [u64::from(layers[0][quart(0).1]); 16];
            if (1..8).any(|nth| u64::from(layers[quart(nth).0][quart(nth).1]) != biomes[0]) {
                let mut least = [f64::MAX; 16];
                for nth in 0..8 {
                    let (up, at) = quart(nth);
                    let (moved, biome) = (moves.all[up][at], layers[up][at].into());
                    let dy = f64::from(y - 2 - 4 * (low + up as i32)) / 4.0 + moved[1];
                    let (from_x, from_z) = ((nth >> 2) as f64, (nth & 1) as f64);
                    for lane in 0..16 {
                        let dx = f64::from(lane as i32 & 3) / 4.0 - from_x + moved[0];
                        let dz = f64::from(lane as i32 >> 2) / 4.0 - from_z + moved[2];
                        let distance = dz * dz + dy * dy + dx * dx;
                        biomes[lane] =
                            select_unpredictable(distance < least[lane], biome, biomes[lane]);
                        least[lane] =
                            select_unpredictable(distance < least[lane], distance, least[lane]);
                    }
                }
            }
            for (lane, biome) in biomes.into_iter().enumerate() {
                wide[4 * z + lane / 4][4 * x + lane % 4] = biome as BiomeId;
            }
        }
        for (z, row) in out.as_chunks_mut::<16>().0.iter_mut().enumerate() {
            row.copy_from_slice(&wide[z + 2][2..18]);
        }
    }
}

/// Which of the eight quarts from `(block − 2) / 4` on gives a block its biome: 4 for the further x, 2
/// for y and 1 for z.
#[inline]
pub fn nearest_quart(seed: i64, block: [i32; 3]) -> usize {
    let block = block.map(|it| it - 2);
    let distance = |nth: usize| {
        let quart = [0, 1, 2].map(|axis| (block[axis] >> 2) + (nth >> (2 - axis) & 1) as i32);
        let moved = moves_of(seed, quart);
        let [x, y, z] =
            [0, 1, 2].map(|axis| f64::from(block[axis] - 4 * quart[axis]) / 4.0 + moved[axis]);
        z * z + y * y + x * x
    };
    let distances: [f64; 8] = std::array::from_fn(distance);
    (1..8).fold(0, |best, nth| if distances[nth] < distances[best] { nth } else { best })
}

#[inline(always)]
fn moves_of(seed: i64, [x, y, z]: [i32; 3]) -> [f64; 3] {
    let next = |state: i64, salt: i64| {
        let factor =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        state.wrapping_mul(factor).wrapping_add(salt)
    };
    let round = |state| next(next(next(state, x.into()), y.into()), z.into());
    let moved = |state: i64| (f64::from((state >> 24) as i32 & 1023) / 1024.0 - 0.5) * 0.9;
    let first = round(round(seed));
    let second = next(first, seed);
    [moved(first), moved(second), moved(next(second, seed))]
}

/// How two layers of quarts are moved.
pub(crate) struct Moves {
    /// The y of the lower, in quarts.
    low: Option<i32>,
    all: [[[f64; 3]; 36]; 2],
}

impl Moves {
    pub const UNKNOWN: Self = Self { low: None, all: [[[0.0; 3]; 36]; 2] };
}
