//! Settings of every type, and short ways to write features.

use std::collections::BTreeSet;

use crate::kinds::FAMILIES;
use crate::reader::CONFIGURED;
use crate::testing::*;

pub fn state(name: &str) -> Value {
    json!({"Name": name})
}

pub fn simply(name: &str) -> Value {
    json!({"type": "simple_state_provider", "state": state(name)})
}

/// A feature that writes what a provider gives, at its origin.
pub fn one_block(provider: Value) -> Value {
    json!({"type": "simple_block", "config": {"to_place": provider}})
}

/// A configured feature that is just this placed one.
pub fn placed(feature: impl Into<Value>, placement: Value) -> Value {
    let placed = json!({"feature": feature.into(), "placement": placement});
    json!({"type": "sequence", "config": {"features": [placed]}})
}

/// The sample pack's configured features, by name.
pub fn samples() -> Vec<(String, Value)> {
    let mut samples = Vec::new();
    for entry in std::fs::read_dir(format!("{SAMPLES}/data/sample/{CONFIGURED}")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        samples.push((name, serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()));
    }
    samples.sort_by(|first, second| first.0.cmp(&second.0));
    samples
}

fn items(list: Value) -> Vec<Value> {
    serde_json::from_value(list).unwrap()
}

pub fn modifiers() -> Vec<Value> {
    let range = json!({"min_inclusive": 1, "max_inclusive": 3, "type": "uniform"});
    let normal = json!({"type": "clamped_normal", "min_inclusive": -3, "max_inclusive": 3, "mean": 0, "deviation": 2});
    let heights = |kind| {
        let height = json!({
            "type": kind, "min_inclusive": {"above_bottom": 4}, "max_inclusive": {"below_top": 4}, "inner": 2, "plateau": 2,
        });
        json!({"type": "height_range", "height": height})
    };
    items(json!([
        {"type": "biome"},
        {"type": "block_predicate_filter", "predicate": {"type": "solid", "offset": [1, -1, 0]}},
        {"type": "count", "count": {"type": "weighted_list", "distribution": [{"weight": 1, "data": range}]}},
        {"type": "count_on_every_layer", "count": range},
        {"type": "environment_scan", "direction_of_search": "down", "max_steps": 8,
            "target_condition": {"type": "solid"}, "allowed_search_condition": {"type": "true"}},
        {"type": "fixed_placement", "positions": [[1, 2, 3], [15, 0, 0], [16, 0, 0]]},
        heights("trapezoid"),
        heights("very_biased_to_bottom"),
        {"type": "heightmap", "heightmap": "MOTION_BLOCKING"},
        {"type": "in_square"},
        {"type": "noise_based_count", "noise_to_count_ratio": 5, "noise_factor": 30.0, "noise_offset": 1.0},
        {"type": "noise_threshold_count", "noise_level": 0.1, "below_noise": 2, "above_noise": 3},
        {"type": "random_offset", "xz_spread": normal, "y_spread": {"type": "trapezoid", "min": -2, "max": 4, "plateau": 1}},
        {"type": "rarity_filter", "chance": 1},
        {"type": "surface_relative_threshold_filter", "heightmap": "OCEAN_FLOOR_WG", "min_inclusive": -2, "max_inclusive": 2},
        {"type": "surface_water_depth_filter", "max_water_depth": 1},
    ]))
}

/// A provider of this type with a noise, and some more keys.
pub fn noisy(kind: &str, keys: Value) -> Value {
    let noise = json!({"firstOctave": -1, "amplitudes": [1.0, 0.5]});
    let mut provider = json!({"type": kind, "seed": 5, "noise": noise, "scale": 0.4});
    provider.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    provider
}

pub fn providers() -> Vec<Value> {
    let rocks = ["tuff", "calcite", "clay"].map(state);
    items(json!([
        {"type": "weighted_state_provider", "entries": [{"weight": 3, "data": rocks[0]}, {"weight": 1, "data": rocks[1]}]},
        {"type": "rotated_block_provider", "state": state("oak_log")},
        {"type": "randomized_int_state_provider", "source": simply("cake"), "property": "bites",
            "values": {"type": "biased_to_bottom", "min_inclusive": 2, "max_inclusive": 4}},
        {"type": "rule_based_state_provider", "fallback": simply("tuff"),
            "rules": [{"if_true": {"type": "solid", "offset": [2, -1, 0]}, "then": simply("clay")}]},
        noisy("noise_provider", json!({"states": rocks})),
        noisy("noise_threshold_provider", json!({
            "threshold": 0.0, "high_chance": 0.5, "default_state": rocks[0], "low_states": [rocks[1]], "high_states": [rocks[2]],
        })),
        noisy("dual_noise_provider", json!({
            "variety": [1, 3], "slow_noise": {"firstOctave": -2, "amplitudes": [1.0]}, "slow_scale": 1.0, "states": rocks,
        })),
    ]))
}

/// Each holds at the origin, above stone in the plains.
pub fn predicates() -> Vec<Value> {
    items(json!([
        {"type": "true"},
        {"type": "unobstructed"},
        {"type": "all_of", "predicates": [{"type": "true"}, {"type": "replaceable"}]},
        {"type": "any_of", "predicates": [{"type": "solid"}, {"type": "replaceable", "offset": [3, 0, 0]}]},
        {"type": "not", "predicate": {"type": "solid"}},
        {"type": "has_sturdy_face", "direction": "up", "offset": [0, -1, 0]},
        {"type": "inside_world_bounds", "offset": [0, -16, 0]},
        {"type": "matching_biomes", "biomes": ["plains", "snowy_plains"]},
        {"type": "matching_blocks", "blocks": ["stone", "clay"], "offset": [0, -1, 2]},
        {"type": "matching_fluids", "fluids": ["empty", "lava"]},
        {"type": "would_survive", "state": state("torch")},
    ]))
}

pub fn processors() -> Vec<Value> {
    let rule = |position: Value, modifier: Value| {
        json!({"processor_type": "rule", "rules": [{
            "input_predicate": {"predicate_type": "random_block_match", "block": "air", "probability": 0.5},
            "location_predicate": {"predicate_type": "blockstate_match", "block_state": state("stone")},
            "position_predicate": position, "output_state": state("chest"), "block_entity_modifier": modifier,
        }]})
    };
    let linear = |kind| json!({"predicate_type": kind, "axis": "x", "min_dist": 1, "max_dist": 5, "min_chance": 0.2, "max_chance": 0.9});
    items(json!([
        {"processor_type": "blackstone_replace"},
        {"processor_type": "block_age", "mossiness": 0.5},
        {"processor_type": "gravity", "heightmap": "WORLD_SURFACE_WG", "offset": -1},
        {"processor_type": "jigsaw_replacement"},
        {"processor_type": "capped", "limit": 3,
            "delegate": rule(linear("linear_pos"), json!({"type": "append_loot", "loot_table": "a:b"}))},
        rule(linear("axis_aligned_linear_pos"), json!({"type": "append_static", "data": {"a": [1, "b"]}})),
    ]))
}

#[test]
fn every_type_of_feature_has_a_sample() {
    let samples = samples();
    let kinds = samples.iter().map(|(_, sample)| sample["type"].as_str().unwrap());
    let sampled: BTreeSet<_> = kinds.map(|kind| kind.trim_start_matches("minecraft:")).collect();
    let registered: Vec<_> = FAMILIES.iter().copied().flatten().map(|(kind, _)| *kind).collect();
    assert_eq!(sampled, registered.iter().copied().collect());
    assert_eq!(sampled.len(), registered.len(), "a type is registered twice");
}
