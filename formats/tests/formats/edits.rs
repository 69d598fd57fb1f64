//! The built-in world with an Anvil store, edited.

use std::collections::HashMap;
use std::time::Duration;

use chunkboard::*;
use chunkboard_formats::anvil::{AnvilStore, AnvilWorld, GameVersion};
use chunkboard_formats::java;
use chunkboard_voxel::{BlockEntity, ColumnBuf, Lighter};
use chunkboard_worldgen::BlockEdits;

use crate::common::*;

fn set(kit: &Kit, world: &World, blocks: &[([i32; 3], &str)]) {
    let mut edits = BlockEdits::new();
    blocks.iter().for_each(|&(at, name)| _ = edits.set_block(at, block(name)));
    world.edit(edits.into_edits(kit.stages.merge)).unwrap();
}

#[test]
fn a_fully_saved_area_runs_no_generation_task() {
    let (first, folder, area) =
        (Kit::new(GameVersion::default()), tempfile::tempdir().unwrap(), Area::square((0, 0), 4));
    let (saved, kit) = (first.save(folder.path(), area), Kit::new(GameVersion::default()));
    let fresh = first.pool.world(SEED);
    for packet in kit.open(saved).stream(kit.java[0], area, Band::Soon).unwrap().map(Result::unwrap)
    {
        assert!(*packet == *fresh.get(first.java[0], packet.pos()).unwrap());
    }
    assert_eq!((kit.tasks(), kit.pool.stats().loads), (vec![0, 0, 0, 0, 0, 81, 0, 0], 162));
}

#[test]
fn only_the_chunks_within_reach_are_relit_once_for_a_burst() {
    let kit = Kit::new(GameVersion::default());
    let world = kit.pool.world(SEED);
    let _viewer = world.viewer((0, 0), [View::new(kit.java[0], 2)]).unwrap();
    let redone = |count| {
        let mut positions = Vec::new();
        while positions.len() < count && kit.pool.wait(Duration::from_secs(60)) {
            kit.pool.drain(DrainBudget::UNLIMITED, |event| {
                positions.extend(if let Event::Ready(it) = event {
                    Some((it.pos().x, it.pos().z))
                } else {
                    None
                })
            });
        }
        positions.sort_unstable();
        positions
    };
    assert_eq!(redone(25).len(), 25);
    set(&kit, &world, &(100..140).map(|y| ([0, y, 15], "glowstone")).collect::<Vec<_>>());
    assert_eq!(redone(4), [(-1, 0), (-1, 1), (0, 0), (0, 1)]);
    assert_eq!(kit.tasks()[..6], [121, 81, 49, 29, 0, 29]);
}

#[test]
fn after_any_edits_light_payloads_and_the_saved_world_equal_those_made_from_scratch() {
    let (kit, folder, area) =
        (Kit::new(GameVersion::default()), tempfile::tempdir().unwrap(), Area::square((0, 0), 2));
    let (world, pristine) =
        (kit.open(kit.save(folder.path(), Area::between((-2, -2), (0, 2)))), kit.pool.world(SEED));
    let mut model: HashMap<_, _> = Area::square((0, 0), 3)
        .positions()
        .map(|pos| (pos, ColumnBuf::from(&*pristine.get(kit.stages.merge, pos).unwrap())))
        .collect();
    let (_viewer, mut sent, mut rng) = (
        world.viewer((0, 0), [View::new(kit.java[0], 2)]).unwrap(),
        HashMap::new(),
        fastrand::Rng::with_seed(3),
    );
    for round in 0..12 {
        for _ in 0..rng.u32(1..6) {
            let mut edits = BlockEdits::new();
            for _ in 0..rng.u32(1..4) {
                let [x, z] = [(); 2].map(|()| {
                    16 * rng.i32(-1..=1) + [0, 1, 2, 13, 14, 15, rng.i32(0..16)][rng.usize(..7)]
                });
                let chunk = model.get_mut(&ChunkPos::of_block(x, z)).unwrap();
                let at = [x, chunk.top(x, z).unwrap() + rng.i32(-2..4), z];
                let new = block(
                    ["air", "stone", "glowstone", "torch", "water", "barrel"][rng.usize(..6)],
                );
                edits.set_block(at, new);
                if chunk.block(at) != new {
                    chunk.remove_entities(at);
                }
                chunk.set(at, new);
                if new.name() == "barrel" {
                    let entity =
                        BlockEntity { at, id: "minecraft:barrel", data: BlockEntity::NO_DATA };
                    edits.set_entity(entity);
                    chunk.remove_entities(at);
                    assert!(chunk.add_entity(entity));
                }
            }
            world.edit(edits.into_edits(kit.stages.merge)).unwrap();
            std::thread::sleep(Duration::from_micros(rng.u64(..2500)));
        }
        if round % 3 == 2 {
            world.save().unwrap();
        }
        let columns: HashMap<_, _> =
            model.iter_mut().map(|(pos, chunk)| (*pos, chunk.to_column())).collect();
        for pos in area.positions() {
            let around = std::array::from_fn(|at| {
                Some(&*columns[&pos.offset((at as i32 % 3 - 1, at as i32 / 3 - 1))])
            });
            let light = Lighter::default().light(&around, true).to_boxed();
            let packet = java::Encoder::default()
                .encode(pos, &columns[&pos], &light, java::Framing::Plain)
                .to_vec();
            assert!(*world.get(kit.stages.light, pos).unwrap() == *light, "round {round}, {pos}");
            assert!(*world.get(kit.java[0], pos).unwrap() == packet, "round {round}, {pos}");
            while sent.get(&pos) != Some(&packet) {
                assert!(kit.pool.wait(Duration::from_secs(60)), "the viewer never got {pos}");
                kit.pool.drain(DrainBudget::UNLIMITED, |event| {
                    sent.extend(if let Event::Ready(it) = event {
                        Some((it.pos(), it.bytes().unwrap().to_vec()))
                    } else {
                        None
                    })
                });
            }
            if round % 3 == 2
                && let Some(saved) = AnvilWorld::open(folder.path()).unwrap().read(pos).unwrap()
            {
                assert!(
                    saved.column() == &*columns[&pos] && saved.light() == &*light,
                    "round {round}, {pos} on disk"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs npm ci"]
fn saving_a_chunk_that_the_game_has_had_keeps_the_games_tags_and_its_other_chunks() {
    let game = game_world("1.21.1");
    let (kit, folder) = (Kit::new(GameVersion::default()), tempfile::tempdir().unwrap());
    let ours = kit.create(folder.path());
    std::fs::copy(game.path().join("region/r.0.0.mca"), folder.path().join("region/r.0.0.mca"))
        .unwrap();
    let world = kit.open(ours);
    set(&kit, &world, &[([16, 200, 16], "gold_block")]);
    // An unfinished chunk of the game's rim is generated.
    assert_eq!(
        *world.get(kit.stages.merge, (6, 6)).unwrap(),
        *kit.pool.world(SEED).get(kit.stages.merge, (6, 6)).unwrap()
    );
    world.save().unwrap();

    let tags = |folder: &std::path::Path| {
        fastnbt::from_bytes::<HashMap<String, fastnbt::Value>>(&fastanvil_nbt(
            folder,
            ChunkPos::new(1, 1),
        ))
        .unwrap()
    };
    let (old, new) = (tags(game.path()), tags(folder.path()));
    assert!(
        ["LastUpdate", "InhabitedTime", "structures", "block_ticks", "PostProcessing"]
            .iter()
            .all(|it| old[*it] == new[*it])
    );
    let [old, new] = [game.path(), folder.path()].map(|it| AnvilWorld::open(it).unwrap());
    let changed = Area::between((0, 0), (31, 31))
        .positions()
        .filter(|&pos| old.read_record(pos).unwrap() != new.read_record(pos).unwrap());
    assert!(changed.eq(Area::between((0, 0), (1, 1)).positions()));
    let [old, new] = [old, new].map(|it| it.read(ChunkPos::new(1, 1)).unwrap().unwrap());
    assert!(
        places().filter(|&at| old.column().block(at) != new.column().block(at)).eq([[0, 200, 0]])
    );
}

#[test]
fn one_decoding_serves_a_chunks_blocks_and_light_and_never_an_older_record() {
    let (kit, folder) = (Kit::new(GameVersion::default()), tempfile::tempdir().unwrap());
    drop(kit.save(folder.path(), Area::square((0, 0), 1)));
    let (merge, light, pos) = (kit.stages.merge, kit.stages.light, ChunkPos::new(0, 0));
    let store = AnvilStore::new(kit.create(folder.path()), merge, light).saving(kit.anvil);
    let load = |stage: StageId| {
        store.load(stage, pos).unwrap().unwrap().payload().bytes().unwrap().to_vec()
    };
    let first = [load(merge.id()), load(light.id())];
    assert!([load(light.id()), load(merge.id())].iter().eq(first.iter().rev()));
    assert_eq!(store.decodings(), 2);

    load(light.id());
    let world = kit.pool.world(SEED);
    set(&kit, &world, &[([3, 250, 3], "stone")]);
    let record: AnyChunk = world.get(kit.anvil, pos).unwrap().into();
    store
        .save(&[Unsaved::new(kit.anvil.id(), pos, exec::Payload::Bytes(record.bytes().unwrap()))])
        .unwrap();
    assert!(load(merge.id()) != first[0]);
}

#[test]
#[ignore = "needs npm ci"]
fn the_games_unfinished_chunks_are_generated_whole_and_its_finished_ones_are_left_alone() {
    let folder = game_world("1.21.1");
    let (kit, files) = (Kit::new(GameVersion::default()), AnvilWorld::open(folder.path()).unwrap());
    let (world, fresh) = (kit.open(AnvilWorld::open(folder.path()).unwrap()), kit.pool.world(SEED));
    let mut counts = [0, 0];
    for pos in Area::between((0, 0), (31, 31)).positions().filter(|&it| files.lists(it).unwrap()) {
        let (ours, theirs) = (world.get(kit.stages.merge, pos).unwrap(), files.read(pos).unwrap());
        counts[usize::from(theirs.is_some())] += 1;
        match theirs {
            Some(theirs) => assert!(*ours == *theirs.column()),
            None => assert!(*ours == *fresh.get(kit.stages.merge, pos).unwrap()),
        }
    }
    assert_eq!(counts, [209, 16]);
}
