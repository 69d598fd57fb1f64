//! What the saved chunks hold.

use std::collections::BTreeSet;

use chunkboard::{Pipeline, Pool};
use chunkboard_builtin::{Choices, Finished, Recipe};
use chunkboard_formats::anvil::{self, Access, AnvilStore};
use chunkboard_worldgen::BlockEdits;
use serde_json::{Value, json};

use super::{digest, pregenerate};
use crate::chunks::{At, Chunks, Rung, square};
use crate::common::*;

/// The chunks in which a hamlet starts, and in which the spike with its crystal stands.
const HAMLET: At = [4, 0];
const SPIKE: At = [0, 0];
const AREA: &str = "--area -1,-1,4,1";
const HEIGHT: i32 = 32;

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[test]
fn statuses_fall_by_one_from_ring_to_ring_and_both_kinds_of_finished_chunks_are_read() {
    let shell = with_features();
    for (world, flag, status) in [("w", "", "light"), ("full", "--finish", "full")] {
        let made = pregenerate(&shell, world, &format!("--radius 1 {flag}"));
        for reader in ["digest", "map"] {
            let read = shell.run(&format!("{reader} {world}"));
            assert_eq!((&read["digest"], &read["chunks"]), (digest(&made), &json!(9)));
        }
        let chunks = Chunks::of(&shell, world);
        assert_eq!(chunks.json([1, 1])["Status"], format!("minecraft:{status}"));
        assert_eq!(chunks.json([1, 1])["isLightOn"], 1);
        assert_eq!(chunks.json([2, 1])["isLightOn"], Value::Null);
        chunks.assert_no_seam();

        let mut lacking = chunks.clone();
        lacking.0.remove(&chunks.on(Rung::Carved)[0]);
        assert!(!lacking.ahead_of_a_neighbour().is_empty());
        let mut early = chunks.clone();
        early.0.insert([2, 2], chunks.0[&chunks.on(Rung::Carved)[0]].clone());
        assert_eq!(early.ahead_of_a_neighbour(), [[1, 1]]);
        assert_eq!(chunks.changed_in(&early), [[2, 2]]);
    }
}

#[test]
fn starts_references_entities_ticks_and_loot_are_saved() {
    let shell = with_features();
    pregenerate(&shell, "w", AREA);
    let chunks = Chunks::of(&shell, "w");
    let found = &shell.run(&format!("locate {} {AREA}", GROVE.replace("--transport threads", "")));
    let found = &found["structures"][0];
    let start = &chunks.json(HAMLET)["structures"]["starts"]["isles:hamlet"];
    assert_eq!(json!([start["ChunkX"], start["ChunkZ"]]), found["chunk"]);
    assert_eq!(items(&start["Children"]).count(), found["pieces"]);

    let edge = |nth: usize| found["box"][nth].as_i64().unwrap() as i32 >> 4;
    let (mut seeds, mut rungs_with_ticks) = (Vec::new(), BTreeSet::new());
    for &at @ [x, z] in chunks.0.keys() {
        let chunk = chunks.json(at);
        if (edge(0)..=edge(3)).contains(&x) && (edge(2)..=edge(5)).contains(&z) {
            let references = &chunk["structures"]["References"]["isles:hamlet"];
            assert!(items(references).any(|key| key == HAMLET[0]), "{at:?}");
        }
        for list in ["block_ticks", "fluid_ticks", "block_entities"] {
            let is_here =
                |it: &Value| ["x", "z"].map(|axis| it[axis].as_i64().unwrap() as i32 >> 4) == at;
            assert!(items(&chunk[list]).all(is_here), "{list} of {at:?}");
        }
        if items(&chunk["block_ticks"]).any(|tick| tick["i"] == "minecraft:oak_leaves") {
            rungs_with_ticks.insert(chunks.rung(at));
        }
        let chests = items(&chunk["block_entities"])
            .filter(|it| it["LootTable"] == "minecraft:chests/spawn_bonus_chest");
        seeds.extend(chests.map(|chest| chest["LootTableSeed"].as_i64().unwrap()));
        let entities: Vec<_> = items(&chunk["entities"]).map(|it| it["id"].clone()).collect();
        assert_eq!(entities, Vec::from_iter((at == SPIKE).then_some("minecraft:end_crystal")));
    }
    assert_eq!(rungs_with_ticks, [Rung::Carved, Rung::Decorated, Rung::Lit].into());
    assert!(seeds.len() > 20 && BTreeSet::from_iter(&seeds).len() == seeds.len());
    assert!(chunks.0.keys().any(|at| chunks.json(*at)["fluid_ticks"][0]["i"] == "minecraft:water"));
}

/// A chunk's stored levels, y slowest and x fastest.
fn levels(chunk: &Value, kind: &str) -> Vec<i32> {
    let of_section = |section: &Value| {
        let bytes = items(&section[kind]).map(|byte| byte.as_i64().unwrap() as i32);
        let mut levels: Vec<_> = bytes.flat_map(|byte| [byte & 15, byte >> 4 & 15]).collect();
        levels.resize(4096, 0);
        levels
    };
    items(&chunk["sections"]).flat_map(of_section).collect()
}

/// Light loses a level with each step. So no block is brighter than its distance from the `shining`
/// chunks allows, and in the open air at the top the sky's light is just that.
fn has_only_light_from(chunks: &Chunks, at: At, shining: &[At]) -> bool {
    let most = |column: i32| {
        let gap = |block: i32, chunk: i32| (16 * chunk - block).max(block - 16 * chunk - 15).max(0);
        let [x, z] = [16 * at[0] + column % 16, 16 * at[1] + column / 16];
        shining.iter().map(|from| 15 - gap(x, from[0]) - gap(z, from[1])).fold(0, i32::max)
    };
    let most: Vec<_> = (0..256).map(most).collect();
    let chunk = chunks.json(at);
    let [sky, block] = ["SkyLight", "BlockLight"].map(|kind| levels(&chunk, kind));
    let is_within = |levels: &[i32]| levels.iter().zip(most.iter().cycle()).all(|(a, b)| a <= b);
    is_within(&sky) && is_within(&block) && sky[256 * (HEIGHT as usize - 1)..] == most
}

#[test]
fn decorated_chunks_hold_only_the_light_that_enters_from_finished_ones() {
    let shell = with_features();
    pregenerate(&shell, "w", "--radius 2 --shape circle");
    let chunks = Chunks::of(&shell, "w");
    let (finished, ring) = (chunks.on(Rung::Lit), chunks.on(Rung::Decorated));
    for &at in &ring {
        assert!(has_only_light_from(&chunks, at, &finished), "{at:?}");
    }
    let is_lit = |at: &At, kind| levels(&chunks.json(*at), kind).iter().any(|level| *level > 0);
    assert!(ring.iter().any(|at| is_lit(at, "BlockLight")));
    assert!(chunks.on(Rung::Carved).iter().all(|at| !is_lit(at, "SkyLight")));

    // A chunk that has its own light too, and one that lacks a neighbour's.
    assert!(!has_only_light_from(
        &chunks,
        [0, 0],
        &square([0, 0], 1).filter(|at| *at != [0, 0]).collect::<Vec<_>>()
    ));
    assert!(!has_only_light_from(&chunks, [3, 0], &[[2, 0], [4, 0]]));
}

fn recipe_of(shell: &Shell, world: &str) -> Recipe {
    let mut choices = Choices::default();
    choices.folder = Some(shell.path(world));
    Recipe::choose(&choices).unwrap()
}

#[test]
fn the_pipeline_of_the_other_front_ends_opens_a_pregenerated_world() {
    let shell = with_features();
    pregenerate(&shell, "w", "--radius 0");
    let (pipeline, builtin) = recipe_of(&shell, "w").pipeline().unwrap();
    let pool = Pool::builder(pipeline).workers(1).start().unwrap();
    let world = builtin.open_world(&pool, None, Some(&shell.path("w"))).unwrap();
    world.get(builtin.stages.merge, (0, 0)).unwrap();
    assert_eq!(pool.stats().loads, 1);
}

#[test]
fn an_edit_keeps_a_chunks_status_and_all_else_and_survives_the_next_run() {
    let shell = with_features();
    pregenerate(&shell, "w", AREA);
    let before = Chunks::of(&shell, "w");
    let source = recipe_of(&shell, "w").source().unwrap();
    let mut pipeline = Pipeline::builder("editor");
    let Finished { blocks, light, .. } = source.add_stages(&mut pipeline).unwrap();
    let records = anvil::add_stage_for(&mut pipeline, blocks, light, source.target());
    let pool = Pool::builder(pipeline.build().unwrap()).workers(1).start().unwrap();
    let files = source.open_in(&shell.path("w"), 7, Access::Exclusive, [0, 0], 0).unwrap();
    let store = AnvilStore::new(files, blocks, light).saving(records);
    let world = pool.world_with_store(7, store).unwrap();
    let mut edits = BlockEdits::new();
    for [x, z] in [SPIKE, HAMLET] {
        edits.set_block([16 * x + 8, 1, 16 * z + 8], "gold_block".parse().unwrap());
    }
    world.edit(edits.into_edits(blocks)).unwrap();
    world.save().unwrap();
    drop(world);
    pool.shutdown().unwrap();

    let after = Chunks::of(&shell, "w");
    let mut relit_in_the_frontier = 0;
    for at in before.changed_in(&after) {
        let [old, new] = [&before, &after].map(|chunks| chunks.json(at));
        assert_eq!(
            new["sections"].to_string().contains("gold_block"),
            [SPIKE, HAMLET].contains(&at)
        );
        let mut kept = vec!["entities", "block_ticks", "structures", "chunkboard"];
        if before.rung(at) == Rung::Lit {
            kept.extend([
                "Status",
                "fluid_ticks",
                "block_entities",
                "PostProcessing",
                "Heightmaps",
            ]);
        } else {
            assert_eq!(new["Status"], "minecraft:full");
            relit_in_the_frontier += 1;
        }
        for tag in kept {
            assert!(old[tag] == new[tag], "{tag} of {at:?}");
        }
    }
    assert_eq!(relit_in_the_frontier, 3);
    assert!([SPIKE, HAMLET].iter().all(|at| before.0[at] != after.0[at]));
    assert_eq!(pregenerate(&shell, "w", "--area -1,-1,6,1")["chunks"], 3);
    let extended = Chunks::of(&shell, "w");
    extended.assert_no_seam();
    assert!([SPIKE, HAMLET].iter().all(|at| extended.0[at] == after.0[at]));
}
