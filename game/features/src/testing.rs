//! A level of flat layers, on which the tests place one feature at a time.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use chunkboard_density::{Generator, Packs};
use chunkboard_pack::Library;
use chunkboard_stepper::{ChunkPos, Step};
use chunkboard_voxel::{Column, ColumnBuf};
pub use serde_json::{Value, json};

use crate::features::{FOLDERS, reader};
use crate::level::Plot;
pub use crate::prelude::*;
use crate::reader::CONFIGURED;
use crate::world::World;
use crate::{Event, Journal, SetOrder, Unfinished};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../density/example-pack");
pub const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sample-pack");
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
    /// Every place that was written, in order.
    pub places: Vec<Pos>,
    pub events: Vec<Event>,
    /// How often a block or a height was read.
    pub reads: u64,
    pub overreaches: Vec<String>,
    /// The error for a limit on one step, if it passed one.
    pub refusal: Option<String>,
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

    /// Calls `then` with a reader that has these features as `test:0`, `test:1` and so on, for
    /// [`read_nth`]. Each is the name of one in the sample pack, or one written out.
    pub fn with_reader<T>(&self, features: &[Value], then: impl FnOnce(&mut Reader<'_>) -> T) -> T {
        let folder = tempfile::tempdir().unwrap();
        let file = |(nth, feature)| {
            (format!("test/{CONFIGURED}/{nth}.json"), json!([feature]).to_string().into())
        };
        let own: Vec<(String, Vec<u8>)> = features.iter().enumerate().map(file).collect();
        for (name, bytes) in self.files.iter().chain(&own) {
            let path = folder.path().join("data").join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, bytes).unwrap();
        }
        let paths = [EXAMPLE.as_ref(), SAMPLES.as_ref(), folder.path()];
        let packs = Packs::open_with(paths, &FOLDERS).unwrap();
        then(&mut reader(Library::new(packs.stack()), &TERRAIN).unwrap())
    }

    fn read(&self, feature: Value) -> Result<(Arc<Configured>, Arc<World>)> {
        self.with_reader(&[feature], |reader| Ok((read_nth(reader, 0)?, reader.world.clone())))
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
        world: &Arc<World>,
        seeds: usize,
        act: impl Fn(&mut Level<'_>, &mut Random) -> bool,
    ) -> Vec<Run> {
        let ground = self.ground(world);
        let run = |seed| {
            let run = ground.run(seed, &act);
            assert!(run.overreaches.is_empty(), "{:?}", run.overreaches);
            assert_eq!(run.refusal, None);
            run
        };
        (0..seeds).map(run).collect()
    }

    pub fn ground(&self, world: &Arc<World>) -> Ground {
        let terrain = std::array::from_fn(|nth| {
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
        let biomes = vec![self.biome; 64 * world.height.sections()];
        Ground { world: world.clone(), terrain, biomes }
    }
}

/// One of the features of [`Bed::with_reader`].
pub fn read_nth(reader: &mut Reader<'_>, nth: usize) -> Result<Arc<Configured>> {
    let document = reader.library.find(CONFIGURED, &format!("test:{nth}"))?.unwrap();
    Configured::read(reader, document.root().list()?.next().unwrap())
}

/// A bed's nine chunks.
pub struct Ground {
    world: Arc<World>,
    terrain: [Box<Column>; 9],
    biomes: Vec<u16>,
}

impl Ground {
    /// It stays untouched, and nothing is asserted.
    pub fn run(&self, seed: usize, act: impl Fn(&mut Level<'_>, &mut Random) -> bool) -> Run {
        let (mut decors, mut journal) = (<[Unfinished; 9]>::default(), Journal::default());
        let biomes = &self.biomes;
        let mut parts = self.terrain.iter().zip(&mut decors);
        let plots =
            [(); 9].map(|()| parts.next().map(|(terrain, decor)| Plot { terrain, biomes, decor }));
        let mut level = Level::new(&self.world, seed as i64, ChunkPos::new(0, 0), plots)
            .observed(SetOrder::Hashed, Some(&mut journal));
        let succeeded = level.with_random(Step::RawGeneration, 0, act);
        let refusal = level.allowance.check("the feature").err().map(|error| error.to_string());
        drop(level);
        Run {
            succeeded,
            writes: journal.writes.iter().map(|&(at, block, _)| (at, block)).collect(),
            places: journal.writes.iter().map(|(at, ..)| *at).collect(),
            events: decors.iter().flat_map(Unfinished::events).cloned().collect(),
            reads: journal.reads.get(),
            overreaches: journal.overreaches.into_iter().collect(),
            refusal,
        }
    }
}
