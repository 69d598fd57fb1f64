//! Broken packs, and those past a limit.

use chunkboard::Evaluator;
use chunkboard_density::ErrorKind::{self, Invalid, Unsupported};
use fastnbt::{Value as Nbt, nbt};
use serde_json::{Value, json};

use crate::common::*;

const LAMPS: &str = "isles/worldgen/template_pool/hamlet/lamps.json";
const LAMP: &str = "isles/structure/hamlet/lamp.nbt";

fn element(keys: Value) -> (String, Vec<u8>) {
    let mut element = json!({"element_type": "single_pool_element", "location": "isles:hamlet/lamp", "processors": [], "projection": "rigid"});
    element.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    changed(LAMPS, json!({"elements": [{"weight": 1, "element": element}]}))
}

/// Each jigsaw has its position, its orientation and its pool.
fn template(path: &str, size: [i32; 3], jigsaws: &[([i32; 3], &str, &str)]) -> (String, Vec<u8>) {
    let mut sides: Vec<_> = jigsaws.iter().map(|it| it.1).collect();
    sides.dedup();
    let state =
        |side: &&str| nbt!({"Name": "minecraft:jigsaw", "Properties": {"orientation": *side}});
    let block = |(at, side, pool): &([i32; 3], &str, &str)| {
        let state = sides.iter().position(|it| it == side).unwrap() as i32;
        nbt!({"pos": at.to_vec(), "state": state, "nbt": {"name": "t:j", "target": "t:j", "pool": *pool}})
    };
    let (palette, blocks): (Vec<Nbt>, Vec<Nbt>) =
        (sides.iter().map(state).collect(), jigsaws.iter().map(block).collect());
    let root =
        nbt!({"DataVersion": 4903, "size": size.to_vec(), "palette": palette, "blocks": blocks});
    (path.into(), fastnbt::to_bytes(&root).unwrap())
}

#[test]
fn a_broken_file_is_named_with_the_cause() {
    let zone = |other| json!({"placement": {"type": "random_spread", "salt": 1, "spacing": 2, "separation": 1, "exclusion_zone": {"other_set": other, "chunk_count": 1}}});
    let direct = json!({"type": "direct", "alias": "a", "target": "empty"});
    let lamp = std::fs::read(format!("{EXAMPLE}/data/{LAMP}")).unwrap();
    let heavy =
        vec![json!({"weight": 150, "element": {"element_type": "empty_pool_element"}}); 500];
    let cases: Vec<(_, ErrorKind, &str)> = vec![
        ((LAMPS.into(), b"{".into()), Invalid, "not valid JSON"),
        (
            changed(LAMPS, json!({"fallback": "isles:hamlet/end"})),
            Invalid,
            "did you mean \"isles:hamlet/ends\"",
        ),
        (
            changed(LAMPS, json!({"elements": [{"weight": 151}]})),
            Invalid,
            "elements[0].weight: expected a number from 1 to 150",
        ),
        (changed(LAMPS, json!({"elements": heavy})), Unsupported, "limit of 65,536"),
        (element(json!({"projection": "stiff"})), Invalid, "one of rigid, terrain_matching"),
        (
            element(json!({"element_type": "singel_pool_element"})),
            Invalid,
            "did you mean \"single_pool_element\"",
        ),
        (element(json!({"element_type": "mod:element"})), Unsupported, "needs a mod"),
        (
            element(json!({"processors": "isles:moss"})),
            Invalid,
            "no pack has data/isles/worldgen/processor_list/moss.json",
        ),
        (
            element(json!({"element_type": "list_pool_element", "elements": []})),
            Invalid,
            "not empty",
        ),
        ((LAMP.into(), lamp[..lamp.len() / 2].into()), Unsupported, "the template is damaged"),
        ((LAMP.into(), b"{\"size\": 1}".into()), Unsupported, "is not a structure file"),
        ((LAMP.into(), vec![10, 0, 0, 0]), Unsupported, "lacks a size"),
        (template(LAMP, [1, 513, 1], &[]), Unsupported, "limit of 512 blocks"),
        (
            template(LAMP, [1; 3], &[([i32::MAX; 3], "up_north", "empty")]),
            Unsupported,
            "limit of 512 blocks",
        ),
        (
            template(LAMP, [1; 3], &[([0; 3], "up_north", "empty"); 4097]),
            Unsupported,
            "limit of 4,096 jigsaws",
        ),
        (changed(HAMLET, json!({"size": 21})), Invalid, "size: expected a number from 0 to 20"),
        (changed(HAMLET, json!({"max_distance_from_center": 117})), Invalid, "from 1 to 116"),
        (changed(HAMLET, json!({"type": "jigswa"})), Invalid, "did you mean \"jigsaw\""),
        (
            changed(HAMLET, json!({"biomes": "isles:dunes"})),
            Invalid,
            "no pack has data/isles/worldgen/biome/dunes.json",
        ),
        (changed(HAMLET, json!({"pool_aliases": [direct, direct]})), Invalid, "given twice"),
        (changed(HAMLETS, zone("isles:hamlets")), Invalid, "cycle"),
        (
            changed(
                HAMLETS,
                json!({"placement": {"type": "random_spread", "salt": 1, "spacing": 2, "separation": 2}}),
            ),
            Invalid,
            "larger than",
        ),
    ];
    for (file, kind, words) in cases {
        let name = file.0.rsplit('/').next().unwrap().to_owned();
        let error = layered(vec![file]).expect_err(words);
        let text = error.to_string();
        assert!(
            text.contains(&name) && text.contains(words) && error.kind() == kind,
            "{words}: {text}"
        );
    }
}

#[test]
fn a_missing_template_or_pool_is_passed_over_with_a_warning() {
    let cases = [
        (
            element(json!({"location": "isles:hamlet/lump"})),
            "lamps.json",
            "structure/hamlet/lump.nbt",
        ),
        (template(LAMP, [1; 3], &[([0; 3], "up_north", "t:none")]), "lamp.nbt", "the pool t:none"),
    ];
    // The example has every density function, and so the one that we cannot give.
    assert!(matches!(example().warnings(), [only] if only.contains("minecraft:beardifier")));
    for (file, name, words) in cases {
        let structures = layered(vec![file]).unwrap();
        let [warning, _] = structures.warnings() else { panic!("{:?}", structures.warnings()) };
        assert!(warning.contains(name) && warning.contains(words), "{warning}");
        assert!(saved_pieces(&structures, 7, &sites(&structures, 7, 30)[0]).len() > 5);
    }
}

#[test]
fn a_structure_of_too_many_pieces_fails_its_chunks_by_name() {
    let sides = ["up_north", "down_north", "north_up", "south_up", "west_up", "east_up"];
    let cube = json!({"element_type": "single_pool_element", "location": "t:cube", "processors": [], "projection": "rigid"});
    let structures = layered(vec![
        template("t/structure/cube.nbt", [1; 3], &sides.map(|it| ([0; 3], it, "t:cubes"))),
        file(
            "t/worldgen/template_pool/cubes.json",
            json!({"fallback": "empty", "elements": [{"weight": 1, "element": cube}]}),
        ),
        changed(HAMLET, json!({"start_pool": "t:cubes", "size": 20})),
    ]);
    let structures = structures.unwrap();
    let (site, (pipeline, stages)) = (&sites(&structures, 7, 30)[0], pipeline(&structures));
    let errors = [
        structures.planner(7).start(site).unwrap_err().to_string(),
        Evaluator::new(&pipeline, 7)
            .get(stages.terrain.noise, site.chunk())
            .unwrap_err()
            .to_string(),
    ];
    assert!(
        errors.iter().all(|it| it.contains("hamlet.json") && it.contains("limit of 4,096 pieces")),
        "{errors:?}"
    );
}

#[test]
fn what_a_pack_writes_out_is_saved_with_the_piece() {
    // Keys that nothing reads are kept too.
    let rare =
        json!({"type": "rarity_filter", "chance": 2, "share": 0.5, "on": true, "mixed": [1, "a"]});
    let feature = json!({"feature": {"type": "no_op", "config": {}}, "placement": [rare]});
    let square =
        json!({"element_type": "feature_pool_element", "projection": "rigid", "feature": feature});
    let pool = json!({"fallback": "empty", "elements": [{"weight": 1, "element": square}]});
    let structures = layered(vec![changed(HAMLET, json!({"start_pool": pool}))]).unwrap();
    let pieces = saved_pieces(&structures, 7, &sites(&structures, 7, 30)[0]);
    let wanted = nbt!({
        "feature": {"type": "no_op", "config": {}},
        "placement": [{"type": "rarity_filter", "chance": 2, "share": 0.5, "on": 1i8, "mixed": [{"": 1}, {"": "a"}]}],
    });
    assert_eq!(field(field(&pieces[0], "pool_element"), "feature"), &wanted);
}

/// Any value of any file is replaced by an extreme one, or a byte of a template by another.
#[test]
fn no_mutation_of_the_example_makes_a_panic() {
    fn values<'a>(json: &'a mut Value, all: &mut Vec<&'a mut Value>) {
        match json {
            Value::Array(items) => items.iter_mut().for_each(|it| values(it, all)),
            Value::Object(entries) => entries.values_mut().for_each(|it| values(it, all)),
            leaf => all.push(leaf),
        }
    }
    let pools = ["lanes", "lamps", "towers", "squares"]
        .map(|it| format!("isles/worldgen/template_pool/hamlet/{it}.json"));
    let paths: Vec<_> =
        [HAMLET, HAMLET, HAMLETS].into_iter().chain(pools.iter().map(|it| &**it)).collect();
    let extremes = json!([
        0,
        1,
        -1,
        20,
        116,
        4064,
        -4064,
        i32::MAX,
        i32::MIN,
        1e30,
        "",
        "empty",
        "isles:hamlet/lanes",
        [],
        {},
        null,
        false
    ]);
    let lane = std::fs::read(format!("{EXAMPLE}/data/isles/structure/hamlet/lane.nbt")).unwrap();
    let lane = chunkboard_voxel::structure_file::unpack(&lane, 1 << 20).unwrap();
    let (mut rng, mut loaded) = (fastrand::Rng::with_seed(1), 0);
    for round in 0..200 {
        let mutated = if round % 4 == 0 {
            let mut bytes = lane.to_vec();
            let at = rng.usize(..bytes.len());
            bytes[at] = rng.u8(..);
            ("isles/structure/hamlet/lane.nbt".into(), bytes)
        } else {
            let (path, bytes) = changed(rng.choice(&paths).unwrap(), json!({}));
            let (mut json, mut all): (Value, _) =
                (serde_json::from_slice(&bytes).unwrap(), Vec::new());
            values(&mut json, &mut all);
            *rng.choice(all).unwrap() = rng.choice(extremes.as_array().unwrap()).unwrap().clone();
            file(&path, json)
        };
        let Ok(structures) = layered(vec![mutated]) else { continue };
        let (pipeline, stages) = pipeline(&structures);
        for site in sites(&structures, 7, 14).iter().take(1) {
            let outcome =
                Evaluator::new(&pipeline, 7).get(stages.terrain.noise, site.chunk()).map(drop);
            assert!(
                outcome.map_err(|it| it.to_string()).err().is_none_or(|it| it.contains("limit"))
            );
            loaded += 1;
        }
    }
    assert!(loaded > 20, "{loaded}");
}
