//! The builder, presets, transforms, structure files and both kinds of placement.

use std::collections::BTreeMap;
use std::io::Write;

use chunkboard::Area;
use chunkboard_voxel::Block;
use chunkboard_worldgen::{Start, Template};

use crate::common::*;

fn blocks(template: Template) -> BTreeMap<[i32; 3], Block> {
    template.blocks().collect()
}

fn starts(land: &Land, radius: u32) -> Vec<Start> {
    let mut starts: Vec<_> = Area::square((0, 0), radius)
        .positions()
        .flat_map(|pos| land.generator.structures_at(7, pos))
        .collect();
    starts.sort_by_key(|it| it.position);
    starts.dedup();
    starts
}

#[test]
fn shapes_have_inclusive_bounds_and_the_last_write_wins() {
    let (new, [a, b]) = (Template::new, [Block::STONE, Block::SAND]);
    assert_eq!(blocks(new().fill([2, 1, 0], [0, 0, -3], a)).len(), 24);
    let boxed = blocks(new().set([1, 1, 1], b).set([0, 0, 0], b).hollow_box([0; 3], [3; 3], a));
    assert_eq!((boxed.len(), boxed[&[1, 1, 1]], boxed[&[0, 0, 0]]), (57, b, a));
    assert_eq!(blocks(new().sphere([5; 3], 2, a)).len(), 33);
    assert_eq!(blocks(new().cylinder([0; 3], 1, 3, a)).len(), 15);
    assert!(blocks(new().line([0; 3], [-4, 2, 0], a)).keys().eq(&[
        [-4, 2, 0],
        [-3, 2, 0],
        [-2, 1, 0],
        [-1, 1, 0],
        [0, 0, 0]
    ]));
    assert_eq!(
        blocks(new().set([1, 0, 0], a).add(&new().set([0, 1, 0], b), [1, -1, 0])),
        [([1, 0, 0], b)].into()
    );
    let sizes = |make: fn(u16) -> Template| [6, 12].map(|size| make(size).blocks().count());
    for [small, large] in [
        sizes(Template::boulder),
        sizes(Template::well),
        sizes(|it| Template::ruin(it, 4)),
        sizes(|it| Template::cabin(it, it)),
    ] {
        assert!(small > 0 && large > 2 * small);
    }
}

#[test]
fn a_placement_is_mirrored_then_turned_clipped_and_spans_chunks() {
    let place = |keys: &str| {
        let parts = r#"[{ set = { at = [40, 0, 1], block = "oak_stairs[facing=east]" } }, { line = { from = [0, -70, 0], to = [0, 400, 0], block = "glass" } }, { set = { at = [1, -3, 0], block = "air" } }]"#;
        Land::flat(&format!(
            "templates.it = {parts}\n[[placements]]\ntemplate = \"it\"\nposition = [-5, 2, 3]\n{keys}"
        ))
    };
    for (keys, at, facing) in [
        ("", [35, 2, 4], "east"),
        ("rotation = 90", [-6, 2, 43], "south"),
        ("rotation = 180", [-45, 2, 2], "west"),
        ("rotation = 270", [-4, 2, -37], "north"),
        ("mirror = \"z\"", [35, 2, 2], "east"),
        ("mirror = \"x\"\nrotation = 90", [-6, 2, -37], "north"),
    ] {
        let mut land = place(keys);
        assert_eq!(
            (land.named(3, "oak_stairs"), land.block(at).property("facing")),
            (vec![at], Some(facing)),
            "{keys}"
        );
        assert_eq!(land.named(1, "glass").len(), 384);
    }
    assert_eq!(
        [place("").block([-4, -1, 3]), place("replace = \"air\"").block([-4, -1, 3])],
        [Block::AIR, Block::GRASS_BLOCK]
    );
    assert_eq!(place("replace = \"air\"").named(1, "glass").len(), 320);
    let mut one = place("chunk = [2, 0]");
    assert_eq!((one.named(3, "oak_stairs").len(), one.named(3, "glass").len()), (1, 0));
}

#[test]
fn a_structure_file_and_a_sign_keep_their_block_entities() {
    let file = fastnbt::nbt!({
        "palette": [{"Name": "minecraft:chest", "Properties": {"facing": "west"}}, {"Name": "minecraft:structure_void"}],
        "blocks": [{"pos": [1, 0, 2], "state": 0, "nbt": {"id": "minecraft:chest", "CustomName": "\"Tröve\""}}, {"pos": [0, 0, 0], "state": 1}],
    });
    let (folder, mut gzip) = (
        tempfile::tempdir().unwrap(),
        flate2::write::GzEncoder::new(Vec::new(), Default::default()),
    );
    gzip.write_all(&fastnbt::to_bytes(&file).unwrap()).unwrap();
    std::fs::write(folder.path().join("Hut.nbt"), gzip.finish().unwrap()).unwrap();
    let parts = r#"templates.hut = [{ file = "Hut.nbt" }, { sign = { at = [0, 1, 0], text = "Keep\nOut" } }]"#;
    std::fs::write(
        folder.path().join("w.toml"),
        format!("{FLAT}\n{parts}\nplacements = [{{ template = \"hut\", position = [3, -1, 3] }}]"),
    )
    .unwrap();
    let settings = chunkboard_worldgen::Settings::from_file(folder.path().join("w.toml")).unwrap();
    assert_eq!(
        serde_json::from_str::<chunkboard_worldgen::Settings>(
            &serde_json::to_string(&settings).unwrap()
        )
        .unwrap(),
        settings
    );

    let mut land = Land::new(chunkboard_worldgen::Generator::new(settings).unwrap(), 0);
    assert_eq!(
        [land.block([4, -1, 5]), land.block([3, -1, 3])],
        [block("chest[facing=west]"), Block::GRASS_BLOCK]
    );
    let parse =
        |data: &[u8]| fastnbt::from_bytes::<fastnbt::Value>(&[&[10, 0, 0], data].concat()).unwrap();
    let sign = fastnbt::nbt!({"front_text": {"messages": ["\"Keep\"", "\"Out\"", "\"\"", "\"\""]}});
    let entities: Vec<_> =
        land.chunk((0, 0)).block_entities().map(|it| (it.at, parse(it.data))).collect();
    assert_eq!(
        entities,
        [([3, 0, 3], sign), ([4, -1, 5], fastnbt::nbt!({"CustomName": "\"Tröve\""}))]
    );
}

fn grid(keys: &str) -> Land {
    let slab = r#"templates.slab = [{ fill = { from = [-3, 2, -9], to = [3, 3, 9], block = "gold_block" } }]"#;
    Land::of(&format!(
        "{slab}\nnoise = {{ base_height = 66, scale = 0.01 }}\n[[structures]]\nid = \"a\"\ntemplate = \"slab\"\nspacing = 48\nseparation = 20\n{keys}"
    ))
}

fn grounds(land: &Land, start: &Start) -> Vec<i32> {
    let footprint = Area::between((start.min[0], start.min[2]), (start.max[0], start.max[2]));
    footprint.positions().map(|it| land.generator.height_at(7, [it.x, it.z])).collect()
}

#[test]
fn a_grid_has_one_candidate_per_cell_that_stands_on_its_highest_ground() {
    let mut land = grid("underwater = true\nfoundation = \"bricks\"");
    let all = starts(&land, 12);
    let cells: std::collections::BTreeSet<_> =
        all.iter().map(|it| [0, 2].map(|axis| it.position[axis].div_euclid(48))).collect();
    assert!(
        cells.len() == all.len()
            && all.len() >= 64
            && (0..4).all(|turns| all.iter().any(|it| it.transform.turns == turns))
    );
    for start in &all {
        assert!(start.position[0].rem_euclid(48) < 28 && start.position[2].rem_euclid(48) < 28);
        assert_eq!(Some(start.min[1] - 1), grounds(&land, start).into_iter().max());
        for [x, _, z] in [start.min, start.max] {
            assert_eq!(land.block([x, start.max[1], z]).name(), "gold_block");
            assert!((-64..start.min[1]).all(|y| land.block([x, y, z]).is_opaque()), "it floats");
        }
    }
    let inside = |at: &[i32; 3]| {
        all.iter().any(|it| (0..3).all(|axis| (it.min[axis]..=it.max[axis]).contains(&at[axis])))
    };
    assert!(land.named(5, "gold_block").iter().all(inside));
}

#[test]
fn each_rule_of_a_grid_removes_or_moves_only_what_it_says() {
    let land = grid("underwater = true");
    let (all, with) =
        (starts(&land, 12), |keys: &str| starts(&grid(&format!("underwater = true\n{keys}")), 12));
    let only = |keep: &dyn Fn(&Start, i32, i32) -> bool| {
        let range = |it: &Start| {
            grounds(&land, it).iter().fold((999, -999), |(low, high), &y| (y.min(low), y.max(high)))
        };
        let kept: Vec<_> =
            all.iter().filter(|it| keep(it, range(it).0, range(it).1)).cloned().collect();
        assert!(!kept.is_empty() && kept.len() < all.len());
        kept
    };
    assert_eq!(starts(&grid(""), 12), only(&|_, low, _| low >= 62));
    assert_eq!(with("max_slope = 7"), only(&|_, low, high| high - low <= 7));
    assert_eq!(
        with("min_distance_from_origin = 150"),
        only(&|it, _, _| it.position[0].pow(2) + it.position[2].pow(2) >= 150 * 150)
    );
    assert!((15..55).contains(&with("chance = 0.5").iter().filter(|it| all.contains(it)).count()));
    assert!(
        with("offset_y = -2")
            .iter()
            .zip(&all)
            .all(|(low, it)| low.position[1] == it.position[1] - 2)
    );
    assert!(with("rotation = 90").iter().all(|it| it.max[0] - it.min[0] == 18));
    let fixed = starts(&grid("y = 316\nmax_slope = 0"), 12);
    assert!(fixed.len() == all.len() && fixed.iter().all(|it| it.max[1] == 319));
    assert!(with("y = 317").is_empty());
}

#[test]
fn later_ids_write_last_and_the_default_world_has_every_building() {
    let sheet = |name| {
        format!(
            "templates.{name} = [{{ fill = {{ from = [-20, 0, -20], to = [20, 0, 20], block = \"{name}\" }} }}]\n"
        )
    };
    let rule = |id, name| {
        format!("[[structures]]\nid = \"{id}\"\ntemplate = \"{name}\"\nspacing = 16\ny = 9\n")
    };
    let mut land =
        Land::flat(&(sheet("clay") + &sheet("glass") + &rule("b", "clay") + &rule("a", "glass")));
    assert_eq!(land.named(1, "clay").len(), 9 * 256);

    let mut land = Land::preset(7);
    let all = starts(&land, 45);
    for id in ["cabins", "ruins", "wells", "halls"] {
        let start = all.iter().find(|it| &*it.id == id).unwrap();
        assert!(land.block(start.position).is_opaque(), "{start:?}");
    }
}
