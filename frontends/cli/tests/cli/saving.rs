use chunkboard::{Area, ChunkPos};
use chunkboard_formats::anvil::{Access, AnvilWorld, Encoder, GameVersion, WorldSpec};
use chunkboard_voxel::{Biome, Block, ColumnBuf};
use chunkboard_worldgen::Settings;

use crate::common::*;

fn lock(shell: &Shell) -> AnvilWorld {
    let spec = WorldSpec::<Settings>::read(shell.path("w")).unwrap().unwrap();
    AnvilWorld::create(shell.path("w"), &spec, Access::Exclusive, || unreachable!()).unwrap()
}

#[test]
fn a_world_is_resumed_extended_and_never_overwritten() {
    let shell = Shell::new();
    let small = shell.run("generate --seed 5 --radius 2 --out w");
    assert_eq!(
        shell.run("digest w"),
        serde_json::json!({ "digest": small["digest"], "chunks": 25 })
    );
    let (before, again) = (shell.snapshot("w"), shell.run("generate --seed 5 --radius 2 --out w"));
    assert_eq!(
        (&again["digest"], &again["generated"], &again["tasks"]["terrain"]),
        (&small["digest"], &0.into(), &0.into())
    );
    assert!(shell.snapshot("w") == before);

    // As the game would: a player builds in one chunk, and void is generated past the edge.
    let (world, built, edge) = (lock(&shell), ChunkPos::new(1, 1), ChunkPos::new(3, 0));
    let saved = world.read(built).unwrap().unwrap();
    let (mut changed, mut void) =
        (ColumnBuf::from(saved.column()), ColumnBuf::new(saved.column().height()));
    changed.set([0, 300, 0], Block::COBBLESTONE);
    (0..24).for_each(|it| void.set_biomes(it, &[Biome::named("the_void").unwrap(); 64]));
    let mut encoder = Encoder::default();
    let record =
        [&[3], encoder.nbt(GameVersion::default(), built, &changed.to_column(), saved.light())]
            .concat();
    world.write(built, &record).unwrap();
    world
        .write(edge, encoder.encode(GameVersion::default(), edge, &void.to_column(), saved.light()))
        .unwrap();
    drop(world);

    assert_eq!(shell.run("generate --seed 5 --radius 4 --out w")["generated"], 81 - 25);
    shell.run("generate --seed 5 --radius 4 --out whole");
    let [extended, whole] = ["w", "whole"].map(|it| AnvilWorld::open(shell.path(it)).unwrap());
    let differing = Area::square((0, 0), 4)
        .positions()
        .filter(|&pos| extended.read_record(pos).unwrap() != whole.read_record(pos).unwrap());
    assert!(differing.eq([built]) && extended.read_record(built).unwrap() == Some(record));
}

#[test]
fn other_settings_a_lock_damage_and_foreign_folders_are_refused_and_leave_all_whole() {
    let shell = Shell::new();
    shell.run("generate --seed 5 --radius 1 --out w");
    std::fs::write(
        shell.path("caves.toml"),
        chunkboard_worldgen::settings::DEFAULT_PRESET
            .replace("threshold = 0.5 ", "threshold = 0.75"),
    )
    .unwrap();
    let before = shell.snapshot("w");
    shell.fails("generate --seed 6 --out w", 2, "made with seed = 5, not 6");
    shell.fails("generate --seed 5 --game-version 1.21.11 --out w", 2, "game_version");
    shell.fails(
        "generate --seed 5 --config caves.toml --out w",
        2,
        "settings.caves.threshold = 0.5, not 0.75",
    );
    shell.fails("generate --out .", 2, "did not create this folder");
    shell.fails("generate --out caves.toml", 2, "not a folder");
    let held = lock(&shell);
    shell.fails("generate --seed 5 --out w", 2, "another process has locked");
    drop(held);
    #[cfg(target_os = "linux")]
    {
        // As Java locks it.
        let file = std::fs::File::options().write(true).open(shell.path("w/session.lock")).unwrap();
        rustix::fs::fcntl_lock(&file, rustix::fs::FlockOperation::LockExclusive).unwrap();
        shell.fails("generate --seed 5 --out w", 2, "another process has locked");
    }
    assert!(shell.snapshot("w") == before);

    let region = shell.path("w/region/r.0.0.mca");
    for (damage, words) in [(0, "entry 0 of its table"), (8192 + 40, "chunk (0, 0) is damaged")] {
        let mut bytes = before[&region].clone();
        let first = (u32::from_be_bytes(bytes[..4].try_into().unwrap()) as usize >> 8) * 4096;
        bytes[if damage == 0 { 0 } else { first + 40 }] ^= 0x55;
        std::fs::write(&region, bytes).unwrap();
        let damaged = shell.snapshot("w");
        shell.fails("generate --seed 5 --out w", 1, words);
        shell.fails("digest w", 1, "r.0.0.mca");
        assert!(shell.snapshot("w") == damaged);
    }
}

/// A limit on the size of files stands in for a full disk: writes fail part of the way through.
#[cfg(target_os = "linux")]
#[test]
fn a_write_that_fails_leaves_a_world_that_resumes() {
    let shell = Shell::new();
    shell.run("generate --area 0,0,3,3 --out w");
    let script = "trap '' XFSZ; ulimit -f 600; exec \"$0\" generate --area 0,0,15,15 --out w --transport threads";
    let output = std::process::Command::new("sh")
        .current_dir(shell.0.path())
        .args(["-c", script, env!("CARGO_BIN_EXE_chunkboard")])
        .output()
        .unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(1)
            && stderr.contains("r.0.0.mca")
            && stderr.contains("the same command resumes"),
        "{stderr}"
    );
    assert!(shell.run("digest w")["chunks"].as_u64() >= Some(16));
    shell.run("generate --area 0,0,15,15 --out w");
    assert_eq!(shell.run("digest w")["digest"], shell.run("generate --area 0,0,15,15")["digest"]);
}

#[test]
fn shards_fill_one_world_side_by_side() {
    let shell = Shell::new();
    let shards = [0, 1, 2].map(|it| {
        command(shell.0.path(), &format!("generate --radius 5 --out w --shard {it}/3"))
            .spawn()
            .unwrap()
    });
    assert_eq!(
        shards.map(|it| result(it.wait_with_output().unwrap())["chunks"].clone()),
        [25 + 36, 30, 30]
    );
    assert_eq!(shell.run("digest w")["digest"], shell.run("generate --radius 5")["digest"]);
}
