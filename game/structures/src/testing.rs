//! Flat ground, on which the tests place one structure at a time, chunk by chunk.

use std::collections::BTreeMap;
use std::path::Path;

use chunkboard_density::Generator;
pub(crate) use chunkboard_features::Pos;
use chunkboard_features::internal::{Plot, State};
use chunkboard_features::{Event, Features, Journal, Level, SetOrder, Unfinished, What};
use chunkboard_stepper::{Area, ChunkPos, Step};
use chunkboard_voxel::nbt::Value as Nbt;
use chunkboard_voxel::{Block, Column, ColumnBuf};
use serde_json::Value;
pub(crate) use serde_json::json;

use crate::{Bounds, Piece, Start, Structures, open_packs};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../density/example-pack");
const BIOMES: [&str; 6] =
    ["plains", "snowy_plains", "ocean", "frozen_ocean", "eroded_badlands", "dripstone_caves"];
/// The example has no structure in it.
const STEP: Step = Step::Lakes;
const SEED: i64 = 5;
/// How many starts are tried.
const STARTS: usize = 6;
/// Of the box that stands in for every template.
pub(crate) const SIZE: [i32; 3] = [7, 3, 9];

pub(crate) struct Bed {
    pub structures: Structures,
    features: Features,
    terrain: Box<Column>,
}

/// What placing one start did.
pub(crate) struct Run {
    /// Their boxes, as they were laid out.
    pub pieces: Vec<Bounds>,
    /// The last block that was written at each place.
    writes: BTreeMap<Pos, Block>,
    events: Vec<Event>,
}

impl Run {
    /// Where states of this block were left.
    pub fn places(&self, name: &str) -> Vec<Pos> {
        let wanted = Block::named(name).unwrap();
        self.writes.iter().filter(|(_, block)| block.is(wanted)).map(|(at, _)| *at).collect()
    }

    /// How many block entities and entities were given this text under this key.
    pub fn tagged(&self, key: &str, text: &str) -> usize {
        let all = self.events.iter().filter_map(|event| match &event.what {
            What::BlockEntity(_, data) | What::Entity(data) => {
                Nbt::compound(data).unwrap().get(key)?.text()
            }
            _ => None,
        });
        all.filter(|found| found == text).count()
    }
}

/// A floor of `floor`. At x = 1 and z = 1 a chest stands on it, and above that a marker with this text.
fn template(floor: &str, marker: &str) -> Vec<u8> {
    let columns = (0..SIZE[0]).flat_map(|x| (0..SIZE[2]).map(move |z| [x, 0, z]));
    let mut blocks: Vec<_> = columns.map(|at| fastnbt::nbt!({"pos": at, "state": 0})).collect();
    blocks.push(fastnbt::nbt!({"pos": [1, 1, 1], "state": 1, "nbt": {}}));
    blocks.push(
        fastnbt::nbt!({"pos": [1, 2, 1], "state": 2, "nbt": {"mode": "DATA", "metadata": marker}}),
    );
    let palette = [floor, "chest", "structure_block"]
        .map(|name| fastnbt::nbt!({"Name": format!("minecraft:{name}")}));
    fastnbt::to_bytes(&fastnbt::nbt!({"size": SIZE, "palette": palette, "blocks": blocks})).unwrap()
}

fn write(pack: &Path, name: &str, bytes: impl AsRef<[u8]>) {
    let path = pack.join("data").join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, bytes).unwrap();
}

impl Bed {
    /// With the structure `t:it`, which has these keys, on stone up to y = 63.
    pub fn new(mut keys: Value, floor: &str, marker: &str) -> Self {
        let pack = tempfile::tempdir().unwrap();
        keys["biomes"] = json!(BIOMES);
        keys["step"] = STEP.name().into();
        keys["spawn_overrides"] = json!({});
        write(pack.path(), "t/worldgen/structure/it.json", keys.to_string());
        let placement =
            json!({"type": "random_spread", "salt": 1, "spacing": 24, "separation": 20});
        let set =
            json!({"structures": [{"structure": "t:it", "weight": 1}], "placement": placement});
        write(pack.path(), "t/worldgen/structure_set/its.json", set.to_string());
        let of_another_dimension = json!({"biomes": "the_end", "step": STEP.name()});
        write(pack.path(), "z/worldgen/structure/earlier.json", of_another_dimension.to_string());

        let open = || open_packs([EXAMPLE.as_ref(), pack.path()]).unwrap();
        let generator = Generator::new(&open(), "overworld").unwrap();
        for warning in Structures::new(&open(), &generator).unwrap().warnings() {
            if let Some((_, rest)) = warning.split_once("no pack has data/") {
                write(pack.path(), rest.split(';').next().unwrap(), template(floor, marker));
            }
        }
        let structures = Structures::new(&open(), &generator).unwrap();
        let features = Features::new(&open(), &generator).unwrap();
        let terrain = ColumnBuf::new(generator.height()).to_column();
        Self { structures, features, terrain }.on(|y| if y < 64 { "stone" } else { "air" })
    }

    /// On other ground, which is given by y.
    pub fn on(self, layer: impl Fn(i32) -> &'static str) -> Self {
        let height = self.terrain.height();
        let mut chunk = ColumnBuf::new(height);
        for y in height.min_y()..=height.max_y() {
            chunk.paint(y, &[u16::MAX; 16], layer(y).parse().unwrap());
        }
        Self { terrain: chunk.to_column(), ..self }
    }

    pub fn runs(&self) -> Vec<Run> {
        let mut planner = self.structures.planner(SEED);
        let sites = planner.sites(Area::square((0, 0), 60), |name| name == "t:it");
        assert!(!sites.is_empty());
        sites.iter().take(STARTS).map(|site| self.run(&planner.start(site).unwrap())).collect()
    }

    /// Each chunk must keep its writes to the footprint.
    fn run(&self, start: &Start) -> Run {
        let mut planner = self.structures.planner(SEED);
        let biomes = &vec![0; 64 * self.terrain.height().sections()];
        let mut chunks = BTreeMap::<[i32; 2], Unfinished>::new();
        let mut writes = BTreeMap::new();
        let Bounds { min, max } = start.bounds();
        for x in min[0] >> 4..=max[0] >> 4 {
            for z in min[2] >> 4..=max[2] >> 4 {
                let around: [_; 9] =
                    std::array::from_fn(|nth| [x - 1 + nth as i32 % 3, z - 1 + nth as i32 / 3]);
                let mut decors = around.map(|chunk| chunks.remove(&chunk).unwrap_or_default());
                let plots = decors
                    .each_mut()
                    .map(|decor| Some(Plot { terrain: &self.terrain, biomes, decor }));
                let mut journal = Journal::default();
                let level = Level::new(self.features.world(), SEED, ChunkPos::new(x, z), plots);
                planner
                    .place(STEP, &mut level.observed(SetOrder::Hashed, Some(&mut journal)))
                    .unwrap();
                let allowed = Bounds::of_chunk([x, z]).grown(self.structures.footprint().writes);
                assert!(journal.writes.iter().all(|(at, ..)| allowed.has(*at)));
                writes.extend(journal.writes.into_iter().map(|(at, block, _)| (at, block)));
                chunks.extend(around.into_iter().zip(decors));
            }
        }
        Run {
            pieces: start.pieces().iter().map(Piece::bounds).collect(),
            writes,
            events: chunks.values().flat_map(Unfinished::events).cloned().collect(),
        }
    }
}
