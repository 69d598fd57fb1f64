//! The table of block states, and what each state does to light and movement.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::names::rows;

pub(crate) static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::load);

// A state's traits. The low four bits are in the order of `Mask`; the light given off is on top.
pub(crate) const OPAQUE: u16 = 1;
pub(crate) const SHADE: u16 = 2;
const BRIGHT: u16 = 4;
const DIM: u16 = 8;
pub(crate) const AIR: u16 = 16;
pub(crate) const FLUID: u16 = 32;
pub(crate) const COLLIDES: u16 = 64;
pub(crate) const LEAVES: u16 = 128;
pub(crate) const ENTITY: u16 = 256;
pub(crate) const BLOCKS_MOTION: u16 = 512;
pub(crate) const EMISSION_SHIFT: u32 = 12;

pub(crate) struct Property {
    pub name: &'static str,
    pub values: Vec<&'static str>,
    /// How far apart the ids of states lie that differ by one value of it.
    pub stride: u16,
}

/// A block's states. Their ids are consecutive, the last property changing fastest. A block that a
/// later release gave more states has a second kind for those.
pub(crate) struct Kind {
    pub name: &'static str,
    pub first: u16,
    pub default: u16,
    pub properties: Vec<Property>,
    /// The type of its block entity, or nothing.
    pub entity: &'static str,
}

impl Property {
    pub fn index(&self, offset: u16) -> u16 {
        offset / self.stride % self.values.len() as u16
    }
}

pub(crate) struct Registry {
    pub kinds: Vec<Kind>,
    pub by_name: FxHashMap<&'static str, usize>,
    pub states: u16,
    /// By id. Those of no state count as plain opaque blocks.
    pub traits: Box<[u16; 1 << 16]>,
}

impl Registry {
    fn load() -> Self {
        let traits = vec![OPAQUE | SHADE | COLLIDES | BLOCKS_MOTION; 1 << 16]
            .try_into()
            .expect("it has that length");
        let mut all = Self { kinds: Vec::new(), by_name: FxHashMap::default(), states: 0, traits };
        for row in rows(include_str!("../data/blocks.tsv")) {
            let fields: Vec<&str> = row.split('\t').collect();
            let number = |at: usize| fields[at].parse::<u16>().expect("the table is valid");
            let (mut properties, mut count) = (Vec::new(), 1);
            for (name, values) in fields[5].rsplit(' ').filter_map(|it| it.split_once('=')) {
                properties.insert(
                    0,
                    Property { name, values: values.split(',').collect(), stride: count },
                );
                count *= properties[0].values.len() as u16;
            }
            let kind = Kind {
                name: fields[0],
                first: all.states,
                default: number(1),
                properties,
                entity: fields[6],
            };
            let states = &mut all.traits[usize::from(kind.first)..][..count.into()];
            describe(&kind, [2, 3, 4, 7].map(number), states);
            all.states += count;
            all.by_name.entry(kind.name).or_insert(all.kinds.len());
            all.kinds.push(kind);
        }
        all
    }

    pub fn kind_of(&self, id: u16) -> Option<&Kind> {
        (id < self.states).then(|| &self.kinds[self.kinds.partition_point(|it| it.first <= id) - 1])
    }
}

/// The table gives light per block. This corrects it for the states that differ from the default.
fn describe(
    kind: &Kind,
    [opacity, emission, collides, blocks_motion]: [u16; 4],
    states: &mut [u16],
) {
    let name = kind.name;
    let property = |wanted| kind.properties.iter().find(|it| it.name == wanted);
    let [waterlogged, lit, half] = ["waterlogged", "lit", "type"].map(property);
    let when_lit = match name {
        "furnace" | "smoker" | "blast_furnace" => 13,
        "redstone_ore" | "deepslate_redstone_ore" => 9,
        "redstone_lamp" => 15,
        _ if name.ends_with("candle_cake") => 3,
        _ if name.ends_with("copper_bulb") => {
            let ages = [("exposed", 12), ("weathered", 8), ("oxidized", 4)];
            ages.iter().find(|age| name.contains(age.0)).map_or(15, |age| age.1)
        }
        _ => emission,
    };
    let always = match name {
        "air" | "cave_air" | "void_air" => AIR,
        "water" | "lava" | "bubble_column" | "kelp" | "kelp_plant" | "seagrass"
        | "tall_seagrass" => FLUID,
        _ if name.ends_with("_leaves") => LEAVES,
        _ => 0,
    } | (COLLIDES * collides)
        | (BLOCKS_MOTION * blocks_motion)
        | (ENTITY * u16::from(!kind.entity.is_empty()));
    for (offset, traits) in (0..).zip(states) {
        let value = |it: Option<&Property>| it.map(|it| it.values[usize::from(it.index(offset))]);
        let number = |name| value(property(name)).and_then(|it| it.parse::<u16>().ok());
        let wet = value(waterlogged) == Some("true");
        let emission = match (name, value(lit)) {
            (_, Some("false")) => 0,
            (_, Some(_)) => number("candles").map_or(when_lit, |candles| 3 * candles),
            ("glow_lichen", _) => 7,
            ("cave_vines" | "cave_vines_plant", _) => {
                14 * u16::from(value(property("berries")) == Some("true"))
            }
            ("sea_pickle", _) => u16::from(wet) * (3 + 3 * number("pickles").unwrap_or(1)),
            ("light", _) => number("level").unwrap_or(15),
            ("respawn_anchor", _) => number("charges").unwrap_or(0) * 15 / 4,
            _ => emission,
        };
        let opaque = opacity == 15 || value(half) == Some("double");
        let marks = [
            (opaque, OPAQUE | SHADE),
            (opacity > 0, SHADE),
            (wet, SHADE | FLUID),
            (emission == 15, BRIGHT),
            ((1..15).contains(&emission), DIM),
        ];
        *traits = marks
            .iter()
            .filter(|it| it.0)
            .fold(always | emission << EMISSION_SHIFT, |all, it| all | it.1);
    }
}
