//! What structures and features ask of the terrain, and what they tell it. Not part of the stable API.

mod decor;
mod probe;
mod shaft;

use chunkboard_pack::provider::Span;

pub use self::decor::{Climates, PlainNoise};
pub use self::probe::Probe;
pub use crate::noise::simplex::patch_noise;
pub use crate::terrain::bend::{Adaptation, Bend};
pub use crate::terrain::tunnels::turn;
pub use crate::terrain::zoom::nearest_quart;
use crate::{Generator, PackError};

/// A dimension, compiled for questions about single places. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Ground(Generator);

impl Ground {
    /// Compiles it.
    pub fn new(generator: &Generator) -> Result<Self, PackError> {
        generator.for_single_places().map(Self)
    }

    /// See [`Generator::without_simd`].
    pub fn without_simd(self) -> Self {
        Self(self.0.without_simd())
    }

    /// What heights that a pack gives from the bottom or the top go by.
    pub fn anchors_of(generator: &Generator) -> Span {
        let anchors = generator.model().anchors;
        match generator.model().layers {
            Some(_) => Span { bottom: anchors.bottom.max(0), blocks: anchors.blocks.min(384) },
            None => anchors,
        }
    }

    /// The lowest y of the generator's settings, which may lie below the dimension.
    pub fn floor(&self) -> i32 {
        self.0.model().floor
    }

    /// What the user should know if structures bend it.
    pub fn warning(&self) -> Option<String> {
        let model = self.0.model();
        model.names_bending.then(|| {
            format!(
                "{}: its density function minecraft:beardifier reads 0 here, so the game would make other ground near structures",
                model.origin
            )
        })
    }

    /// What answers for the world with this seed.
    pub fn probe(&self, seed: i64) -> Probe {
        Probe::new(self.0.clone(), seed)
    }

    /// Makes another probe into that one. It keeps the memory that it works in.
    pub fn reuse(&self, probe: &mut Probe, seed: i64) {
        probe.turn_to(&self.0, seed);
    }
}
