//! A world that the server has not created yet.

use chunkboard_builtin::{Choices, Code, Server};
use chunkboard_formats::anvil::{GameVersion, SavedLevel};

use crate::folder::{EXAMPLE_PACK, Folder, chunk, files_in, floor, spec};

fn saved(server: &Server) -> SavedLevel {
    SavedLevel::read(server.world(), GameVersion::V26_2).unwrap().unwrap()
}

#[test]
fn properties_are_read_however_they_were_saved() {
    let plain = "level-name=Wélt\nlevel-seed=Glacier\nlevel-type=flat\n";
    let windows = format!("\u{feff}{}", plain.replace('\n', "\r\n"));
    let variants: [Vec<u8>; 5] = [
        plain.into(),
        windows.clone().into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        b"level-name = W\xe9lt\nlevel-seed = Glacier \nlevel-type = FLAT".into(),
        b"#A comment\nmotd=\\uD83D\\uDE00\nlevel-name=W\\u00E9lt\nlevel-seed=Glacier\nlevel-type=minecraft\\:flat\n".into(),
    ];
    for properties in variants {
        let folder = Folder::of_server(properties);
        let before = files_in(folder.path());
        let server = folder.find();
        assert_eq!(server.world(), folder.join("Wélt"));
        assert_eq!(server.seed(), 1_772_835_215);
        assert_eq!(floor(&server, "overworld"), "dirt");
        assert!(server.is_new() && server.warnings().is_empty());
        assert!(files_in(folder.path()) == before && !server.world().exists());
    }
}

#[test]
fn old_names_of_types_are_understood_and_slips_are_refused() {
    for (old, preset) in [("DEFAULT", "normal"), ("largeBiomes", "large_biomes")] {
        let found = Folder::of_server(format!("level-type={old}")).find().to_string();
        assert!(found.contains(&format!(" {preset}, with structures")), "{found}");
    }
    for (line, words) in [
        ("level-type=flatt", "did you mean \"minecraft:flat\""),
        ("generate-structures=ture", "expected true or false"),
        ("level-type=flat\ngenerator-settings=3;7,2*3", "expected a JSON object"),
        ("pvp=true\nlevel-seed=\\u12", "server.properties:2: level-seed"),
    ] {
        Folder::of_server(line).assert_refused(&Choices::default(), None, Code::Invalid, words);
    }
}

#[test]
fn a_later_run_finds_just_what_the_world_was_created_with() {
    let layers =
        r#"{"biome"\:"plains","features"\:true,"layers"\:[{"block"\:"clay","height"\:3}]}"#;
    for properties in [
        "generate-structures=false".into(),
        "level-type=large_biomes\nlevel-seed=5".into(),
        format!("level-type=flat\ngenerator-settings={layers}"),
    ] {
        let folder = Folder::of_server(&properties);
        let first = folder.find();
        first.prepare().unwrap();
        folder.write("server.properties", "level-seed=1");
        let later = folder.find();
        assert!(!later.is_new());
        assert_eq!(later.spawn(), first.spawn());
        for dimension in ["overworld", "the_end"] {
            assert_eq!(spec(&later, dimension), spec(&first, dimension), "{properties}");
        }
        let is_bare = spec(&later, "overworld")["features"] == "without_structures";
        assert_eq!(is_bare, properties.contains("structures"));
        assert_eq!(floor(&later, "overworld") == "clay", properties.contains("clay"));
    }
}

#[test]
fn choices_win_over_the_properties() {
    let folder = Folder::of_server("level-seed=1\nlevel-type=large_biomes");
    let mut choices = Choices::default();
    choices.preset = Some("flat".into());
    choices.no_structures = true;
    Server::find(folder.path(), &choices, Some(2)).unwrap().prepare().unwrap();
    let server = folder.find();
    assert_eq!(server.seed(), 2);
    assert_eq!(floor(&server, "overworld"), "dirt");
    assert_eq!(spec(&server, "the_end")["features"], "without_structures");
}

#[test]
fn packs_are_recorded_as_the_server_would_with_the_given_ones_on_top() {
    let folder = Folder::of_server(
        "initial-enabled-packs=vanilla, trade_rebalance\ninitial-disabled-packs=file/off",
    );
    folder.write_pack("world/datapacks/off", "tnt");
    folder.write_pack("world/datapacks/waiting", "stone");
    folder.write_pack("z", "clay");
    folder.write_pack("a", "gold_block");
    let mut choices = Choices::default();
    choices.packs = vec![folder.join("z"), folder.join("a")];
    let first = Server::find(folder.path(), &choices, None).unwrap();
    first.prepare().unwrap();

    let lists = saved(&first).packs;
    assert_eq!(lists.enabled, ["vanilla", "trade_rebalance", "file/waiting", "file/z", "file/a"]);
    assert_eq!(lists.disabled, ["file/off"]);
    assert_eq!(lists.experiments, ["minecraft:trade_rebalance"]);
    for server in [first, folder.find(), Server::find(folder.path(), &choices, None).unwrap()] {
        assert_eq!(floor(&server, "overworld"), "gold_block");
        assert_eq!(floor(&server, "the_end"), "emerald_block");
        assert!(server.warnings().is_empty(), "{:?}", server.warnings());
    }
}

#[test]
fn shards_that_create_one_world_agree_on_a_random_seed() {
    let folder = Folder::of_server("level-seed=");
    let shards: Vec<_> = (0..4).map(|_| folder.find()).collect();
    assert_ne!(shards[0].seed(), shards[1].seed());
    std::thread::scope(|scope| {
        for shard in &shards {
            scope.spawn(|| shard.prepare().unwrap());
        }
    });
    let level = saved(&shards[0]);
    assert!(shards.iter().all(|shard| shard.seed() == level.seed && shard.spawn() == level.spawn));
}

#[test]
fn a_chosen_seed_is_never_given_up_for_that_of_another_run() {
    let folder = Folder::of_server("level-seed=1");
    let late = Server::find(folder.path(), &Choices::default(), Some(2)).unwrap();
    folder.find().prepare().unwrap();
    assert_eq!(late.prepare().unwrap_err().code, Code::Refused);
    assert_eq!(saved(&late).seed, 1);
}

#[test]
fn the_spawn_is_on_the_first_dry_ground_or_else_in_the_middle_of_a_chunk() {
    for (block, [x, z]) in [("stone", [0, 0]), ("water", [8, 8]), ("stone_slab", [8, 8])] {
        let layers =
            format!(r#"{{"layers":[{{"block":"{block}","height":5}}],"structure_overrides":[]}}"#);
        let server =
            Folder::of_server(format!("level-type=flat\ngenerator-settings={layers}")).find();
        let bottom = chunk(&server, "overworld", (0, 0)).height().min_y();
        assert_eq!(server.spawn(), Some([x, bottom + 5, z]), "{block}");
    }
}

#[test]
fn a_world_needs_no_server_and_a_whole_pack_no_jar() {
    let folder = Folder::empty();
    let world = folder.join("new/isles");
    let mut choices = Choices::default();
    choices.packs = vec![EXAMPLE_PACK.into()];
    let first = Server::find(&world, &choices, Some(7)).unwrap();
    first.prepare().unwrap();

    let later = Server::find(&world, &Choices::default(), None).unwrap();
    assert_eq!(later.world(), world);
    assert_eq!(later.dimensions(), first.dimensions());
    assert_eq!(spec(&later, "overworld"), spec(&first, "overworld"));
    let [x, y, z] = later.spawn().unwrap();
    let chunk = chunk(&later, "overworld", (x >> 4, z >> 4));
    assert!(chunk.block([x & 15, y - 1, z & 15]).collides());
    assert!(!chunk.block([x & 15, y, z & 15]).has_fluid());
}

#[test]
fn a_folder_with_anything_else_is_refused() {
    let folder = Folder::empty();
    folder.write("holiday.jpg", "");
    folder.assert_refused(
        &Choices::default(),
        None,
        Code::Refused,
        "neither a server's nor a world's",
    );
    let folder = Folder::of_server("");
    folder.write("world/region/r.0.0.mca", "");
    folder.assert_refused(&Choices::default(), None, Code::Refused, "has no level.dat");
}
