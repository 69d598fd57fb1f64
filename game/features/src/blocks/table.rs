//! The rule of every block state, from its name and properties. No pack changes these.

use std::sync::LazyLock;

use chunkboard_voxel::Direction::{self, Down, Up};
use chunkboard_voxel::{Block, Support};

use super::rule::{Need, Reaction, Rule, Sides, Stalk, WaterTick};
use super::tag::Tag;
use crate::state::State;

/// By id.
pub static RULES: LazyLock<Box<[Rule; 1 << 16]>> = LazyLock::new(|| {
    let rule = |id| Block::from_any_id(id).map(rule_of).unwrap_or_default();
    let all: Vec<_> = (0..=u16::MAX).map(rule).collect();
    all.try_into().expect("it has that length")
});

fn rule_of(state: Block) -> Rule {
    let name = state.name();
    let found = match name.starts_with("potted_") {
        true => None,
        false => of_series(name, state)
            .or_else(|| of_small_plant(name, state))
            .or_else(|| of_larger_plant(name, state))
            .or_else(|| of_terrain(name, state))
            .or_else(|| of_fixture(name, state)),
    };
    let rule = found.unwrap_or(reacts(Reaction::Nothing));
    if state.has_fluid() { rule } else { rule.ticking_water(WaterTick::Never) }
}

impl Rule {
    fn new(need: Need, reaction: Reaction) -> Self {
        Self { need, reaction, water_tick: WaterTick::Always }
    }

    fn ticking_water(self, water_tick: WaterTick) -> Self {
        Self { water_tick, ..self }
    }

    fn dry_if_changed(self) -> Self {
        self.ticking_water(WaterTick::IfUnchanged)
    }
}

/// It survives anywhere.
fn reacts(reaction: Reaction) -> Rule {
    Rule::new(Need::Nothing, reaction)
}

/// It checks its need after a change on any side.
fn fragile(need: Need) -> Rule {
    Rule::new(need, Reaction::Breaks(Sides::ALL))
}

fn grows_on(soil: Tag) -> Rule {
    fragile(Need::Tagged(Down, soil))
}

/// It checks its need only after a change on one side.
fn held(side: Direction, need: Need) -> Rule {
    Rule::new(need, Reaction::Breaks(Sides::only(side)))
}

fn on_full_face(side: Direction) -> Rule {
    held(side, Need::Sturdy(side, Support::Full))
}

fn on_solid(side: Direction) -> Rule {
    held(side, Need::Solid(side)).dry_if_changed()
}

fn on_center() -> Rule {
    held(Down, Need::Sturdy(Down, Support::Center))
}

fn facing(state: Block) -> Direction {
    state.value("facing").expect("the block faces some way")
}

fn behind(state: Block) -> Direction {
    facing(state).opposite()
}

fn faces(state: Block) -> Sides {
    Sides::ALL.filter(|side| state.flag(side.name()))
}

/// Blocks that come in many woods, stones or colours, by the last word of their names.
fn of_series(name: &str, state: Block) -> Option<Rule> {
    let last_word = name.rsplit('_').next()?;
    Some(match last_word {
        "wall" => reacts(Reaction::Wall),
        "stairs" => reacts(Reaction::Stairs(facing(state))),
        "fence" => reacts(Reaction::Fence),
        "gate" => reacts(Reaction::Gate(facing(state))),
        "pane" | "bars" => reacts(Reaction::Pane),
        "leaves" => {
            reacts(Reaction::Leaves { is_beside_log: state.value("distance") == Some(1_u8) })
        }
        "door" if state.property("half") == Some("upper") => {
            Rule::new(Need::LowerHalf, Reaction::Door(Down))
        }
        "door" => Rule::new(Need::Sturdy(Down, Support::Full), Reaction::Door(Up)),
        "bed" if state.property("part") == Some("head") => reacts(Reaction::Bed(behind(state))),
        "bed" => reacts(Reaction::Bed(facing(state))),
        "chest" if name != "ender_chest" => reacts(Reaction::Chest),
        "sign" if name.ends_with("_wall_hanging_sign") => reacts(Reaction::Nothing),
        "sign" if name.ends_with("_hanging_sign") => {
            held(Up, Need::Sturdy(Up, Support::Center)).dry_if_changed()
        }
        "sign" | "banner" if name.contains("_wall_") => on_solid(behind(state)),
        "sign" | "banner" | "cake" => on_solid(Down),
        "torch" if name.ends_with("wall_torch") => on_full_face(behind(state)),
        "torch" => on_center(),
        "lantern" => match state.value("hanging")? {
            true => held(Up, Need::Ceiling),
            false => on_center(),
        },
        "button" | "lever" => match state.property("face")? {
            "floor" => on_full_face(Down),
            "ceiling" => on_full_face(Up),
            _ => on_full_face(behind(state)),
        },
        "plate" => held(Down, Need::PressurePlate),
        "rail" => Rule::new(Need::Sturdy(Down, Support::Rigid), Reaction::Nothing),
        "candle" => Rule::new(Need::Sturdy(Down, Support::Center), Reaction::Nothing),
        "campfire" => reacts(Reaction::Campfire),
        "anvil" => reacts(Reaction::Ticks),
        "powder" => reacts(Reaction::ConcretePowder),
        "carpet" if name != "pale_moss_carpet" => fragile(Need::Floor),
        "sapling" if name != "bamboo_sapling" => grows_on(Tag::Soil),
        "tulip" | "eyeblossom" | "dandelion" => grows_on(Tag::Soil),
        "fan" if name.ends_with("_wall_fan") => coral(name, behind(state)),
        "fan" | "coral" => coral(name, Down),
        "block" if name.ends_with("_coral_block") && !name.starts_with("dead_") => {
            reacts(Reaction::Coral(Sides::NONE))
        }
        _ => return None,
    })
}

fn coral(name: &str, holder: Direction) -> Rule {
    let dead = on_full_face(holder);
    match name.starts_with("dead_") {
        true => dead,
        false => Rule::new(dead.need, Reaction::Coral(Sides::only(holder))).dry_if_changed(),
    }
}

fn of_small_plant(name: &str, state: Block) -> Option<Rule> {
    Some(match name {
        "short_grass" | "fern" | "bush" | "firefly_bush" | "sweet_berry_bush" => {
            grows_on(Tag::Soil)
        }
        "pink_petals" | "wildflowers" | "torchflower" | "poppy" | "blue_orchid" => {
            grows_on(Tag::Soil)
        }
        "allium" | "azure_bluet" | "oxeye_daisy" | "cornflower" | "lily_of_the_valley" => {
            grows_on(Tag::Soil)
        }
        "dead_bush" | "short_dry_grass" | "tall_dry_grass" => grows_on(Tag::DrySoil),
        "azalea" | "flowering_azalea" => grows_on(Tag::AzaleaSoil),
        "wither_rose" => grows_on(Tag::WitherRoseSoil),
        "crimson_fungus" => grows_on(Tag::CrimsonFungusSoil),
        "warped_fungus" => grows_on(Tag::WarpedFungusSoil),
        "crimson_roots" => grows_on(Tag::CrimsonRootsSoil),
        "warped_roots" => grows_on(Tag::WarpedRootsSoil),
        "nether_sprouts" => grows_on(Tag::SproutsSoil),
        "nether_wart" => grows_on(Tag::NetherWartSoil),
        "wheat" | "carrots" | "potatoes" | "beetroots" | "torchflower_crop" => fragile(Need::Crop),
        "pumpkin_stem" => grows_on(Tag::PumpkinSoil),
        "melon_stem" => grows_on(Tag::MelonSoil),
        "attached_pumpkin_stem" => {
            Rule::new(Need::Tagged(Down, Tag::PumpkinSoil), Reaction::AttachedStem)
        }
        "attached_melon_stem" => {
            Rule::new(Need::Tagged(Down, Tag::MelonSoil), Reaction::AttachedStem)
        }
        "brown_mushroom" | "red_mushroom" => fragile(Need::Mushroom),
        "leaf_litter" => fragile(Need::Sturdy(Down, Support::Full)),
        "cactus_flower" => fragile(Need::CactusFlower),
        "lily_pad" => fragile(Need::LilyPad),
        "frogspawn" => fragile(Need::Frogspawn),
        "seagrass" => fragile(Need::Seagrass).dry_if_changed(),
        "sea_pickle" => fragile(Need::SeaPickle).dry_if_changed(),
        "mangrove_propagule" if state.flag("hanging") => {
            fragile(Need::Tagged(Up, Tag::HoldsPropagule))
        }
        "mangrove_propagule" => grows_on(Tag::PropaguleSoil),
        "cocoa" => held(facing(state), Need::Tagged(facing(state), Tag::HoldsCocoa)),
        "hanging_roots" => on_full_face(Up).dry_if_changed(),
        "spore_blossom" => held(Up, Need::SporeBlossom),
        _ => return None,
    })
}

fn of_larger_plant(name: &str, state: Block) -> Option<Rule> {
    let tall = |need| match state.property("half") {
        Some("upper") => Rule::new(Need::LowerHalf, Reaction::TallPlant(Down)),
        _ => Rule::new(need, Reaction::TallPlant(Up)),
    };
    let head = |stalk| Rule::new(Need::Stalk(stalk), Reaction::StalkHead(stalk)).dry_if_changed();
    let body = |stalk| Rule::new(Need::Stalk(stalk), Reaction::StalkBody(stalk)).dry_if_changed();
    Some(match name {
        "tall_grass" | "large_fern" | "sunflower" | "lilac" => tall(Need::Tagged(Down, Tag::Soil)),
        "rose_bush" | "peony" | "pitcher_plant" => tall(Need::Tagged(Down, Tag::Soil)),
        "tall_seagrass" => tall(Need::TallSeagrass).ticking_water(WaterTick::Never),
        "small_dripleaf" => tall(Need::SmallDripleaf),
        "pitcher_crop" if state.value("age") < Some(3_u8) => fragile(tall(Need::Crop).need),
        "pitcher_crop" => tall(Need::Crop),
        "kelp" => head(Stalk::Kelp),
        "kelp_plant" => body(Stalk::Kelp),
        "cave_vines" => head(Stalk::CaveVines),
        "cave_vines_plant" => body(Stalk::CaveVines),
        "twisting_vines" => head(Stalk::TwistingVines),
        "twisting_vines_plant" => body(Stalk::TwistingVines),
        "weeping_vines" => head(Stalk::WeepingVines),
        "weeping_vines_plant" => body(Stalk::WeepingVines),
        "sugar_cane" => Rule::new(Need::SugarCane, Reaction::BreaksLater(Sides::ALL)),
        "cactus" => Rule::new(Need::Cactus, Reaction::BreaksLater(Sides::ALL)),
        "bamboo" => Rule::new(Need::Tagged(Down, Tag::BambooSoil), Reaction::Bamboo),
        "bamboo_sapling" => Rule::new(Need::Tagged(Down, Tag::BambooSoil), Reaction::BambooSapling),
        "big_dripleaf" => Rule::new(Need::BigDripleaf, Reaction::BigDripleaf).dry_if_changed(),
        "big_dripleaf_stem" => {
            Rule::new(Need::DripleafStem, Reaction::BreaksLater(Sides::only(Up).and(Down)))
        }
        "chorus_plant" => Rule::new(Need::ChorusPlant, Reaction::ChorusPlant),
        "chorus_flower" => {
            Rule::new(Need::ChorusFlower, Reaction::BreaksLater(Sides::ALL.without(Up)))
        }
        "vine" => Rule::new(Need::Vine(faces(state)), Reaction::Vine(faces(state))),
        "glow_lichen" | "sculk_vein" | "resin_clump" => {
            Rule::new(Need::Lichen(faces(state)), Reaction::Lichen(faces(state)))
        }
        "pale_hanging_moss" => Rule::new(Need::HangingMoss, Reaction::HangingMoss),
        "pale_moss_carpet" if state.flag("bottom") => Rule::new(Need::Floor, Reaction::MossCarpet),
        "pale_moss_carpet" => Rule::new(Need::UpperMossCarpet, Reaction::MossCarpet),
        "brown_mushroom_block" | "red_mushroom_block" | "mushroom_stem" => {
            reacts(Reaction::MushroomBlock)
        }
        _ => return None,
    })
}

fn of_terrain(name: &str, state: Block) -> Option<Rule> {
    Some(match name {
        "grass_block" | "podzol" | "mycelium" => reacts(Reaction::Snowy(state.flag("snowy"))),
        "dirt_path" => Rule::new(Need::DirtPath, Reaction::BreaksLater(Sides::only(Up))),
        "farmland" => Rule::new(Need::Farmland, Reaction::BreaksLater(Sides::only(Up))),
        "sand" | "red_sand" | "gravel" | "suspicious_sand" | "suspicious_gravel" => {
            reacts(Reaction::Ticks)
        }
        "creaking_heart" => reacts(Reaction::Ticks),
        "snow" => fragile(Need::Snow),
        "water" | "lava" => reacts(Reaction::Liquid).ticking_water(WaterTick::Never),
        "bubble_column" => Rule::new(Need::BubbleColumn, Reaction::BubbleColumn),
        "fire" => Rule::new(Need::Fire, Reaction::Fire),
        "soul_fire" => fragile(Need::Tagged(Down, Tag::SoulFireBase)),
        "potent_sulfur" => reacts(Reaction::PotentSulfur),
        "amethyst_cluster"
        | "small_amethyst_bud"
        | "medium_amethyst_bud"
        | "large_amethyst_bud" => on_full_face(behind(state)),
        "pointed_dripstone" | "sulfur_spike" => {
            let tip: Direction = state.value("vertical_direction")?;
            Rule::new(Need::Speleothem(tip.opposite()), Reaction::Speleothem(tip))
        }
        _ => return None,
    })
}

fn of_fixture(name: &str, state: Block) -> Option<Rule> {
    Some(match name {
        "scaffolding" | "dragon_egg" => reacts(Reaction::Ticks),
        "ladder" | "tripwire_hook" => on_full_face(behind(state)).dry_if_changed(),
        "tripwire" => reacts(Reaction::Tripwire),
        "redstone_wire" => Rule::new(Need::Wire, Reaction::Wire),
        "repeater" => Rule::new(Need::Sturdy(Down, Support::Rigid), Reaction::Repeater),
        "comparator" => held(Down, Need::Sturdy(Down, Support::Rigid)),
        "observer" => reacts(Reaction::Observer),
        "piston_head" => held(behind(state), Need::PistonHead(behind(state))),
        "bell" => match state.property("attachment")? {
            "floor" => on_full_face(Down),
            "ceiling" => held(Up, Need::Ceiling),
            _ => Rule::new(Need::Sturdy(facing(state), Support::Full), Reaction::Bell),
        },
        _ => return None,
    })
}
