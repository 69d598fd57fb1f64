//! Worlds that the game has had, and runs that must write nothing.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use fastnbt::{Value, nbt};

use super::pregenerate;
use crate::chunks::{self, At, Chunks, Rung, square};
use crate::common::*;
use crate::files;

/// The `DataVersion`s of 26.2, 1.21.1 and 1.16.5.
const CURRENT: i32 = 4903;
const OLDER: i32 = 3955;
const ANCIENT: i32 = 2586;

fn every_file(shell: &Shell) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = walkdir::WalkDir::new(shell.0.path()).into_iter().map(Result::unwrap);
    entries.map(|entry| (entry.path().into(), fs::read(entry.path()).ok())).collect()
}

/// The game drops the tags that it does not know.
fn as_the_game_saves(mut tags: Value) -> Value {
    let Value::Compound(entries) = &mut tags else { panic!("a chunk is a compound") };
    entries.remove("chunkboard").unwrap();
    entries.insert("LastUpdate".into(), Value::Long(1200));
    tags
}

/// Makes `w`, in which the game has saved all that lies around one finished chunk.
fn played(shell: &Shell, change: impl Fn(At, &mut Value)) -> Chunks {
    pregenerate(shell, "w", "--radius 0 --finish");
    let ours = Chunks::of(shell, "w");
    for &at in ours.0.keys() {
        let mut tags = as_the_game_saves(ours.tags(at));
        change(at, &mut tags);
        chunks::put(shell, "w", at, &tags);
    }
    Chunks::of(shell, "w")
}

fn distance(at: At, others: impl IntoIterator<Item = At>) -> i32 {
    let to = |other: At| (other[0] - at[0]).abs().max((other[1] - at[1]).abs());
    others.into_iter().map(to).min().unwrap()
}

/// Runs over an area, and checks that the new chunks come as near as they may to those that are `avoided`.
fn stops_short_of(shell: &Shell, radius: i32, avoided: &[At], gap: i32) -> Chunks {
    let before = Chunks::of(shell, "w");
    pregenerate(shell, "w", &format!("--radius {radius}"));
    let after = Chunks::of(shell, "w");
    assert_eq!(before.changed_in(&after), [[0; 2]; 0]);
    for at in square([0, 0], radius).filter(|at| !before.0.contains_key(at)) {
        let rungs = [Rung::Uncarved, Rung::Carved, Rung::Decorated, Rung::Lit];
        let step = (distance(at, avoided.iter().copied()) - gap).clamp(0, 3);
        // Where no chunk is finished nearby, there is no call for a frontier.
        let is_needed =
            step == 3 || square(at, 3 - step).any(|other| after.rung(other) == Rung::Lit);
        let expected = rungs[step as usize];
        assert!(after.rung(at) == expected || !is_needed && after.rung(at) < expected, "{at:?}");
    }
    assert!(after.on(Rung::Lit).len() > 20);
    after
}

#[test]
fn what_the_game_has_carved_never_changes_and_gets_a_frontier_that_it_can_close() {
    let shell = with_features();
    let games: Vec<_> = played(&shell, |_, _| {}).0.into_keys().collect();
    let once = stops_short_of(&shell, 10, &games, 0);
    once.assert_no_seam();
    assert_eq!(pregenerate(&shell, "w", "--radius 10")["chunks"], 0);
    Chunks::of(&shell, "w").assert_equal(&once);

    // Once the game has saved one of ours, it may have gone on from any.
    let outermost = *once.on(Rung::Carved).last().unwrap();
    chunks::put(&shell, "w", outermost, &as_the_game_saves(once.tags(outermost)));
    let before = Chunks::of(&shell, "w");
    assert!(pregenerate(&shell, "w", "--area 8,0,24,1")["chunks"].as_u64() > Some(0));
    let after = Chunks::of(&shell, "w");
    assert_eq!(before.changed_in(&after), [[0; 2]; 0]);
    after.assert_no_seam();
}

#[test]
fn the_game_gets_room_to_blend_the_chunks_of_older_versions() {
    let shell = with_features();
    pregenerate(&shell, "w", "--radius 0 --finish");
    let finished = as_the_game_saves(Chunks::of(&shell, "w").tags([0, 0]));
    fs::remove_dir_all(chunks::regions(&shell, "w")).unwrap();
    fs::create_dir(chunks::regions(&shell, "w")).unwrap();
    let (mut older, mut blended) = (finished.clone(), finished);
    files::set(&mut older, "DataVersion", Value::Int(OLDER));
    files::set(&mut blended, "blending_data", nbt!({ "min_section": 0, "max_section": 2 }));
    let ancient = nbt!({ "DataVersion": ANCIENT, "Level": { "Status": "full" } });
    let places = [[-9, -9], [9, -9], [-9, 9]];
    for (at, tags) in places.into_iter().zip([older, blended, ancient]) {
        chunks::put(&shell, "w", at, &tags);
    }
    stops_short_of(&shell, 9, &places, 8);
}

#[test]
fn a_begun_chunk_keeps_its_starts_as_it_joins_the_frontier_and_as_it_is_finished() {
    let shell = with_features();
    pregenerate(&shell, "w", "--radius 0");
    let at = [20, 3];
    let starts =
        nbt!({ "other:tower": { "id": "other:tower", "Children": [{ "id": "other:room" }] } });
    let begun = |status: &str, starts: &Value| nbt!({ "DataVersion": CURRENT, "Status": status, "structures": { "starts": starts, "References": {} } });
    chunks::put(&shell, "w", at, &begun("minecraft:structure_starts", &starts));
    chunks::put(&shell, "w", [19, 3], &begun("minecraft:biomes", &nbt!({})));
    for (area, rung) in [("19,3,19,3", Rung::Decorated), ("19,3,20,3", Rung::Lit)] {
        assert_eq!(pregenerate(&shell, "w", &format!("--area {area}"))["chunks"], 1);
        let chunks = Chunks::of(&shell, "w");
        assert_eq!((chunks.rung(at), chunks.rung([19, 3])), (rung, Rung::Lit));
        assert_eq!(chunks.json(at)["structures"]["starts"], files::json(&starts));
    }
}

#[test]
fn a_damaged_region_is_left_as_it_is_and_the_rest_is_made_around_it() {
    let shell = with_features();
    pregenerate(&shell, "w", "--radius 0 --center 16,16");
    let path = chunks::regions(&shell, "w").join("r.0.0.mca");
    let whole = fs::read(&path).unwrap();
    let (mut past_the_end, mut garbled) = (whole.clone(), whole.clone());
    past_the_end[4 * (16 * 32 + 16)] = 0x55;
    garbled[8192 + 40] ^= 0x55;
    for damaged in [past_the_end, garbled, whole[..5000].to_vec()] {
        fs::remove_dir_all(path.parent().unwrap()).unwrap();
        fs::create_dir(path.parent().unwrap()).unwrap();
        fs::write(&path, &damaged).unwrap();
        shell.fails(&format!("pregenerate w {GROVE} --area -4,2,2,3"), 0, "r.0.0.mca");
        assert!(fs::read(&path).unwrap() == damaged);
        fs::remove_file(&path).unwrap();
        let rest = Chunks::of(&shell, "w");
        assert_eq!(rest.on(Rung::Lit), [[-4, 2], [-4, 3], [-3, 2], [-3, 3]]);
        rest.assert_no_seam();
    }
}

#[test]
fn a_refusal_names_its_cause_and_like_a_dry_run_writes_nothing() {
    let shell = with_features();
    played(&shell, |_, _| {});
    let before = every_file(&shell);
    let run = |world: &str, flags: &str| format!("pregenerate {world} {GROVE} --radius 9 {flags}");
    assert_eq!(shell.run(&run("new", "--dry-run --map m.png --border"))["planned"], 361);
    let planned = shell.run(&run("w", "--dry-run --dimension all --map m.png --border"));
    assert!(planned["chunks"] == 0 && planned["kept"].as_u64() > Some(24), "{planned}");
    for world in ["new", "w"] {
        shell.fails(&run(world, "--memory 1MiB"), 2, "budget");
    }
    shell.fails(&run("w", "--center 400,0 --border"), 2, "would leave out the spawn");
    shell.fails(&run("w", "").replace("--seed 7", "--seed 8"), 2, "has the seed 7");
    #[cfg(target_os = "linux")]
    {
        // As Java locks it.
        let file = fs::File::options().write(true).open(shell.path("w/session.lock")).unwrap();
        rustix::fs::fcntl_lock(&file, rustix::fs::FlockOperation::LockExclusive).unwrap();
        for flags in ["", "--shard 0/2"] {
            shell.fails(&run("w", flags), 2, "another process has locked");
        }
    }
    assert!(every_file(&shell) == before);

    let terrain = shell.path("w/datapacks/grove/data/minecraft/dimension/overworld.json");
    let lower = fs::read_to_string(&terrain).unwrap().replace("\"height\": 8", "\"height\": 3");
    fs::write(terrain, lower).unwrap();
    let changed = every_file(&shell);
    assert!(changed != before);
    shell.fails("pregenerate w --radius 9", 2, "new chunks would not fit it");
    assert!(every_file(&shell) == changed);
}

#[test]
fn a_new_world_is_hardcore_if_its_server_is() {
    let shell = with_features();
    for (server, flag) in [("hard", 1), ("easy", 0)] {
        fs::create_dir(shell.path(server)).unwrap();
        let properties = format!("hardcore={}\r\n", flag == 1);
        fs::write(shell.path(&format!("{server}/server.properties")), properties).unwrap();
        shell.run(&format!("pregenerate {server} {GROVE} --radius 0 --shard 99/100"));
        let file = fs::File::open(shell.path(&format!("{server}/world/level.dat"))).unwrap();
        let level: fastnbt::Value =
            fastnbt::from_reader(flate2::read::GzDecoder::new(file)).unwrap();
        let found =
            ["Data", "difficulty_settings", "hardcore"].iter().fold(&level, |value, key| {
                let fastnbt::Value::Compound(entries) = value else {
                    panic!("{key} is in no compound")
                };
                &entries[*key]
            });
        assert_eq!(found.as_i64(), Some(flag));
    }
}
