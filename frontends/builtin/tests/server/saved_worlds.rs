//! A world that the server has created.

use std::fs;

use chunkboard_builtin::{Choices, Code, Server};

use crate::folder::{Folder, METADATA, files_in, floor};

const SETTINGS: &str = "data/minecraft/world_gen_settings.dat";

fn enable(folder: &Folder, names: &[&str]) {
    let list = |names: &[&str]| {
        let mut bytes = [&b"Enabled\x08"[..], &(names.len() as u32).to_be_bytes()].concat();
        for name in names {
            bytes.extend((name.len() as u16).to_be_bytes().into_iter().chain(name.bytes()));
        }
        bytes
    };
    folder.patch("world/level.dat", &list(&["vanilla"]), &list(names));
}

#[test]
fn nothing_of_it_is_changed_whichever_folder_is_named() {
    let folder = Folder::of_server("level-seed=-9").played();
    let before = files_in(folder.path());
    for named in [folder.path(), &folder.join("world")] {
        let server = Server::find(named, &Choices::default(), Some(-9)).unwrap();
        server.prepare().unwrap();
        assert_eq!(server.world(), folder.join("world"));
        let names: Vec<_> = server.dimensions().iter().map(ToString::to_string).collect();
        assert_eq!(names, ["overworld", "the_nether", "the_end"]);
    }
    assert!(files_in(folder.path()) == before);
}

#[test]
fn its_own_generator_wins_over_the_preset_and_a_packs_over_that() {
    let folder = Folder::of_server("").played();
    folder.patch(&format!("world/{SETTINGS}"), b"\x06gravel", b"\x04clay");
    assert_eq!(floor(&folder.find(), "overworld"), "clay");
    folder.write_pack("world/datapacks/new", "gold_block");
    assert_eq!(floor(&folder.find(), "overworld"), "gold_block");
}

#[test]
fn packs_keep_their_order_and_only_an_absent_one_gets_a_warning() {
    let folder = Folder::of_server("").played();
    folder.write_pack("world/datapacks/a", "clay");
    folder.write_pack("world/datapacks/b", "stone");
    folder.write("world/datapacks/bukkit/pack.mcmeta", METADATA);
    enable(&folder, &["vanilla", "file/bukkit", "paper", "some-mod", "file/b", "file/a"]);
    let server = folder.find();
    assert_eq!(floor(&server, "overworld"), "clay");
    assert!(
        matches!(server.warnings(), [only] if only.contains("some-mod")),
        "{:?}",
        server.warnings()
    );

    folder.write_pack("world/datapacks/0", "gold_block");
    assert_eq!(floor(&folder.find(), "overworld"), "gold_block");
}

#[test]
fn papers_file_for_a_dimension_counts_for_that_dimension() {
    let folder = Folder::of_server("level-seed=77").played();
    let own = |name: &str| format!("world/dimensions/minecraft/{name}/{SETTINGS}");
    let shared = folder.join("world").join(SETTINGS);
    for name in ["overworld", "the_nether", "the_end"] {
        folder.write(&own(name), fs::read(&shared).unwrap());
    }
    fs::remove_file(shared).unwrap();
    folder.patch(&own("the_end"), b"\x09end_stone", b"\x04clay");
    folder.patch(&own("the_nether"), &77_i64.to_be_bytes(), &78_i64.to_be_bytes());
    let server = folder.find();
    assert_eq!(server.seed(), 77);
    assert_eq!(floor(&server, "the_end"), "clay");
    assert!(server.recipe("the_nether").unwrap_err().message.contains("a seed of its own, 78"));
    assert_eq!(server.dimensions().len(), 2);
}

#[test]
fn choices_that_contradict_it_are_refused() {
    let folder = Folder::of_server("level-seed=1\nlevel-type=large_biomes").played();
    let mut choices = Choices::default();
    folder.assert_refused(&choices, Some(2), Code::Refused, "has the seed 1, not 2");
    choices.preset = Some("flat".into());
    folder.assert_refused(&choices, None, Code::Refused, "another overworld than the preset flat");
    choices.preset = Some("large_biomes".into());
    assert!(Server::find(folder.path(), &choices, Some(1)).is_ok());
    choices.no_structures = true;
    folder.assert_refused(&choices, None, Code::Refused, "has structures");
}

#[test]
fn one_of_another_version_or_without_its_files_is_refused() {
    let version = |number: i32| [&b"DataVersion"[..], &number.to_be_bytes()].concat();
    for (number, words) in [(4671, "open it once in 26.2"), (5023, "a later version")] {
        let folder = Folder::of_server("").played();
        folder.patch("world/level.dat", &version(4903), &version(number));
        folder.assert_refused(&Choices::default(), None, Code::Refused, words);
    }
    let folder = Folder::of_server("").played();
    fs::remove_file(folder.join("world").join(SETTINGS)).unwrap();
    folder.assert_refused(&Choices::default(), None, Code::Refused, "world_gen_settings.dat");
    fs::rename(folder.join("world/level.dat"), folder.join("world/level.dat_old")).unwrap();
    folder.assert_refused(&Choices::default(), None, Code::Refused, "copy level.dat_old");
}
