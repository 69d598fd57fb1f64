//! How packs lie on each other, and what is said of them.

use chunkboard_pack::{ErrorKind, Library, Registry, Stack};
use serde_json::{Value, json};
use tempfile::TempDir;

const FOLDERS: [&str; 4] = ["function", "structure", "tags", "worldgen"];

fn pack(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

fn open(packs: &[&[(&str, &str)]]) -> Stack {
    Stack::open(packs.iter().map(|it| pack(it)).collect::<Vec<_>>().iter(), &FOLDERS).unwrap()
}

fn metadata(mut more: Value) -> String {
    more["pack"] = json!({"description": "", "min_format": 107, "max_format": 107});
    more.to_string()
}

fn warnings(stack: &Stack) -> Vec<String> {
    Library::new(stack).close().warnings
}

/// The elements of the fluid tag `t:a`, without their namespace, and the warnings.
fn tag(packs: &[&[(&str, &str)]]) -> Result<(String, usize), String> {
    let stack = open(&[packs, &[&[("data/t/worldgen/set.json", "\"#t:a\"")]]].concat());
    let mut library = Library::new(&stack);
    let file = library.find("worldgen", "t:set").unwrap().unwrap();
    let mut fluids = Registry::new("fluid", |name| name.starts_with("minecraft:"));
    let members = fluids.set(&mut library, file.root()).map_err(|error| error.to_string())?;
    let names: String = members.iter().map(|it| it.name.as_deref().unwrap()).collect();
    Ok((names.replace("minecraft:", ""), library.close().warnings.len()))
}

#[test]
fn any_format_loads_and_another_than_ours_is_a_warning() {
    let cases = [
        (json!({"min_format": 107, "max_format": [107, 1]}), None),
        (
            json!({"pack_format": 15, "supported_formats": {"min_inclusive": 15, "max_inclusive": 999}}),
            None,
        ),
        (json!({"pack_format": 48}), Some("pack format 48;")),
        (json!({"min_format": 88, "max_format": 94.1}), Some("pack formats 88 to 94;")),
        (json!({"min_format": 121, "max_format": 121}), Some("pack format 121;")),
        (json!({"pack_format": "new"}), Some("expected a number")),
        (json!({}), Some("is missing")),
    ];
    for (mut section, words) in cases {
        section["description"] = json!("");
        let text = format!("\u{feff}{}\r\n\r\nMade by a friend.", json!({"pack": section}));
        let said = warnings(&open(&[&[("pack.mcmeta", &text)]]));
        assert_eq!(said.len(), usize::from(words.is_some()), "{said:?}");
        assert!(
            words.is_none_or(|it| said[0].contains(it) && said[0].contains("read as format 107")),
            "{said:?}"
        );
    }
}

#[test]
fn an_overlay_applies_if_its_range_holds_both_numbers_and_the_last_wins() {
    let winner = |ranges: [Value; 2]| {
        let entries = ["a", "b"].into_iter().zip(ranges).map(|(folder, mut entry)| {
            entry["directory"] = json!(folder);
            entry
        });
        let text = metadata(json!({"overlays": {"entries": entries.collect::<Value>()}}));
        let files = [
            ("data/t/worldgen/n.json", "0"),
            ("a/data/t/worldgen/n.json", "1"),
            ("b/data/t/worldgen/n.json", "2"),
        ];
        let stack = open(&[&[&files[..], &[("pack.mcmeta", &text)]].concat()]);
        let number =
            Library::new(&stack).find("worldgen", "t:n").unwrap().unwrap().root().int().unwrap();
        (number, warnings(&stack).len())
    };
    let range = |least: Value, most: Value| json!({"min_format": least, "max_format": most});
    let ours = || range(json!(107), json!(107));
    assert_eq!(winner([ours(), ours()]), (2, 0));
    assert_eq!(winner([ours(), range(json!(90), json!([107, 0]))]), (1, 0));
    assert_eq!(winner([json!({}), range(json!([107, 2]), json!(200))]), (0, 0));
    assert_eq!(winner([json!({"formats": [48, 999]}), json!({"formats": 48})]), (1, 1));
}

#[test]
fn a_filter_hides_files_of_the_packs_below_it() {
    let lower = [
        ("data/t/worldgen/noise/a.json", "1"),
        ("data/t/worldgen/noise/b.json", "1"),
        ("data/u/worldgen/noise/a.json", "1"),
    ];
    let shown = |block: Value| {
        let text = metadata(json!({"filter": {"block": block}}));
        let stack =
            open(&[&lower, &[("pack.mcmeta", &text), ("data/t/worldgen/noise/own.json", "1")]]);
        (stack.names("worldgen/noise").collect::<Vec<_>>().join(" "), warnings(&stack).len())
    };
    assert_eq!(
        shown(json!([{"namespace": "t", "path": "e/a\\.json"}])),
        ("t:b t:own u:a".into(), 0)
    );
    assert_eq!(shown(json!([{"namespace": "t"}])), ("t:own u:a".into(), 0));
    // The game does not pair an entry's two patterns.
    assert_eq!(
        shown(json!([{"namespace": "u", "path": "^$"}, {"namespace": "^$", "path": "/a"}])),
        ("t:a t:b t:own".into(), 0)
    );
    assert_eq!(shown(json!([{"path": "("}])), ("t:a t:b t:own u:a".into(), 1));
}

#[test]
fn tags_of_any_kind_add_up_as_in_the_game() {
    const A: &str = "data/t/tags/fluid/a.json";
    const B: &str = "data/t/tags/fluid/b.json";
    let lower: &[_] =
        &[(A, r##"{"values": ["z", "#t:b", "x"]}"##), (B, r#"{"values": ["x", "y", "z"]}"#)];
    let over = |files: &[(&str, &str)]| tag(&[lower, files]);
    assert_eq!(over(&[(A, r#"{"values": ["w", "x"]}"#)]), Ok(("zxyw".into(), 0)));
    assert_eq!(over(&[(B, r#"{"values": ["w"], "replace": true}"#)]), Ok(("zwx".into(), 0)));
    for unreadable in ["{", r#"{"replace": true}"#, r#"{"values": [1]}"#] {
        assert_eq!(over(&[(A, unreadable)]), Ok(("zxy".into(), 1)));
        assert!(tag(&[&[(A, unreadable)]]).unwrap_err().contains("a.json: "));
    }
    assert_eq!(
        over(&[(B, r#"{"values": [{"id": "mod:oil", "required": false}]}"#)]),
        Ok(("zxy".into(), 0))
    );
    assert_eq!(over(&[(B, r#"{"values": ["mod:oil"]}"#)]), Ok(("zxy".into(), 1)));
    assert_eq!(
        over(&[(B, r##"{"values": [{"id": "#t:a", "required": false}]}"##)]),
        Ok(("zxy".into(), 0))
    );
    assert!(over(&[(B, r##"{"values": ["#t:a"]}"##)]).unwrap_err().contains("cycle"));
    assert!(
        over(&[(B, r##"{"values": ["#t:c"]}"##)]).unwrap_err().contains("no pack has the tag #t:c")
    );

    let overlaid = metadata(
        json!({"overlays": {"entries": [{"directory": "o", "min_format": 107, "max_format": 107}]}}),
    );
    let both = [
        ("pack.mcmeta", &*overlaid),
        (A, r#"{"values": ["v"]}"#),
        ("o/data/t/tags/fluid/a.json", r#"{"values": ["w"]}"#),
    ];
    assert_eq!(over(&both), Ok(("zxyw".into(), 0)));
    let filtered = metadata(json!({"filter": {"block": [{"path": "fluid/a"}]}}));
    assert_eq!(
        over(&[("pack.mcmeta", &filtered), (A, r#"{"values": ["w"]}"#)]),
        Ok(("w".into(), 0))
    );
    assert!(over(&[("pack.mcmeta", &filtered)]).unwrap_err().contains("no pack has"));
}

#[test]
fn what_only_a_mod_reads_is_named() {
    let is_named = |path: &str| {
        let said = warnings(&open(&[&[(path, "{}"), ("data/t/recipe/r.json", "{}")]]));
        said.iter().any(|it| it.contains(path))
    };
    let for_mods = [
        "data/t/lithostitched/worldgen_modifier/raise.json",
        "data/t/neoforge/biome_modifier/carve.json",
        "data/t/forge/structure_modifier/a/b.json",
        "data/t/biolith/biome_placement.json",
        "data/t/worldgen/material_rule/ground.json",
        "data/t/worldgen/noise/Capital.json",
        "fabric.mod.json",
    ];
    let others = [
        "data/t/worldgen/placed_feature/a.json",
        "data/t/item_modifier/a.json",
        "data/t/tags/worldgen/biome/a.json",
        "data/t/advancement/biomes/a.json",
        "data/t/neoforge/data_maps/item/a.json",
    ];
    assert_eq!((for_mods.map(is_named), others.map(is_named)), ([true; 7], [false; 5]));

    let stack = open(&[&[
        ("pack.mcmeta", &metadata(json!({"neoforge:overlays": {}}))),
        ("data/t/worldgen/n.json", r#"{"fabric:load_conditions": []}"#),
    ]]);
    let mut library = Library::new(&stack);
    library.find("worldgen", "t:n").unwrap();
    let said = library.close().warnings;
    assert!(
        said[0].contains("pack.mcmeta: neoforge:overlays")
            && said[1].contains("n.json: fabric:load_conditions")
    );
}

#[test]
fn binary_and_text_files_are_read_and_count_as_used() {
    let used = |hut: &str| {
        let stack = open(&[
            &[("data/t/structure/hut.nbt", "lower"), ("data/t/structure/unused.nbt", hut)],
            &[("data/t/structure/hut.nbt", hut), ("data/t/function/a.mcfunction", "\u{feff}say é")],
        ]);
        let mut library = Library::new(&stack);
        assert_eq!(library.bytes("structure", "t:hut", "nbt"), Some(hut.as_bytes()));
        assert_eq!(library.text("function", "t:a", "mcfunction").unwrap(), "say é");
        library.close()
    };
    let sent: Stack =
        serde_json::from_str(&serde_json::to_string(&used("\0\x01").stack).unwrap()).unwrap();
    let read = |name| Library::new(&sent).bytes("structure", name, "nbt");
    assert_eq!([read("t:hut"), read("t:unused")], [Some(&[0, 1][..]), None]);
    assert_ne!(used("\0\x01").hash, used("\0\x02").hash);
}

#[test]
fn json_is_read_as_the_game_reads_it() {
    let int = |text: &str| {
        let stack = open(&[&[("data/t/worldgen/n.json", text)]]);
        let file =
            Library::new(&stack).find("worldgen", "t:n").map_err(|error| error.kind())?.unwrap();
        file.root().get("n").and_then(|it| it.int()).map_err(|error| error.kind())
    };
    let nested = |levels: usize| {
        format!(r#"{{"n": 1, "a": {}{}}}"#, "[".repeat(levels - 1), "]".repeat(levels - 1))
    };
    assert_eq!(int(r#"{"n": 1, "m": 5, "n": -3.7}"#), Ok(-3));
    assert_eq!([int(r#"{"n": 4294967298}"#), int(r#"{"n": 1e2}"#)], [Ok(2), Ok(100)]);
    assert_eq!([int(&nested(255)), int(&nested(256))], [Ok(1), Err(ErrorKind::Invalid)]);
    for refused in
        [r#"{"n": null}"#, r#"{"n": "1"}"#, r#"{"n": 1,}"#, r#"{"n": 1} x"#, "{\"n\": 1 // one\n}"]
    {
        assert_eq!(int(refused), Err(ErrorKind::Invalid), "{refused}");
    }
    assert_eq!(
        int(&format!(r#"{{"n": 1, "a": [{}0]}}"#, "0,".repeat(1_500_000))),
        Err(ErrorKind::Unsupported)
    );
}

#[test]
fn a_world_is_no_pack_and_the_games_own_is_told_from_others() {
    let world = pack(&[("level.dat", ""), ("data/minecraft/weather.dat", "")]);
    assert!(Stack::open([world.path()], &FOLDERS).unwrap_err().to_string().contains("datapacks"));
    let preset = ("data/minecraft/worldgen/world_preset/debug_all_block_states.json", "{}");
    let stack = open(&[&[preset, ("data/minecraft/damage_type/fall.json", "{}")], &[preset]]);
    assert_eq!(Vec::from_iter(stack.sources().iter().map(|it| it.is_game)), [true, false]);
}
