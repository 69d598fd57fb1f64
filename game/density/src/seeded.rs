//! All that a dimension derives from a world's seed.

use chunkboard_pack::random::{Fork, Random};
use chunkboard_voxel::Block;
use sha2::{Digest, Sha256};

use crate::bands;
use crate::model::Model;
use crate::noise::Noise;
use crate::noise::simplex::EndIslands;

pub(crate) struct Seeded {
    pub seed: i64,
    pub noises: Vec<Noise>,
    pub islands: EndIslands,
    pub root: Fork,
    pub aquifers: Fork,
    pub ores: Fork,
    /// For each of the surface's random names.
    pub gradients: Vec<Fork>,
    pub bands: [Block; bands::COUNT],
    /// What roughens the borders of biomes.
    pub zoom: i64,
}

impl Seeded {
    pub fn new(model: &Model, seed: i64) -> Self {
        let root = Random::new(seed, model.is_legacy).fork();
        let hash: [u8; 32] = Sha256::digest(seed.to_le_bytes()).into();
        Self {
            seed,
            noises: model.noises.iter().map(|it| it.seeded(seed, root)).collect(),
            islands: EndIslands::new(seed),
            root,
            aquifers: root.named("minecraft:aquifer").fork(),
            ores: root.named("minecraft:ore").fork(),
            gradients: model.surface.randoms.iter().map(|it| root.named(it).fork()).collect(),
            bands: bands::draw(&mut root.named("minecraft:clay_bands")),
            zoom: i64::from_le_bytes(std::array::from_fn(|at| hash[at])),
        }
    }
}
