//! The decoration steps, and how many of them one claim runs.

/// One of Java Edition's 11 decoration steps, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs)]
#[repr(u8)]
pub enum Step {
    RawGeneration,
    Lakes,
    LocalModifications,
    UndergroundStructures,
    SurfaceStructures,
    Strongholds,
    UndergroundOres,
    UndergroundDecoration,
    FluidSprings,
    VegetalDecoration,
    TopLayerModification,
}

impl Step {
    /// Every step, in order.
    pub const ALL: [Step; 11] = [
        Step::RawGeneration,
        Step::Lakes,
        Step::LocalModifications,
        Step::UndergroundStructures,
        Step::SurfaceStructures,
        Step::Strongholds,
        Step::UndergroundOres,
        Step::UndergroundDecoration,
        Step::FluidSprings,
        Step::VegetalDecoration,
        Step::TopLayerModification,
    ];

    /// The step with this [name](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|step| step.name() == name)
    }

    /// The name that the game's data packs use.
    pub const fn name(self) -> &'static str {
        match self {
            Step::RawGeneration => "raw_generation",
            Step::Lakes => "lakes",
            Step::LocalModifications => "local_modifications",
            Step::UndergroundStructures => "underground_structures",
            Step::SurfaceStructures => "surface_structures",
            Step::Strongholds => "strongholds",
            Step::UndergroundOres => "underground_ores",
            Step::UndergroundDecoration => "underground_decoration",
            Step::FluidSprings => "fluid_springs",
            Step::VegetalDecoration => "vegetal_decoration",
            Step::TopLayerModification => "top_layer_modification",
        }
    }
}

/// Which consecutive steps of a stage run under one claim. Every grouping gives the same bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Grouping {
    /// Go on until more urgent work waits or the core is due to be handed back.
    #[default]
    Auto,
    /// One step per claim.
    Each,
    /// All steps under one claim.
    All,
    /// Give the claim up after step `n` where bit `n` is set.
    Cuts(u16),
}

impl Grouping {
    /// The steps after which the claim is always given up, or `None` where that is decided as the
    /// task runs.
    pub const fn cuts(self) -> Option<u16> {
        match self {
            Grouping::Auto => None,
            Grouping::Each => Some(u16::MAX),
            Grouping::All => Some(0),
            Grouping::Cuts(cuts) => Some(cuts),
        }
    }
}
