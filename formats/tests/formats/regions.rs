//! Region files and worlds: what is kept, refused and survived.

use std::panic::{RefUnwindSafe, UnwindSafe};

use chunkboard::{Area, ChunkPos};
use chunkboard_formats::anvil::*;
use chunkboard_voxel::{Biome, BlockEntity, ColumnBuf, Digest, Height, LightBuf, Lighter};

use crate::common::*;

#[test]
fn worlds_and_stores_can_cross_threads_and_caught_panics() {
    fn can_cross<T: Send + Sync + UnwindSafe + RefUnwindSafe>() {}
    can_cross::<AnvilWorld>();
    can_cross::<AnvilStore>();
}

#[test]
fn a_saved_chunk_reads_back_word_for_word() {
    let (kit, folder) = (Kit::new(GameVersion::V1_21_11), tempfile::tempdir().unwrap());
    kit.save(folder.path(), Area::square((-1, -1), 3));
    let (world, chunks) = (kit.pool.world(SEED), read_all(folder.path()).unwrap());
    assert_eq!(chunks.len(), 49);
    for (pos, chunk) in chunks {
        assert_eq!(chunk.column(), &*world.get(kit.stages.merge, pos).unwrap());
        assert_eq!(chunk.light(), &*world.get(kit.stages.light, pos).unwrap());
    }
}

#[test]
fn block_entities_keep_their_order_duplicates_and_bytes_in_a_short_dark_world() {
    let (height, pos, folder) =
        (Height::new(0, 32).unwrap(), ChunkPos::new(-33, -1), tempfile::tempdir().unwrap());
    // Keys out of order, a name that is not ASCII, and an empty list of ints.
    let data = b"\x08\0\x0aCustomName\0\x04\"\xc3\xa4\"\x09\0\x01a\x03\0\0\0\0\0";
    let entities = [[15, 3, 0], [0, 1, 15], [15, 3, 0]].map(|at| BlockEntity {
        at,
        id: "minecraft:chest",
        data,
    });
    let mut chunk = ColumnBuf::new(height);
    assert!(entities.iter().all(|&it| chunk.add_entity(it)));
    let column = chunk.to_column();
    let light = Lighter::default().light(&[Some(&*column); 9], false).to_boxed();
    let world = AnvilWorld::create(
        folder.path(),
        &WorldSpec::new(0, height, ()),
        Access::Exclusive,
        || [0; 3],
    )
    .unwrap();
    world
        .write(pos, Encoder::default().encode(GameVersion::default(), pos, &column, &light))
        .unwrap();
    drop(world);
    let (at, saved) = read_all(folder.path()).unwrap().remove(0);
    assert_eq!((at, saved.column().block_entities().collect::<Vec<_>>()), (pos, entities.into()));
    assert_eq!(saved.digest(), Digest::of([-33, -1], &column, &light));
}

#[test]
fn void_counts_as_missing_and_a_huge_chunk_gets_a_file_of_its_own() {
    let (kit, folder, pos) =
        (Kit::new(GameVersion::default()), tempfile::tempdir().unwrap(), ChunkPos::new(3, 4));
    let (world, mut void, mut dark) =
        (kit.create(folder.path()), ColumnBuf::new(Height::OVERWORLD), LightBuf::default());
    dark.reset(Height::OVERWORLD);
    (0..24).for_each(|it| void.set_biomes(it, &[Biome::named("the_void").unwrap(); 64]));
    let write = |void: &mut ColumnBuf| {
        world
            .write(
                pos,
                Encoder::default().encode(
                    GameVersion::default(),
                    pos,
                    &void.to_column(),
                    dark.as_light(),
                ),
            )
            .unwrap()
    };
    write(&mut void);
    assert!(world.lists(pos).unwrap() && world.read(pos).unwrap().is_none());
    void.set([0, 0, 0], block("cobblestone"));
    write(&mut void);
    assert!(world.read(pos).unwrap().is_some(), "a player has built there");

    let huge = vec![3; 2 << 20];
    world.write(pos, &huge).unwrap();
    assert!(
        world.read_record(pos).unwrap() == Some(huge)
            && folder.path().join("region/c.3.4.mcc").exists()
    );
}

#[test]
fn rewriting_reuses_sectors_and_shows_only_after_a_commit() {
    let (kit, folder) = (Kit::new(GameVersion::default()), tempfile::tempdir().unwrap());
    let (world, mut rng, mut committed) =
        (kit.create(folder.path()), fastrand::Rng::with_seed(1), [const { None }; 20]);
    for round in 0..40 {
        let mut written = committed.clone();
        for _ in 0..30 {
            let (x, record) = (rng.usize(..20), vec![round + 1; rng.usize(1..20_000)]);
            world.write(ChunkPos::new(x as i32, 0), &record).unwrap();
            written[x] = Some(record);
        }
        let records = |world: &AnvilWorld| {
            std::array::from_fn(|x| world.read_record(ChunkPos::new(x as i32, 0)).unwrap())
        };
        assert!(
            records(&world) == written
                && records(&AnvilWorld::open(folder.path()).unwrap()) == committed
        );
        world.commit().unwrap();
        committed = written;
    }
    let len = std::fs::metadata(folder.path().join("region/r.0.0.mca")).unwrap().len();
    assert!(len.is_multiple_of(4096) && len < 300 * 4096, "{len}");
}

#[test]
fn mutated_files_cause_no_panic_and_no_allocation_past_the_limit() {
    let (kit, folder, pos) =
        (Kit::new(GameVersion::default()), tempfile::tempdir().unwrap(), ChunkPos::new(-2, -2));
    let world = kit.save(folder.path(), pos.into());
    let (path, nbt) = (folder.path().join("region/r.-1.-1.mca"), fastanvil_nbt(folder.path(), pos));
    let packed = std::fs::read(&path).unwrap();
    world.write(pos, &[&[3], &nbt[..]].concat()).unwrap();
    drop(world);
    let (plain, mut rng, mut outcomes) =
        (std::fs::read(&path).unwrap(), fastrand::Rng::with_seed(2), [0; 2]);
    // Most of a chunk is arrays, in which any byte is valid: aim at what follows a name.
    let names: Vec<_> = (8192..plain.len() - 9)
        .filter(|&at| plain[at..at + 2].iter().all(u8::is_ascii_lowercase))
        .collect();
    for round in 0..4000 {
        let mut bytes = if round % 4 == 0 { packed.clone() } else { plain.clone() };
        for _ in 0..rng.u32(1..4) {
            let at = match round % 4 {
                0 => [
                    4 * (30 + 32 * 30) + rng.usize(..4),
                    rng.usize(..bytes.len()),
                    8192 + rng.usize(..9),
                ][rng.usize(..3)],
                _ => names[rng.usize(..names.len())] + rng.usize(..9),
            };
            bytes[at] = [0, 9, 10, 127, 255, rng.u8(..)][rng.usize(..6)];
        }
        bytes.truncate(if rng.u8(..) < 8 { rng.usize(..bytes.len()) } else { usize::MAX });
        std::fs::write(&path, bytes).unwrap();
        let used = allocation_counter::measure(|| {
            outcomes[usize::from(AnvilWorld::open(folder.path()).unwrap().read(pos).is_ok())] += 1
        });
        assert!(used.bytes_max < 18 << 20);
    }
    assert!(outcomes.iter().all(|&it| it > 200), "{outcomes:?}");

    let mut bomb = vec![0; 1 << 20];
    let len = libdeflater::Compressor::default()
        .zlib_compress(&vec![0; 64 << 20], &mut bomb[1..])
        .unwrap();
    bomb[0] = 2;
    std::fs::remove_file(path).unwrap();
    let world = kit.create(folder.path());
    world.write(pos, &bomb[..=len]).unwrap();
    let used = allocation_counter::measure(|| {
        assert!(world.read(pos).unwrap_err().to_string().contains("limit of 16 MiB"))
    });
    assert!((16 << 20..18 << 20).contains(&used.bytes_max));
}

#[test]
fn a_world_of_a_later_format_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("chunkboard.json"), r#"{"format": 2}"#).unwrap();
    let error =
        AnvilWorld::check(folder.path(), &WorldSpec::new(0, Height::OVERWORLD, ())).unwrap_err();
    assert!(error.to_string().contains("format 2, from a later release"));
}

#[test]
fn a_map_shows_the_floor_under_a_roof_of_any_height() {
    use chunkboard_formats::map::Painter;
    for roof in [3, 7, 14] {
        let mut chunk = ColumnBuf::new(Height::new(0, 256).unwrap());
        chunk.fill_section(0, block("netherrack"));
        let open = Painter::default().tile(&chunk.to_column());
        chunk.fill_section(roof, block("bedrock"));
        chunk.set([1, 255, 1], block("cobblestone"));
        let roofed = Painter::default().tile_under_roof(&chunk.to_column());
        assert_eq!(bytemuck::bytes_of(&roofed), bytemuck::bytes_of(&open));
    }
}
