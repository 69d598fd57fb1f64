//! Where each placement modifier puts a feature.

use std::collections::BTreeSet;

use super::examples::{one_block, placed, simply};
use crate::testing::*;

fn stone() -> Bed {
    Bed::new(&[("stone", 64)])
}

/// By seed, the places in order.
fn places(bed: &Bed, placement: Value, origin: Pos) -> Vec<Vec<Pos>> {
    let runs = bed.runs(placed(one_block(simply("tuff")), placement), origin);
    runs.into_iter().map(|run| run.places).collect()
}

/// For a modifier that does not draw.
fn always(bed: &Bed, modifier: &Value, origin: Pos) -> Vec<Pos> {
    let mut all = places(bed, json!([modifier]), origin);
    all.dedup();
    assert_eq!(all.len(), 1);
    all.remove(0)
}

#[test]
fn each_copy_is_spread_over_the_square_and_the_range_of_heights() {
    let height = json!({"type": "uniform", "min_inclusive": {"above_bottom": 70}, "max_inclusive": {"absolute": 8}});
    let placement = json!([{"type": "count", "count": 20}, {"type": "in_square"}, {"type": "height_range", "height": height}]);
    let all = places(&stone(), placement, Pos::default()).concat();
    assert_eq!(all.len(), 20 * 24);
    let values = |axis: fn(&Pos) -> i32| all.iter().map(axis).collect::<BTreeSet<_>>();
    assert_eq!(values(|at| at.x), (0..16).collect());
    assert_eq!(values(|at| at.y), (6..=8).collect());
    assert_eq!(values(|at| at.z), (0..16).collect());
}

#[test]
fn rarity_keeps_about_one_in_its_chance() {
    let placement =
        json!([{"type": "count", "count": 100}, {"type": "rarity_filter", "chance": 4}]);
    let kept = places(&stone(), placement, ORIGIN).concat().len();
    assert!((540..660).contains(&kept), "{kept}");
}

#[test]
fn an_offset_moves_along_both_level_axes() {
    let offset = json!({"type": "random_offset", "xz_spread": -3, "y_spread": 2});
    assert_eq!(always(&stone(), &offset, ORIGIN), [ORIGIN.offset(-3, 2, -3)]);
}

#[test]
fn a_heightmap_gives_nothing_over_the_void() {
    let floor = json!({"type": "heightmap", "heightmap": "OCEAN_FLOOR"});
    assert_eq!(always(&Bed::new(&[("stone", 60), ("water", 9)]), &floor, ORIGIN), [ORIGIN.up(-4)]);
    assert_eq!(always(&Bed::default(), &floor, ORIGIN), []);
}

#[test]
fn every_floor_is_found_from_the_top_down_but_none_on_bedrock() {
    let layers = [("bedrock", 4), ("air", 6), ("stone", 4), ("lava", 6), ("stone", 44)];
    let placement = json!([{"type": "count_on_every_layer", "count": 2}]);
    for all in places(&Bed::new(&layers), placement, Pos::default()) {
        assert_eq!(all.iter().map(|at| at.y).collect::<Vec<_>>(), [0, 0, -50, -50]);
    }
}

#[test]
fn only_the_fixed_places_in_the_chunk_are_used() {
    let fixed = json!({"type": "fixed_placement", "positions": [[15, 3, 0], [16, 3, 0], [0, 3, -1], [1, 2, 3]]});
    assert_eq!(always(&stone(), &fixed, ORIGIN), [Pos::new(15, 3, 0), Pos::new(1, 2, 3)]);
}

#[test]
fn a_scan_ends_at_its_target_its_last_step_or_what_is_not_allowed() {
    let scan = json!({
        "type": "environment_scan", "direction_of_search": "down", "max_steps": 5,
        "target_condition": {"type": "solid"},
        "allowed_search_condition": {"type": "matching_blocks", "blocks": "air"},
    });
    assert_eq!(always(&stone(), &scan, ORIGIN.up(4)), [ORIGIN.below()]);
    assert_eq!(always(&stone(), &scan, ORIGIN.up(5)), []);
    assert_eq!(always(&stone().block(ORIGIN, "water"), &scan, ORIGIN.up(2)), []);
}

#[test]
fn counts_follow_the_noise() {
    let noise = chunkboard_density::ground::patch_noise(8.0 / 200.0, 8.0 / 200.0);
    let count = |modifier| always(&stone(), &modifier, ORIGIN).len();
    let around = |level| json!({"type": "noise_threshold_count", "noise_level": level, "below_noise": 2, "above_noise": 5});
    assert_eq!([noise + 0.01, noise - 0.01].map(around).map(count), [2, 5]);
    let scaled = |offset| json!({"type": "noise_based_count", "noise_to_count_ratio": 10, "noise_factor": 200, "noise_offset": offset});
    assert_eq!([0.65 - noise, -0.65 - noise].map(scaled).map(count), [7, 0]);
}

#[test]
fn the_filters_of_the_surface_include_their_ends() {
    let near = json!({"type": "surface_relative_threshold_filter", "heightmap": "WORLD_SURFACE", "min_inclusive": -1, "max_inclusive": 2});
    assert_eq!([-2, -1, 2, 3].map(|y| always(&stone(), &near, ORIGIN.up(y)).len()), [0, 1, 1, 0]);
    let shallow = json!({"type": "surface_water_depth_filter", "max_water_depth": 2});
    let under = |depth| always(&Bed::new(&[("stone", 64), ("water", depth)]), &shallow, ORIGIN);
    assert_eq!([2, 3].map(|depth| under(depth).len()), [1, 0]);
}

#[test]
fn a_factor_that_throws_the_noise_beyond_its_grid_is_refused() {
    let count = json!({"type": "noise_based_count", "noise_to_count_ratio": 1, "noise_factor": 0});
    let error = Bed::default().error(placed("sample:no_op", json!([count])));
    assert!(error.contains("noise_factor: it is nearer to zero than the limit of 0.05"), "{error}");
}
