//! Seeded random functions, surface rules and biome tables, over the example pack.

use fastrand::Rng;
use serde_json::{Value, json};

use super::layered;
use crate::Generator;

const NOISES: [&str; 4] = ["isles:wide", "isles:warmth", "isles:fine", "isles:hollow"];
const BIOMES: [&str; 6] =
    ["plains", "ocean", "frozen_ocean", "snowy_plains", "eroded_badlands", "dripstone_caves"];
const BLOCKS: [&str; 7] = ["dirt", "grass_block", "sand", "tuff", "ice", "air", "water"];

struct Maker {
    rng: Rng,
    /// Leaves out what deepslate does otherwise than the game, and what magnifies its rounding.
    is_mild: bool,
    has_islands: bool,
    named: usize,
}

impl Maker {
    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.rng.usize(..all.len())]
    }

    fn number(&mut self) -> f64 {
        match self.rng.u8(..12) {
            0..3 if !self.is_mild => self.pick(&[0.0, -0.0, 1.0, -1.0, 0.5, 64.0, -1e6, 1e-300]),
            _ => self.rng.f64() * 3.0 - 1.5,
        }
    }

    fn rising(&mut self, count: usize) -> Vec<f64> {
        let mut all: Vec<_> = (0..count).map(|_| self.number()).collect();
        all.sort_by(f64::total_cmp);
        all
    }

    fn leaf(&mut self, in_search: bool) -> Value {
        let (noise, y) = (self.pick(&NOISES), self.rng.i32(-40..20));
        match self.rng.u8(..16) {
            0 | 1 => json!(self.number()),
            2 => json!({"type": self.pick(&["shift", "shift_a", "shift_b"]), "argument": noise}),
            3 if self.has_islands => {
                json!({"type": self.pick(&["end_islands", "blend_alpha", "blend_offset", "beardifier"])})
            }
            4 => {
                json!({"type": "old_blended_noise", "xz_scale": 0.1 + self.rng.f64(), "y_scale": 0.1 + self.rng.f64(),
                "xz_factor": 80, "y_factor": self.rng.i32(20..200), "smear_scale_multiplier": self.rng.i32(1..=8)})
            }
            5..8 => {
                json!({"type": "y_clamped_gradient", "from_y": y, "to_y": y + self.rng.i32(i32::from(self.is_mild)..50),
                "from_value": 3.0 * self.number(), "to_value": 3.0 * self.number()})
            }
            8..11 if self.named > 0 && !in_search => {
                json!(format!("random:{}", self.rng.usize(..self.named)))
            }
            // It overflows near the origin, far from it, or not quite.
            11 if !self.is_mild && self.rng.u8(..4) == 0 => {
                json!({"type": "noise", "noise": noise, "xz_scale": self.pick(&[1e16, 1e22, 1e27]), "y_scale": 0})
            }
            _ => {
                json!({"type": "noise", "noise": noise, "xz_scale": self.pick(&[0.0, 0.25, 1.0, 3.3]), "y_scale": self.pick(&[0.0, 0.0, 1.0, -2.5])})
            }
        }
    }

    fn spline(&mut self, depth: u32, in_search: bool) -> Value {
        let point = |this: &mut Self, nth: i32| {
            let value = if depth > 0 && this.rng.bool() {
                this.spline(depth - 1, in_search)
            } else {
                json!(this.number() as f32)
            };
            json!({"location": f64::from(nth) * 0.4 + 0.3 * this.rng.f64(), "derivative": this.number() * f64::from(this.rng.u8(..2)), "value": value})
        };
        let mut points: Vec<_> = (-2..self.rng.i32(-1..3)).map(|nth| point(self, nth)).collect();
        if !self.is_mild && self.rng.u8(..3) == 0 {
            self.rng.shuffle(&mut points);
        }
        json!({"coordinate": self.function(depth, in_search), "points": points})
    }

    fn function(&mut self, depth: u32, in_search: bool) -> Value {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(in_search) };
        let part = |this: &mut Self| {
            let depth = this.rng.u32(depth / 2..=depth);
            this.function(depth, in_search)
        };
        let unary = [
            "abs",
            "square",
            "cube",
            "half_negative",
            "quarter_negative",
            "squeeze",
            "blend_density",
            "flat_cache",
            "cache_once",
            "invert",
        ];
        let [low, high] = self.rising(2)[..] else { unreachable!() };
        match self.rng.u8(..20) {
            0..4 => {
                json!({"type": self.pick(&unary[..10 - usize::from(self.is_mild)]), "argument": part(self)})
            }
            4..6 if !(in_search && self.is_mild) => {
                json!({"type": self.pick(&["interpolated", "interpolated", "cache_all_in_cell"]), "argument": part(self)})
            }
            6 | 7 => json!({"type": "clamp", "input": part(self), "min": low, "max": high}),
            8 | 9 => {
                json!({"type": "range_choice", "input": part(self), "min_inclusive": low, "max_exclusive": high,
                "when_in_range": part(self), "when_out_of_range": part(self)})
            }
            10 => {
                json!({"type": "interval_select", "input": part(self), "thresholds": [low, high], "functions": [part(self), part(self), part(self)]})
            }
            11 => json!({"type": "spline", "spline": self.spline(depth.min(1), in_search)}),
            12 => {
                json!({"type": "shifted_noise", "noise": self.pick(&NOISES), "xz_scale": 0.5, "y_scale": self.pick(&[0.0, 1.0]),
                "shift_x": part(self), "shift_y": self.number(), "shift_z": part(self)})
            }
            13 if !in_search => {
                json!({"type": "mul", "argument1": 0.03, "argument2": self.search(depth.min(2))})
            }
            _ => {
                json!({"type": self.pick(&["add", "add", "mul", "min", "max"]), "argument1": part(self), "argument2": part(self)})
            }
        }
    }

    fn search(&mut self, depth: u32) -> Value {
        let upper = json!({"type": "add", "argument1": 20.5, "argument2": {"type": "clamp", "input": self.function(depth, true), "min": -9, "max": 9}});
        json!({"type": "find_top_surface", "density": self.function(depth, true), "upper_bound": upper,
            "lower_bound": self.rng.i32(-30..10), "cell_height": self.rng.i32(7..20)})
    }

    fn condition(&mut self) -> Value {
        let (flag, y, [low, high]) =
            (self.rng.bool(), self.rng.i32(-32..32), [self.rng.f64() - 1.0, self.rng.f64()]);
        let (times, range) =
            if self.is_mild { (0, 0) } else { (self.rng.i32(-2..3), self.rng.i32(-1..2) * 5) };
        match self.rng.u8(..if self.is_mild { 4 } else { 11 }) {
            0 => json!({"type": "not", "invert": self.condition()}),
            1 => {
                json!({"type": "y_above", "anchor": {"absolute": y}, "surface_depth_multiplier": times, "add_stone_depth": flag})
            }
            2 => {
                json!({"type": "water", "offset": y / 4, "surface_depth_multiplier": times, "add_stone_depth": flag})
            }
            3 | 4 => {
                json!({"type": "stone_depth", "offset": y / 8, "add_surface_depth": times > 0, "secondary_depth_range": range,
                "surface_type": if flag || self.is_mild { "floor" } else { "ceiling" }})
            }
            5 | 6 => json!({"type": "biome", "biome_is": [self.pick(&BIOMES), self.pick(&BIOMES)]}),
            7 => {
                json!({"type": "noise_threshold", "noise": self.pick(&NOISES), "min_threshold": low, "max_threshold": high, "is_3d": flag})
            }
            8 => {
                json!({"type": "vertical_gradient", "random_name": "any", "true_at_and_below": {"absolute": y}, "false_at_and_above": {"absolute": y + 4 * times}})
            }
            _ => {
                json!({"type": self.pick(&["steep", "hole", "temperature", "above_preliminary_surface"])})
            }
        }
    }

    fn rule(&mut self, depth: u32) -> Value {
        if depth == 0 && !self.is_mild && self.rng.u8(..6) == 0 {
            return json!({"type": "bandlands"});
        }
        let Some(depth) = depth.checked_sub(1) else {
            return json!({"type": "block", "result_state": {"Name": self.pick(&BLOCKS)}});
        };
        let rules: Vec<_> = (0..3).map(|_| json!({"type": "condition", "if_true": self.condition(), "then_run": self.rule(depth)})).collect();
        json!({"type": "sequence", "sequence": rules})
    }

    /// On a coarse grid, so that many are equally near.
    fn biome(&mut self) -> Value {
        let mut row = json!({"biome": self.pick(&BIOMES), "parameters": {"offset": self.pick(&[0.0, 0.0, 0.25])}});
        for key in ["temperature", "humidity", "continentalness", "erosion", "depth", "weirdness"] {
            let from = if self.is_mild {
                self.rng.f64() * 2.0 - 1.0
            } else {
                f64::from(self.rng.i32(-4..2)) / 2.0
            };
            row["parameters"][key] = json!([
                from,
                if self.is_mild { from } else { (from + self.pick(&[0.0, 2.0, 3.0])).min(2.0) }
            ]);
        }
        row
    }
}

pub fn generator(seed: u64, is_mild: bool) -> Generator {
    let (mut maker, mut files) = (
        Maker { rng: Rng::with_seed(seed), is_mild, has_islands: seed % 2 == 1, named: 0 },
        Vec::new(),
    );
    while maker.named < 4 {
        files.push((
            format!("random/worldgen/density_function/{}", maker.named),
            maker.function(3, false),
        ));
        maker.named += 1;
    }
    let mut router = json!({"preliminary_surface_level": maker.search(2)});
    let climate = ["temperature", "vegetation", "continents", "erosion", "ridges"];
    let is_flat = maker.rng.bool();
    for key in climate {
        router[key] = json!({"type": if is_flat { "flat_cache" } else { "cache_once" }, "argument": maker.function(2, false)});
    }
    for key in "depth barrier fluid_level_floodedness fluid_level_spread lava vein_toggle vein_ridged vein_gap".split(' ') {
        router[key] = maker.function(3, false);
    }
    let slope = json!({"type": "y_clamped_gradient", "from_y": -32, "to_y": 32, "from_value": 2, "to_value": -2});
    let ground = json!({"type": "interpolated", "argument": {"type": "add", "argument1": slope, "argument2": maker.function(5, false)}});
    router["final_density"] = json!({"type": maker.pick(&["add", "min", "max"]), "argument1": ground, "argument2": maker.function(3, false)});
    let (across, up) =
        if is_mild { (1, 2) } else { (maker.pick(&[1, 1, 2, 4]), maker.rng.i32(1..=4)) };
    let settings = json!({
        "sea_level": maker.rng.i32(-20..20), "default_block": {"Name": "stone"},
        "default_fluid": {"Name": if is_mild { "water" } else { maker.pick(&["water", "water", "lava", "air"]) }},
        "aquifers_enabled": !is_mild && maker.rng.u8(..4) > 0, "ore_veins_enabled": !is_mild, "legacy_random_source": !is_mild && maker.rng.bool(),
        "noise": {"min_y": -32, "height": 64, "size_horizontal": across, "size_vertical": up},
        "noise_router": router, "surface_rule": maker.rule(3),
    });
    let biomes: Vec<_> = (0..maker.pick(&[1, 5, 50, 300])).map(|_| maker.biome()).collect();
    let dimension = json!({
        "type": {"min_y": -32, "height": 64, "has_skylight": true, "has_ceiling": false},
        "generator": {"type": "noise", "settings": settings, "biome_source": {"type": "multi_noise", "biomes": biomes}},
    });
    layered(files.into_iter().chain([("minecraft/dimension/overworld".into(), dimension)]))
}
