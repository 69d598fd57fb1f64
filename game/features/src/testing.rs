//! A level of flat layers, on which the tests place one feature at a time.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use chunkboard_density::{Generator, Packs};
use chunkboard_pack::Library;
use chunkboard_stepper::{ChunkPos, Step};
use chunkboard_voxel::ColumnBuf;
pub use serde_json::{Value, json};

use crate::features::{FOLDERS, reader};
use crate::level::Plot;
pub use crate::prelude::*;
use crate::reader::CONFIGURED;
use crate::{Event, Journal, SetOrder, Unfinished};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../density/example-pack");
const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sample-pack");
/// In the middle of the chunk, just above 64 layers.
pub const ORIGIN: Pos = Pos::new(8, 0, 8);
/// How many seeds a feature is tried with.
const SEEDS: usize = 24;

/// Its world is from y = −64 to 207.
static TERRAIN: LazyLock<Generator> =
    LazyLock::new(|| Generator::new(&Packs::open([EXAMPLE]).unwrap(), "overworld").unwrap());

#[derive(Default)]
pub struct Bed {
    layers: Vec<Block>,
    blocks: Vec<(Pos, Block)>,
    files: Vec<(String, Vec<u8>)>,
    biome: u16,
}

/// What one placing did.
pub struct Run {
    pub succeeded: bool,
    /// The last block that was written at each place.
    pub writes: BTreeMap<Pos, Block>,
    pub events: Vec<Event>,
}

impl Run {
    /// How many of its writes are states of this block.
    pub fn count(&self, name: &str) -> usize {
        self.writes.values().filter(|block| block.name() == name).count()
    }
}

impl Bed {
    /// States and their thicknesses, from y = −64 up.
    pub fn new(layers: &[(&str, usize)]) -> Self {
        let each = |&(state, thickness): &(&str, usize)| vec![state.parse().unwrap(); thickness];
        Self { layers: layers.iter().flat_map(each).collect(), ..Self::default() }
    }

    /// With one more block in its terrain.
    pub fn block(mut self, at: impl Into<Pos>, state: &str) -> Self {
        self.blocks.push((at.into(), state.parse().unwrap()));
        self
    }

    /// With one more file, by its path within `data`.
    pub fn file(mut self, path: &str, bytes: impl Into<Vec<u8>>) -> Self {
        self.files.push((path.into(), bytes.into()));
        self
    }

    /// In one of the example pack's biomes.
    pub fn biome(mut self, name: &str) -> Self {
        self.biome = TERRAIN.biomes().position(|(known, _)| known == name).unwrap() as u16;
        self
    }

    /// `feature` is the name of one in the sample pack, or one written out.
    fn read(&self, feature: Value) -> Result<(Arc<Configured>, Arc<crate::world::World>)> {
        let folder = tempfile::tempdir().unwrap();
        let own = (format!("test/{CONFIGURED}/it.json"), json!([feature]).to_string().into());
        for (name, bytes) in self.files.iter().chain([&own]) {
            let path = folder.path().join("data").join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, bytes).unwrap();
        }
        let paths = [EXAMPLE.as_ref(), SAMPLES.as_ref(), folder.path()];
        let packs = Packs::open_with(paths, &FOLDERS).unwrap();
        let mut reader = reader(Library::new(packs.stack()), &TERRAIN)?;
        let document = reader.library.find(CONFIGURED, "test:it")?.unwrap();
        let feature = Configured::read(&mut reader, document.root().list()?.next().unwrap())?;
        Ok((feature, reader.world))
    }

    /// Why a feature is refused.
    pub fn error(&self, feature: impl Into<Value>) -> String {
        self.read(feature.into()).err().expect("it is refused").to_string()
    }

    /// Places a feature on the untouched bed with each of some seeds. It must keep to its footprint.
    pub fn runs(&self, feature: impl Into<Value>, origin: Pos) -> Vec<Run> {
        let (feature, world) = self.read(feature.into()).unwrap_or_else(|error| panic!("{error}"));
        self.each(&world, SEEDS, |level, random| feature.place(level, random, origin))
    }

    /// Calls `act` once, on the untouched bed.
    pub fn act(&self, act: impl Fn(&mut Level<'_>)) -> Run {
        let (_, world) = self.read("sample:kelp".into()).unwrap();
        let act = |level: &mut Level<'_>, _: &mut Random| {
            act(level);
            true
        };
        self.each(&world, 1, act).remove(0)
    }

    fn each(
        &self,
        world: &crate::world::World,
        seeds: usize,
        act: impl Fn(&mut Level<'_>, &mut Random) -> bool,
    ) -> Vec<Run> {
        let terrain: [_; 9] = std::array::from_fn(|nth| {
            let mut chunk = ColumnBuf::new(world.height);
            for (y, block) in (world.height.min_y()..).zip(&self.layers) {
                chunk.paint(y, &[u16::MAX; 16], *block);
            }
            let is_here = |at: &Pos| (at.z >> 4) * 3 + (at.x >> 4) + 4 == nth as i32;
            for (at, block) in self.blocks.iter().filter(|(at, _)| is_here(at)) {
                chunk.set((*at).into(), *block);
            }
            chunk.to_column()
        });
        let biomes = &vec![self.biome; 64 * world.height.sections()];
        let run = |seed: usize| {
            let (mut decors, mut journal) = (<[Unfinished; 9]>::default(), Journal::default());
            let mut parts = terrain.iter().zip(&mut decors);
            let plots = [(); 9]
                .map(|()| parts.next().map(|(terrain, decor)| Plot { terrain, biomes, decor }));
            let succeeded = Level::new(world, seed as i64, ChunkPos::new(0, 0), plots)
                .observed(SetOrder::Hashed, Some(&mut journal))
                .with_random(Step::RawGeneration, 0, &act);
            assert!(journal.overreaches.is_empty(), "{:?}", journal.overreaches);
            Run {
                succeeded,
                writes: journal.writes.into_iter().map(|(at, block, _)| (at, block)).collect(),
                events: decors.iter().flat_map(Unfinished::events).cloned().collect(),
            }
        };
        (0..seeds).map(run).collect()
    }
}
