//! The tags that the rules of blocks go by.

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
