//! What we derive from the blocks of real worlds, against what the game stored beside those blocks.
//! `scripts/check-game` runs this.

use std::collections::HashMap;
use std::path::PathBuf;

use chunkboard_voxel::nbt::Value;
use chunkboard_voxel::{LightKind, Lighter, ShapedSections};

use super::compression::unpack;
use super::{AnvilWorld, Dimension, Encoder, GameVersion, Target};

/// For each world and dimension.
const CHUNKS: usize = 1500;
const LIT_CHUNKS: usize = 100;

#[derive(Debug, Default)]
struct Counts {
    chunks: usize,
    wrong_heightmaps: usize,
    /// With the heights of the usual overworld, which must be wrong elsewhere.
    planted: usize,
    lit_blocks: usize,
    wrong_light: usize,
    /// Blocks whose light is another if shapes do not count.
    wrong_without_shapes: usize,
    /// Dark blocks in a section for which the game stored no sky light, so that it reads as the layer above.
    unstored_sky: usize,
}

fn heightmaps(record: &[u8]) -> Vec<(Vec<u8>, Vec<u8>)> {
    let nbt = unpack(record).unwrap();
    let maps = Value::root(&nbt).unwrap().get("Heightmaps").unwrap().entries();
    let mut maps: Vec<_> = maps.map(|(name, map)| (name.to_vec(), map.raw().to_vec())).collect();
    maps.sort();
    maps
}

fn is_pristine(record: &[u8]) -> bool {
    let nbt = unpack(record).unwrap();
    let tags =
        Value::root(&nbt).unwrap().get_all(["DataVersion", "InhabitedTime", "blending_data"]);
    tags.map(|it| it.map(Value::int)) == [Some(Some(4903)), Some(Some(0)), None]
}

fn sections_with_sky_light(record: &[u8]) -> Vec<i64> {
    let nbt = unpack(record).unwrap();
    let sections = Value::root(&nbt).unwrap().get("sections").unwrap().items();
    sections.filter_map(|it| it.get("SkyLight").and(it.get("Y"))?.int()).collect()
}

fn compare(world: &AnvilWorld, has_sky: bool, counts: &mut Counts) {
    let read = |pos| {
        let record = world.read_record(pos).unwrap().filter(|it| is_pristine(it))?;
        Some((pos, (world.read(pos).ok()??, record)))
    };
    let places = world.regions().unwrap().into_iter().flat_map(|it| it.positions());
    let chunks: Vec<_> = places.filter_map(read).take(CHUNKS).collect();
    let by_place: HashMap<_, _> = chunks.iter().map(|(pos, (chunk, _))| (*pos, chunk)).collect();
    let (mut encoder, mut lighter, mut lit) = (Encoder::default(), Lighter::default(), 0);
    for (pos, (chunk, record)) in &chunks {
        let (column, usual) = (chunk.column(), Target::new(GameVersion::V26_2));
        let mut is_wrong = |target| {
            heightmaps(encoder.encode_for(target, *pos, column, chunk.light()))
                != heightmaps(record)
        };
        counts.chunks += 1;
        counts.wrong_heightmaps +=
            usize::from(is_wrong(Target { height: column.height(), ..usual }));
        counts.planted += usize::from(is_wrong(usual));

        let around: [_; 9] = std::array::from_fn(|at| {
            by_place.get(&pos.offset((at as i32 % 3 - 1, at as i32 / 3 - 1))).map(|it| it.column())
        });
        if lit < LIT_CHUNKS && chunk.is_lit() && around.iter().all(Option::is_some) {
            lit += 1;
            let stored = sections_with_sky_light(record);
            let plain = lighter.light(&around, has_sky).to_boxed();
            let shaped = around.map(|it| it.map(ShapedSections::of).unwrap_or_default());
            let (light, height) =
                (lighter.light_with_shapes(&around, &shaped, has_sky), column.height());
            for at in 0..4096 * height.sections() as i32 {
                let at = [at & 15, height.min_y() + (at >> 8), at >> 4 & 15];
                let differs = |kind| light.level(kind, at) != chunk.light().level(kind, at);
                let needs_shapes = |kind| plain.level(kind, at) != light.level(kind, at);
                counts.wrong_without_shapes +=
                    usize::from(LightKind::ALL.into_iter().any(needs_shapes));
                counts.lit_blocks += 1;
                let is_unstored = !stored.contains(&(at[1] >> 4).into())
                    && light.level(LightKind::Sky, at) == Some(0);
                counts.unstored_sky += usize::from(differs(LightKind::Sky) && is_unstored);
                counts.wrong_light += usize::from(
                    differs(LightKind::Block) || differs(LightKind::Sky) && !is_unstored,
                );
            }
        }
    }
}

#[test]
#[ignore = "needs real worlds in GAME_WORLDS; see scripts/check-game"]
fn the_games_blocks_get_the_games_heightmaps_and_light() {
    let worlds = PathBuf::from(std::env::var_os("GAME_WORLDS").expect("GAME_WORLDS is not set"));
    let all = Dimension::ALL.map(|dimension| {
        let mut counts = Counts::default();
        for folder in worlds.read_dir().unwrap().map(|it| it.unwrap().path()) {
            if let Ok(world) = AnvilWorld::open_dimension(folder, dimension) {
                compare(&world, dimension != Dimension::TheNether, &mut counts);
            }
        }
        eprintln!("{dimension}: {counts:?}");
        (dimension, counts)
    });
    for (dimension, counts) in all {
        assert!(counts.chunks > 0 && counts.lit_blocks > 0, "{dimension} has nothing to compare");
        assert_eq!(counts.wrong_heightmaps, 0);
        assert!(dimension == Dimension::Overworld || counts.planted > counts.chunks / 10);
        assert_eq!(counts.wrong_light, 0);
        // Without shapes it differs beside a few blocks of structures.
        assert!(100_000 * counts.wrong_without_shapes <= counts.lit_blocks);
    }
}
