//! What each state provider gives.

use std::collections::BTreeMap;

use super::examples::{one_block, placed, providers};
use crate::testing::*;

/// With the example of this type, in many places of one layer.
fn runs(kind: &str, y: i32) -> Vec<Run> {
    let provider = providers().into_iter().find(|provider| provider["type"] == kind).unwrap();
    let placement = json!([{"type": "count", "count": 50}, {"type": "in_square"}]);
    Bed::new(&[("stone", 64)]).runs(placed(one_block(provider), placement), Pos::new(0, y, 0))
}

/// How often each state was given.
fn counts(runs: &[Run]) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for state in runs.iter().flat_map(|run| run.writes.values()) {
        let values = state.properties().map(|(_, value)| format!(" {value}"));
        *counts.entry(format!("{}{}", state.name(), values.collect::<String>())).or_default() += 1;
    }
    counts
}

fn states(kind: &str, y: i32) -> Vec<String> {
    counts(&runs(kind, y)).into_keys().collect()
}

/// Whether no seed changes what `test` says of the block at any place.
fn goes_by_place<T: PartialEq>(runs: &[Run], test: impl Fn(Block) -> T) -> bool {
    let mut first = BTreeMap::new();
    let mut all = runs.iter().flat_map(|run| &run.writes);
    all.all(|(at, state)| test(*first.entry(at).or_insert(*state)) == test(*state))
}

#[test]
fn weights_give_their_shares() {
    let runs = runs("weighted_state_provider", 0);
    let counts = counts(&runs);
    assert!((25..36).contains(&(10 * counts["tuff"] / counts["calcite"])), "{counts:?}");
    assert!(!goes_by_place(&runs, |state| state));
}

#[test]
fn axes_and_numbers_take_each_of_their_values() {
    assert_eq!(states("rotated_block_provider", 0), ["oak_log x", "oak_log y", "oak_log z"]);
    assert_eq!(states("randomized_int_state_provider", 0), ["cake 2", "cake 3", "cake 4"]);
}

#[test]
fn where_no_rule_applies_the_fallback_does() {
    assert_eq!(states("rule_based_state_provider", 0), ["clay"]);
    assert_eq!(states("rule_based_state_provider", 5), ["tuff"]);
}

#[test]
fn noise_goes_by_place_alone() {
    for kind in ["noise_provider", "dual_noise_provider"] {
        let runs = runs(kind, 0);
        assert!(goes_by_place(&runs, |state| state) && counts(&runs).len() > 1, "{kind}");
    }
}

#[test]
fn only_above_its_threshold_does_noise_leave_the_choice_to_chance() {
    let runs = runs("noise_threshold_provider", 0);
    assert_eq!(counts(&runs).len(), 3);
    assert!(goes_by_place(&runs, |state| state.name() == "calcite"));
    assert!(!goes_by_place(&runs, |state| state.name() == "clay"));
}
