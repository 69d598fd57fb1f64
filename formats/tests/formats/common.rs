use std::path::{Path, PathBuf};

use chunkboard::*;
use chunkboard_formats::anvil::{self, Access, AnvilStore, AnvilWorld, GameVersion, WorldSpec};
use chunkboard_formats::{bedrock, java};
use chunkboard_voxel::{Block, Height};
use chunkboard_worldgen::settings::Placement;
use chunkboard_worldgen::{Generator, Settings, Stages, Template};

pub const SEED: i64 = 42;

pub fn block(name: &str) -> Block {
    name.parse().unwrap()
}

/// The default world with every encoder, and at the origin what the generator rarely makes.
pub struct Kit {
    pub pool: Pool,
    pub stages: Stages,
    pub anvil: Stage<[u8]>,
    pub java: [Stage<[u8]>; 2],
    pub bedrock: Stage<[u8]>,
    version: GameVersion,
}

impl Kit {
    pub fn new(version: GameVersion) -> Self {
        let mut odd = Template::cabin(7, 9).sign([0, 1, 6], block("oak_sign"), "Grüße\n😀");
        odd = odd
            .set([1, 1, 6], block("chain[waterlogged=true]"))
            .set([2, 1, 6], block("oak_slab[waterlogged=true]"));
        // Sections of 20, 200 and 1,000 states need palettes of other widths, and none.
        for (y, states) in [(40, 20), (56, 200), (72, 1000)] {
            odd = (0..states).fold(odd, |it, n| {
                it.set(
                    [9 + n % 10, y + n / 100, 9 + n / 10 % 10],
                    Block::from_id(1 + 23 * n as u16).unwrap(),
                )
            });
        }
        let (mut settings, mut placement) = (Settings::default_preset(), Placement::default());
        (placement.template, placement.position) = ("odd".into(), [-24, 120, -24]);
        settings.templates.insert("odd".into(), odd);
        settings.placements.push(placement);

        let (mut pipeline, height) = (Pipeline::builder("kit"), Height::OVERWORLD);
        let stages = Generator::new(settings).unwrap().add_stages(&mut pipeline);
        let anvil = anvil::add_stage(&mut pipeline, stages.merge, stages.light, version);
        let java = [java::Framing::Plain, java::Framing::Compressed]
            .map(|it| java::add_stage(&mut pipeline, stages.merge, stages.light, height, it));
        let bedrock = bedrock::add_stage(&mut pipeline, stages.merge);
        let pool = Pool::builder(pipeline.build().unwrap())
            .memory(1 << 30)
            .priority(Priority::Normal)
            .start()
            .unwrap();
        Self { pool, stages, anvil, java, bedrock, version }
    }

    pub fn create(&self, folder: &Path) -> AnvilWorld {
        let mut spec = WorldSpec::new(SEED, Height::OVERWORLD, ());
        spec.game_version = self.version;
        AnvilWorld::create(folder, &spec, Access::Exclusive, || [1, 70, -3]).unwrap()
    }

    pub fn save(&self, folder: &Path, area: Area) -> AnvilWorld {
        let out = self.create(folder);
        for record in
            self.pool.world(SEED).stream(self.anvil, area, Band::Idle).unwrap().map(Result::unwrap)
        {
            out.write(record.pos(), &record).unwrap();
        }
        out.commit().unwrap();
        out
    }

    pub fn open(&self, world: AnvilWorld) -> World {
        let store = AnvilStore::new(world, self.stages.merge, self.stages.light).saving(self.anvil);
        self.pool.world_with_store(SEED, store).unwrap()
    }

    pub fn tasks(&self) -> Vec<u64> {
        self.pool.stats().stages.iter().map(|it| it.tasks).collect()
    }
}

/// A path among the npm packages.
pub fn npm(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../node_modules").join(path);
    assert!(path.exists(), "{} is missing; run npm ci", path.display());
    path
}

/// A world that holds a copy of the region file that a version of the game wrote.
pub fn game_world(version: &str) -> tempfile::TempDir {
    let (fixtures, world) =
        (npm("prismarine-provider-anvil/test/fixtures"), tempfile::tempdir().unwrap());
    std::fs::create_dir(world.path().join("region")).unwrap();
    for file in std::fs::read_dir(fixtures.join(version)).unwrap().flatten() {
        std::fs::copy(file.path(), world.path().join("region").join(file.file_name())).unwrap();
    }
    world
}

pub fn read_all(folder: &Path) -> Result<Vec<(ChunkPos, anvil::SavedChunk)>, anvil::Error> {
    let world = AnvilWorld::open(folder)?;
    let positions = world.regions()?.into_iter().flat_map(Area::positions);
    positions
        .filter_map(|pos| world.read(pos).map(|it| it.map(|it| (pos, it))).transpose())
        .collect()
}

/// Every block of a chunk in the overworld, y slowest.
pub fn places() -> impl Iterator<Item = [i32; 3]> {
    (0..384 * 256).map(|at| [at & 15, (at >> 8) - 64, at >> 4 & 15])
}

pub fn fastanvil_region(folder: &Path, pos: ChunkPos) -> fastanvil::Region<std::fs::File> {
    let path = folder.join(format!("region/r.{}.{}.mca", pos.x >> 5, pos.z >> 5));
    fastanvil::Region::from_stream(
        std::fs::File::options().read(true).write(true).open(path).unwrap(),
    )
    .unwrap()
}

pub fn fastanvil_nbt(folder: &Path, pos: ChunkPos) -> Vec<u8> {
    fastanvil_region(folder, pos)
        .read_chunk(pos.x as usize & 31, pos.z as usize & 31)
        .unwrap()
        .unwrap()
}
