//! Every type of structure and of placement, on the example's terrain with plain boxes as templates.

use std::collections::BTreeSet;

use chunkboard::ChunkPos;
use chunkboard_structures::{Extent, Piece, Structures};
use serde_json::{Value, json};

use crate::common::*;

const BIOMES: [&str; 6] =
    ["plains", "snowy_plains", "ocean", "frozen_ocean", "eroded_badlands", "dripstone_caves"];

fn structure(name: &str, mut keys: Value) -> (String, Vec<u8>) {
    let usual = json!({"biomes": BIOMES, "step": "surface_structures", "spawn_overrides": {}});
    for (key, value) in usual.as_object().unwrap() {
        keys.as_object_mut().unwrap().entry(key).or_insert(value.clone());
    }
    file(&format!("t/worldgen/structure/{name}.json"), keys)
}

fn set(name: &str, members: &[(&str, i32)], placement: Value) -> (String, Vec<u8>) {
    let member =
        |(name, weight): &(&str, i32)| json!({"structure": format!("t:{name}"), "weight": weight});
    let members: Vec<_> = members.iter().map(member).collect();
    file(
        &format!("t/worldgen/structure_set/{name}.json"),
        json!({"structures": members, "placement": placement}),
    )
}

fn spread(spacing: i32, mut keys: Value) -> Value {
    let usual = json!({"type": "random_spread", "salt": spacing, "spacing": spacing, "separation": spacing / 2});
    keys.as_object_mut().unwrap().extend(usual.as_object().unwrap().clone());
    keys
}

/// With a box of 7×5×9 for every template that the type asks for.
fn alone(keys: Value) -> Structures {
    let sea = file(
        "minecraft/tags/worldgen/biome/required_ocean_monument_surrounding.json",
        json!({"values": BIOMES}),
    );
    let mut files =
        vec![sea, structure("it", keys), set("its", &[("it", 1)], spread(9, json!({})))];
    let template =
        fastnbt::to_bytes(&fastnbt::nbt!({"size": [7, 5, 9], "palette": [], "blocks": []}))
            .unwrap();
    for warning in layered(files.clone()).unwrap().warnings() {
        let path =
            warning.split_once("no pack has data/").and_then(|(_, rest)| rest.split(';').next());
        files.extend(path.map(|it| (it.into(), template.clone())));
    }
    layered(files).unwrap()
}

fn places(structures: &Structures, name: &str, radius: u32) -> BTreeSet<[i32; 2]> {
    let area = chunkboard::Area::square((0, 0), radius);
    let sites = structures.planner(5).sites(area, |it| it.strip_prefix("t:") == Some(name));
    sites.iter().map(|it| it.chunk()).map(|ChunkPos { x, z, .. }| [x, z]).collect()
}

#[test]
fn every_kind_that_we_make_has_its_pieces() {
    let setup = |placement| {
        json!({
            "placement": placement, "air_pocket_probability": 0.5, "mossiness": 0.2, "overgrown": false,
            "vines": true, "can_be_cold": true, "replace_with_blackstone": false, "weight": 1,
        })
    };
    let setups = [
        "on_land_surface",
        "partly_buried",
        "on_ocean_floor",
        "in_mountain",
        "underground",
        "in_nether",
    ];
    let fossil_height = json!({"type": "uniform", "min_inclusive": {"absolute": 70}, "max_inclusive": {"below_top": 2}});
    let kinds = [
        (json!({"type": "buried_treasure"}), "btp", 1..=1),
        (json!({"type": "end_city"}), "ecp", 10..=2000),
        (json!({"type": "igloo"}), "iglu", 5..=12),
        (
            json!({"type": "mineshaft", "mineshaft_type": "normal"}),
            "mscorridor mscrossing msroom msstairs",
            100..=500,
        ),
        (
            json!({"type": "mineshaft", "mineshaft_type": "mesa"}),
            "mscorridor mscrossing msroom msstairs",
            100..=500,
        ),
        (json!({"type": "nether_fossil", "height": fossil_height}), "nefos", 1..=1),
        (
            json!({"type": "ocean_ruin", "biome_temp": "cold", "large_probability": 0.5, "cluster_probability": 1}),
            "orp",
            9..=27,
        ),
        (json!({"type": "ruined_portal", "setups": setups.map(setup)}), "rupo", 1..=1),
        (json!({"type": "shipwreck", "is_beached": true}), "shipwreck", 1..=1),
    ];
    for (keys, ids, most_pieces) in kinds {
        let structures = alone(keys.clone());
        let (mut planner, mut seen, mut most) = (structures.planner(5), BTreeSet::new(), 0);
        for site in sites(&structures, 5, 20).iter().filter(|it| it.name() == "t:it") {
            let start = planner.start(site).unwrap();
            assert_eq!(saved_pieces(&structures, 5, site).len(), start.pieces().len());
            let [x, _, z] = start.pieces()[0].bounds().min;
            assert!(
                planner
                    .reaching(ChunkPos::of_block(x, z))
                    .unwrap()
                    .iter()
                    .any(|it| it.chunk() == site.chunk())
            );
            seen.extend(start.pieces().iter().map(|it| it.id().replace("minecraft:", "")));
            most = most.max(start.pieces().len());
        }
        assert_eq!(Vec::from_iter(seen).join(" "), ids, "{keys}");
        assert!(most_pieces.contains(&most), "{keys}: {most}");
    }
}

#[test]
fn a_mineshafts_pieces_never_overlap_and_lie_below_the_sea() {
    let structures = alone(json!({"type": "mineshaft", "mineshaft_type": "normal"}));
    let mut planner = structures.planner(1);
    let sites = planner.sites(chunkboard::Area::square((0, 0), 30), |it| it == "t:it");
    assert!(sites.len() > 30);
    for site in sites {
        let start = planner.start(&site).unwrap();
        let boxes: Vec<_> = start.pieces().iter().map(Piece::bounds).collect();
        assert!((0..boxes.len()).all(|nth| boxes[..nth].iter().all(|it| !it.meets(boxes[nth]))));
        assert!(start.bounds().min[1] > -64 && start.bounds().max[1] < 53, "{:?}", start.bounds());
    }
}

#[test]
fn a_building_that_is_left_to_the_game_has_a_box_and_no_saved_start() {
    let kinds = [
        ("desert_pyramid", Extent::Footprint, 21 * 21),
        ("jungle_temple", Extent::Footprint, 12 * 15),
        ("swamp_hut", Extent::Footprint, 7 * 9),
        ("ocean_monument", Extent::Footprint, 58 * 58),
        ("woodland_mansion", Extent::Bound, 81 * 65),
        ("stronghold", Extent::Bound, 255 * 255),
    ];
    for (kind, extent, columns) in kinds {
        let structures = alone(json!({"type": kind}));
        let (pipeline, stages) = pipeline(&structures);
        let site =
            sites(&structures, 5, 20).into_iter().find(|it| it.name() == "t:it").expect(kind);
        let start = structures.planner(5).start(&site).unwrap();
        let [width, depth] =
            [0, 2].map(|axis| start.bounds().max[axis] - start.bounds().min[axis] + 1);
        assert_eq!(
            (start.extent(), width * depth, start.pieces().len()),
            (extent, columns, 0),
            "{kind}"
        );
        let mut evaluator = chunkboard::Evaluator::new(&pipeline, 5);
        assert!(
            !compound(evaluator.get(stages.starts, site.chunk()).unwrap()).contains_key("t:it")
        );
    }
}

/// Two structures that pass anywhere and cost nothing, one that never can, and these sets.
fn with_sets(mut sets: Files) -> Structures {
    sets.extend(["a", "b"].map(|it| structure(it, json!({"type": "stronghold"}))));
    sets.push(structure("never", json!({"type": "mod:unknown", "biomes": "desert"})));
    layered(sets).unwrap()
}

#[test]
fn a_set_has_one_start_in_each_cell_and_shares_them_by_weight() {
    let structures =
        with_sets(vec![set("s", &[("a", 3), ("never", 50), ("b", 1)], spread(4, json!({})))]);
    let [a, b] = ["a", "b"].map(|it| places(&structures, it, 62));
    let cells: BTreeSet<_> = a.union(&b).map(|it| it.map(|it| it.div_euclid(4))).collect();
    assert_eq!((cells.len(), a.len() + b.len()), (31 * 31, 31 * 31));
    assert!(a.union(&b).flatten().all(|it| it.rem_euclid(4) < 2));
    assert!((200..280).contains(&b.len()), "{}", b.len());
}

#[test]
fn every_method_of_frequency_keeps_its_share() {
    let mut all = BTreeSet::new();
    for method in ["default", "legacy_type_1", "legacy_type_2", "legacy_type_3"] {
        let keys = json!({"frequency": 0.25, "frequency_reduction_method": method});
        let kept = places(&with_sets(vec![set("s", &[("a", 1)], spread(16, keys))]), "a", 320);
        assert!((330..470).contains(&kept.len()), "{method}: {}", kept.len());
        all.insert(kept);
    }
    assert_eq!(all.len(), 4);
}

#[test]
fn an_exclusion_zone_removes_just_the_starts_near_the_other_set() {
    let others = set("others", &[("b", 1)], spread(14, json!({})));
    let with = |keys| with_sets(vec![others.clone(), set("s", &[("a", 1)], spread(3, keys))]);
    let (free, kept) = (
        with(json!({})),
        with(json!({"exclusion_zone": {"other_set": "t:others", "chunk_count": 3}})),
    );
    let (mut wanted, others) = (places(&free, "a", 30), places(&free, "b", 33));
    let before = wanted.len();
    wanted.retain(|[x, z]| others.iter().all(|it| (it[0] - x).abs().max((it[1] - z).abs()) > 3));
    assert!(wanted.len() < before);
    assert_eq!(places(&kept, "a", 30), wanted);
}

#[test]
fn a_chunk_starts_a_structure_once_however_many_sets_have_it() {
    let twice = with_sets(["s", "z"].map(|it| set(it, &[("a", 1)], spread(1, json!({})))).into());
    assert_eq!(sites(&twice, 5, 2).iter().filter(|it| it.name() == "t:a").count(), 25);
}

#[test]
fn rings_have_their_count_at_their_distances() {
    let rings = json!({"type": "concentric_rings", "salt": 0, "distance": 20, "spread": 3, "count": 9, "preferred_biomes": "plains"});
    let all = places(&with_sets(vec![set("s", &[("a", 1)], rings)]), "a", 400);
    let on_ring = |middle: f64| {
        all.iter()
            .filter(|[x, z]| (f64::from(*x).hypot(f64::from(*z)) - middle).abs() < 25.0 + 11.0)
            .count()
    };
    assert_eq!((all.len(), on_ring(80.0), on_ring(200.0)), (9, 3, 6));
}
