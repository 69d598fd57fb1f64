//! What features ask of the biomes, and the noise that they make for themselves.

use chunkboard_pack::random::{Fork, Random};

use crate::Generator;
use crate::model::noises::NoiseSpec;
use crate::noise::Noise;

/// The biomes of a dimension, by their places in [`Generator::biomes`].
#[derive(Clone, Debug)]
pub struct Climates(pub Generator);

impl Climates {
    /// That of a biome at a block, which falls with its height.
    pub fn temperature(&self, biome: u16, at: [i32; 3]) -> f32 {
        let model = self.0.model();
        model.biomes[usize::from(biome)].temperature_at(at, model.sea_level)
    }

    /// A y up to which a biome's temperature is nowhere below `least`; `i32::MIN` if there is none.
    pub fn warm_up_to(&self, biome: u16, least: f32) -> i32 {
        let model = self.0.model();
        let biome = &model.biomes[usize::from(biome)];
        let base = if biome.is_patchy { biome.temperature.min(0.2) } else { biome.temperature };
        if base < least {
            return i32::MIN;
        }
        // Above the snow line it falls by 1 in 800 blocks, and noise moves that by up to 8 blocks.
        let margin = ((base - least) * 800.0 - 10.0).max(0.0);
        (model.sea_level + 17).saturating_add(margin as i32)
    }

    /// The seed of [`nearest_quart`](super::nearest_quart) in a world.
    pub fn border_seed(&self, seed: i64) -> i64 {
        self.0.seeded(seed).zoom
    }

    /// The generator that the level lends to blocks while the chunk with this corner is decorated.
    pub fn level_random(&self, seed: i64, [x, z]: [i32; 2]) -> Random {
        self.0.seeded(seed).root.named("minecraft:worldgen_region_random").fork().at([x, 0, z])
    }
}

/// A noise like a pack's, but from a seed in place of a name.
pub struct PlainNoise(Noise);

impl PlainNoise {
    /// Its octaves come from `java.util.Random` with this seed.
    pub fn new(seed: i64, first_octave: i32, amplitudes: &[f64]) -> Self {
        let spec = NoiseSpec::named("", first_octave, amplitudes);
        Self(spec.seeded_by(seed, Fork::Legacy(seed), |_| Random::new(seed, true)))
    }

    /// One value.
    pub fn at(&self, point: [f64; 3]) -> f64 {
        self.0.at(point)
    }
}
