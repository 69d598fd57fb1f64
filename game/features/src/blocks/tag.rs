//! The tags that the rules of blocks go by.

use chunkboard_pack::{At, Library, Registry, Result, full_name};
use chunkboard_voxel::Block;

macro_rules! tags {
    ($($variant:ident = $name:literal,)*) => {
        /// A tag of blocks.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Tag {
            $($variant,)*
        }

        /// In the order of [`Tag`].
        pub const NAMES: &[&str] = &[$($name,)*];
    };
}

tags! {
    AzaleaSoil = "supports_azalea",
    BambooSoil = "supports_bamboo",
    BigDripleafSoil = "supports_big_dripleaf",
    CactusFlowerSoil = "support_override_cactus_flower",
    CactusSoil = "supports_cactus",
    ChorusFlowerSoil = "supports_chorus_flower",
    ChorusPlantSoil = "supports_chorus_plant",
    ContinuousGeyser = "causes_continuous_geyser_eruptions",
    CrimsonFungusSoil = "supports_crimson_fungus",
    CrimsonRootsSoil = "supports_crimson_roots",
    CropSoil = "supports_crops",
    DragsDown = "enables_bubble_column_drag_down",
    DrySoil = "supports_dry_vegetation",
    Fences = "fences",
    FrogspawnSoil = "supports_frogspawn",
    HoldsCocoa = "supports_cocoa",
    HoldsPropagule = "supports_hanging_mangrove_propagule",
    HoldsSnow = "support_override_snow_layer",
    KeepsFarmland = "maintains_farmland",
    KeepsLeaves = "prevents_nearby_leaf_decay",
    LilyPadSoil = "supports_lily_pad",
    MelonSoil = "supports_melon_stem",
    MushroomSoil = "overrides_mushroom_light_requirement",
    NetherWartSoil = "supports_nether_wart",
    PeriodicGeyser = "causes_periodic_geyser_eruptions",
    PropaguleSoil = "supports_mangrove_propagule",
    PumpkinSoil = "supports_pumpkin_stem",
    PushesUp = "enables_bubble_column_push_up",
    RaisesPost = "wall_post_override",
    RefusesKelp = "cannot_support_kelp",
    RefusesSeagrass = "cannot_support_seagrass",
    RefusesSnow = "cannot_support_snow_layer",
    ShulkerBoxes = "shulker_boxes",
    SmallDripleafSoil = "supports_small_dripleaf",
    Snow = "snow",
    Soil = "supports_vegetation",
    SoulFireBase = "soul_fire_base_blocks",
    Speleothems = "speleothems",
    SproutsSoil = "supports_nether_sprouts",
    SugarCaneSoil = "supports_sugar_cane",
    UnstableBottom = "unstable_bottom_center",
    Walls = "walls",
    WarpedFungusSoil = "supports_warped_fungus",
    WarpedRootsSoil = "supports_warped_roots",
    WatersSugarCane = "supports_sugar_cane_adjacently",
    WitherRoseSoil = "supports_wither_rose",
    WoodenFences = "wooden_fences",
}

/// A tag of fluids.
pub struct FluidTag {
    /// By whether the fluid is lava, and whether it is a source.
    has: [[bool; 2]; 2],
}

impl FluidTag {
    /// The one with the same name as a tag of blocks. It is empty if no pack has it.
    pub fn read(library: &mut Library<'_>, namesake: Tag, from: At<'_>) -> Result<Self> {
        const FLUIDS: [[&str; 2]; 2] = [
            ["minecraft:flowing_water", "minecraft:water"],
            ["minecraft:flowing_lava", "minecraft:lava"],
        ];
        let name = full_name(NAMES[namesake as usize]);
        if !library.has("tags/fluid", &name) {
            return Ok(Self { has: Default::default() });
        }
        let mut registry = Registry::new("fluid", |name| FLUIDS.as_flattened().contains(&name));
        let members = registry.tagged(library, &name, from)?;
        let is_member = |fluid| members.iter().any(|member| member.name.as_deref() == Some(fluid));
        Ok(Self { has: FLUIDS.map(|pair| pair.map(is_member)) })
    }

    /// Whether it has the fluid that a block is or holds.
    #[inline]
    pub fn holds(&self, block: Block) -> bool {
        block
            .fluid()
            .is_some_and(|fluid| self.has[usize::from(fluid.is_lava)][usize::from(fluid.is_source)])
    }
}
