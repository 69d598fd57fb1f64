//! Blocks that work in the game, and structure files of other versions.

use chunkboard_voxel::Block;
use chunkboard_worldgen::{Generator, Settings, Template};
use fastnbt::nbt;
use serde_json::json;

use crate::common::*;

fn entities(land: &mut Land) -> Vec<(String, serde_json::Value)> {
    let parse = |data: &[u8]| fastnbt::from_bytes(&[&[10, 0, 0], data].concat()).unwrap();
    land.chunk((0, 0)).block_entities().map(|it| (it.id[10..].into(), parse(it.data))).collect()
}

fn placing(file: fastnbt::Value) -> Land {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("t.nbt"), fastnbt::to_bytes(&file).unwrap()).unwrap();
    let path = folder.path().join("t.nbt");
    Land::flat(&format!(
        "templates.t = [{{ file = {path:?} }}]\nplacements = [{{ template = \"t\", position = [0, 9, 0] }}]"
    ))
}

#[test]
fn named_blocks_get_their_entities_and_leaves_stay_unless_the_world_began_without() {
    let parts = r#"[{ set = { at = [0, 0, 0], block = "oak_leaves" } }, { fill = { from = [1, 0, 0], to = [2, 0, 0], block = "red_bed" } },
        { sign = { at = [3, 0, 0], block = "oak_hanging_sign", text = "" } }]"#;
    let mut land = Land::flat(&format!(
        "templates.t = {parts}\nplacements = [{{ template = \"t\", position = [0, 9, 0] }}]"
    ));
    assert_eq!(land.block([0, 9, 0]), block("oak_leaves[persistent=true]"));
    assert!(entities(&mut land).iter().map(|it| &it.0).eq(["hanging_sign", "bed", "bed"]));

    let mut settings = land.generator.settings().clone();
    let mut record = serde_json::to_value(&settings).unwrap();
    record["templates"]["t"].as_object_mut().unwrap().remove("for_game").unwrap();
    settings.follow(&serde_json::from_value(record).unwrap());
    assert_eq!(
        Land::new(Generator::new(settings).unwrap(), 7).block([0, 9, 0]),
        block("oak_leaves")
    );
}

#[test]
fn an_old_structure_file_is_converted() {
    let mut land = placing(nbt!({
        "DataVersion": 1631,
        "palette": [{"Name": "minecraft:sign"}, {"Name": "minecraft:chest"}, {"Name": "minecraft:stone_slab"},
            {"Name": "minecraft:cobblestone_wall", "Properties": {"east": "true"}}, {"Name": "minecraft:jigsaw", "Properties": {"facing": "up"}}],
        "blocks": [
            {"pos": [0, 0, 0], "state": 0, "nbt": {"id": "minecraft:sign", "Text1": "{\"text\":\"Ferry\"}", "Color": "red"}},
            {"pos": [1, 0, 0], "state": 1, "nbt": {"id": "minecraft:chest", "Items": [{"id": "minecraft:rose_red", "Count": 12i8}]}},
            {"pos": [2, 0, 0], "state": 2}, {"pos": [3, 0, 0], "state": 3},
            {"pos": [4, 0, 0], "state": 4, "nbt": {"id": "minecraft:jigsaw", "final_state": "minecraft:oak_log[axis=x]]"}},
            {"pos": [5, -10, 0], "state": 4, "nbt": {"id": "minecraft:jigsaw", "final_state": "minecraft:structure_void"}},
        ],
    }));
    let names =
        ["oak_sign", "chest", "smooth_stone_slab", "cobblestone_wall[east=low]", "oak_log[axis=x]"];
    assert_eq!([0, 1, 2, 3, 4].map(|x| land.block([x, 9, 0])), names.map(block));
    assert_eq!(land.block([5, -1, 0]), Block::GRASS_BLOCK);
    let sign = json!({"front_text": {"messages": ["{\"text\":\"Ferry\"}", "\"\"", "\"\"", "\"\""], "color": "red"}});
    assert_eq!(
        entities(&mut land),
        [
            ("sign".into(), sign),
            ("chest".into(), json!({"Items": [{"id": "minecraft:red_dye", "count": 12}]}))
        ]
    );
}

#[test]
fn a_new_structure_file_has_its_own_spelling_and_defaults() {
    let mut land = placing(nbt!({
        "DataVersion": 5023,
        "palette": [{"": "minecraft:oak_sign"}, {"id": "minecraft:note_block", "properties": {"instrument": "trumpet", "note": "3"}}],
        "blocks": [{"pos": [0, 0, 0], "state": 0, "nbt": {"id": "minecraft:sign", "front_text": {"messages": ["\"a\""]}}}, {"pos": [1, 0, 0], "state": 1}],
    }));
    assert_eq!(
        [0, 1].map(|x| land.block([x, 9, 0])),
        ["oak_sign[rotation=8]", "note_block[note=3,instrument=trumpet]"].map(block)
    );
    assert_eq!(entities(&mut land)[0].1, json!({"front_text": {"messages": [r#""\"a\"""#]}}));
    let check = |release: &str| land.generator.check_for(release.parse().unwrap());
    assert!(check("26.1").is_ok() && check("1.21.11").unwrap_err().to_string().contains("trumpet"));
}

/// `GAME_PACK` is the folder of the game's own data pack, which is not ours to ship.
#[test]
#[ignore = "needs the game's pack in GAME_PACK"]
fn every_structure_file_of_the_game_loads() {
    let pack = std::env::var_os("GAME_PACK").expect("GAME_PACK is not set");
    let (mut paths, mut count) = (vec![std::path::PathBuf::from(pack)], 0);
    while let Some(path) = paths.pop() {
        paths.extend(path.read_dir().into_iter().flatten().map(|it| it.unwrap().path()));
        if path.extension().is_some_and(|it| it == "nbt") {
            count += usize::from(
                Template::from_file(path).map(drop).map_err(|it| eprintln!("{it}")).is_ok(),
            );
        }
    }
    assert_eq!(count, 1212);
}

#[test]
fn leaves_that_decay_know_their_distance_from_a_log() {
    let mut land =
        Land::flat("trees = { density = 1, species = [\"oak\", \"spruce\"], leaves_decay = true }");
    let leaves = [land.named(2, "oak_leaves"), land.named(2, "spruce_leaves")].concat();
    assert!(leaves.len() > 500);
    for [x, y, z] in leaves {
        let distance = |it: Block| {
            it.property("distance")
                .map_or(if it.name().ends_with("_log") { 0 } else { 9 }, |it| it.parse().unwrap())
        };
        let around = [[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]]
            .map(|[dx, dy, dz]| distance(land.block([x + dx, y + dy, z + dz])));
        let own = land.block([x, y, z]);
        assert!(
            own.property("persistent") == Some("false")
                && distance(own) < 7
                && around.iter().any(|&it| it < distance(own)),
            "{own} at {x} {y} {z}"
        );
    }
}

#[test]
fn copies_of_a_template_count_towards_a_limit_and_a_wide_one_costs_only_its_blocks() {
    let copies: String =
        (0..300).map(|it| format!("u{it} = [{{ add = {{ template = \"t\" }} }}]\n")).collect();
    let big = format!(
        "[templates]\nt = [{{ fill = {{ from = [0, 0, 0], to = [39, 39, 39], block = \"stone\" }} }}]\n{copies}"
    );
    assert!(
        Settings::from_toml(&big).unwrap_err().to_string().contains("16,777,216 blocks in all")
    );

    let line = r#"templates.t = [{ line = { from = [-1024, 0, -1024], to = [1024, 0, 1024], block = "glass" } }]"#;
    let mut land = Land::flat(&format!(
        "{line}\n[[structures]]\nid = \"s\"\ntemplate = \"t\"\nspacing = 16\nseparation = 1"
    ));
    assert!(land.named(0, "glass").len() > 200);
}
