//! The compiled form against the interpreter, and its ranges against its values.

use chunkboard_stepper::{ChunkPos, Evaluator, Pipeline};
use fastrand::Rng;
use serde_json::{Value, json};

use super::{EXAMPLE, example, graphs, layered, random_pack};
use crate::compile::CLIMATE;
use crate::compile::graph::{Graph, ON_PROBE, PROBE};
use crate::compile::lanes::first;
use crate::compile::machine::Machine;
use crate::compile::range::Range;
use crate::model::Route;
use crate::terrain::cells::{self, Cells, block_of};
use crate::terrain::site::Site;
use crate::{Generator, Optimisation};

fn is_same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}

fn is_within(value: f64, [low, high]: Range) -> bool {
    low.is_nan() || (low..=high).contains(&value)
}

#[derive(Debug, Default, PartialEq)]
struct Faults {
    values: usize,
    ranges: usize,
}

/// `squeeze` is a planted fault: it is applied to every range.
struct Check<'a> {
    site: Site<'a>,
    plain: Site<'a>,
    squeeze: fn(Range) -> Range,
    machine: Machine,
    faults: Faults,
}

impl Check<'_> {
    fn compare(&mut self, sample: impl Fn(&Site<'_>, &mut Machine) -> Vec<f64>) {
        let (ours, plain) =
            (sample(&self.site, &mut self.machine), sample(&self.plain, &mut self.machine));
        self.faults.values +=
            plain.iter().zip(ours.iter().cycle()).filter(|it| !is_same(*it.0, *it.1)).count();
    }

    /// Of every node, for each point and for all.
    fn ranges(&mut self, graph: &Graph, ys: &[i32]) {
        let mut run = self.site.run(graph, &mut self.machine);
        run.start_columns(&self.site.grid(4, 4), ys.len());
        run.move_to(16, ys.iter().copied());
        for (id, node) in
            graph.nodes.iter().enumerate().skip(PROBE).filter(|it| it.1.depends & ON_PROBE == 0)
        {
            let ([low, high], values) =
                (run.ranges(id).map(|it| *it), run.values(id, first(16 * ys.len())));
            let holds = |lane: &usize| {
                [node.range, [low[*lane], high[*lane]]]
                    .iter()
                    .all(|it| is_within(values[*lane], (self.squeeze)(*it)))
            };
            self.faults.ranges += (0..16 * ys.len()).filter(|it| !holds(it)).count();
        }
    }

    fn blocks(&mut self, route: Route, y: i32) {
        let (mut memory, mut interpreter, mut ranges) =
            (cells::Memory::default(), self.site.interpreter(), Vec::new());
        let mut cells = Cells::new(self.site, &mut memory);
        let (root, mut tiles) = (cells.root(route), cells.tiles([y].into_iter()));
        tiles.retain(|it| it.at[0] == 12 - it.at[2]);
        cells.narrow(&root, &mut tiles, |tile, range| {
            ranges.push((tile.at, range));
            false
        });
        for tile in tiles {
            let count = 16 * cells.tile_height as usize;
            for (lane, &value) in
                cells.values(&root, &tile, first(count))[..count].iter().enumerate()
            {
                let at =
                    self.site.world([0, 1, 2].map(|axis| tile.at[axis] + block_of(lane)[axis]));
                self.faults.values += usize::from(!is_same(
                    value,
                    interpreter.value(self.site.model.route(route), at, route.block_context()),
                ));
                self.faults.ranges += ranges
                    .iter()
                    .filter(|it| it.0 == tile.at && !is_within(value, (self.squeeze)(it.1)))
                    .count();
            }
        }
    }
}

fn somewhere(rng: &mut Rng) -> ChunkPos {
    let far = [4, 200, Generator::LIMIT as i32 - 16][rng.usize(..3)];
    ChunkPos::new(rng.i32(-far..far), rng.i32(-far..far))
}

fn faults(generator: &Generator, seed: u64, squeeze: fn(Range) -> Range) -> Faults {
    let (rng, plain) =
        (&mut Rng::with_seed(seed), generator.without(Optimisation::Compiling).unwrap());
    let (seeded, pos, span) =
        (generator.seeded(rng.i64(..)), somewhere(rng), generator.model().span);
    let site = generator.site(&seeded, pos);
    let mut check = Check {
        site,
        plain: plain.site(&seeded, pos),
        squeeze,
        machine: Machine::default(),
        faults: Faults::default(),
    };
    let ys: Vec<_> = (0..11).map(|_| rng.i32(span.bottom..span.top())).collect();
    for route in CLIMATE {
        check.compare(|site, machine| {
            site.in_columns(machine, (&site.programs.climate, [route]), &site.grid(4, 4), &ys)
                .concat()
        });
    }
    check.compare(|site, machine| site.levels(machine).map(f64::from).into());
    let points: Vec<_> = (0..150)
        .map(|_| site.world([rng.i32(-16..32), rng.i32(-99..99), rng.i32(-16..32)]))
        .collect();
    for route in [
        Route::Barrier,
        Route::Floodedness,
        Route::Spread,
        Route::Lava,
        Route::Erosion,
        Route::Depth,
    ] {
        check.compare(|site, machine| site.at_points(machine, route, &points));
    }
    for graph in [
        &site.programs.climate.graph,
        &site.programs.levels.graph,
        &site.programs.survey.graph,
        &site.programs.corners,
    ] {
        check.ranges(graph, &ys[..8]);
    }
    for (route, y) in
        [Route::Density, Route::Density, Route::VeinToggle, Route::VeinRidged, Route::VeinGap]
            .into_iter()
            .zip(ys)
    {
        check.blocks(route, y & !7);
    }
    check.faults
}

#[test]
fn values_have_the_interpreters_bits_and_stay_in_their_ranges() {
    for seed in graphs(300) {
        assert_eq!(
            faults(&random_pack::generator(seed, false), seed, |it| it),
            Faults::default(),
            "graph {seed}"
        );
    }
    for (dimension, seed) in (0..20).flat_map(|it| [("overworld", it), ("the_end", it)]) {
        assert_eq!(
            faults(&example(dimension), seed, |it| it),
            Faults::default(),
            "{dimension}, {seed}"
        );
    }
}

#[test]
fn a_reordered_sum_and_a_range_that_is_too_narrow_are_caught() {
    let reordered = example("overworld").without(Optimisation::OrderOfSums).unwrap();
    assert!((0..4).any(|seed| faults(&reordered, seed, |it| it).values > 0));
    assert!(
        faults(&example("overworld"), 1, |[low, high]| [low, high - (high - low) * 1e-9]).ranges
            > 0
    );
}

/// Solid throughout, but for what a noise hollows out between the heights 0 and 16.
fn band_of_tunnels() -> Generator {
    let y = json!({"type": "y_clamped_gradient", "from_y": -64, "to_y": 64, "from_value": -64, "to_value": 64});
    let point = |y: i32, value: Value| json!({"location": y, "derivative": 0, "value": value});
    let noise = json!({"type": "noise", "noise": "isles:fine", "xz_scale": 1, "y_scale": 0});
    let tunnels =
        json!({"coordinate": noise, "points": [point(-1, json!(-9)), point(1, json!(9))]});
    let points = [point(0, json!(1)), point(8, tunnels), point(16, json!(1))];
    let path = "isles/worldgen/noise_settings/isles";
    let settings = std::fs::read(format!("{EXAMPLE}/data/{path}.json")).unwrap();
    let mut settings: Value = serde_json::from_slice(&settings).unwrap();
    settings["noise_router"]["final_density"] =
        json!({"type": "spline", "spline": {"coordinate": y, "points": points}});
    layered([(path.into(), settings)])
}

#[test]
fn a_spline_of_the_height_settles_the_tiles_beyond_its_level_ends() {
    let generator = band_of_tunnels();
    let (seeded, mut memory) = (generator.seeded(1), cells::Memory::default());
    let mut cells = Cells::new(generator.site(&seeded, ChunkPos::new(0, 0)), &mut memory);
    let (root, mut tiles) = (cells.root(Route::Density), cells.tiles((-32..48).step_by(8)));
    cells.narrow(&root, &mut tiles, |_, [low, _]| low > 0.0);
    let mut open: Vec<_> = tiles.iter().map(|it| it.at[1]).collect();
    open.dedup();
    // The last is open since a gradient's range has a margin.
    assert_eq!(open, [0, 8, 16]);
    let plain = generator.without(Optimisation::Compiling).unwrap();
    let pos = ChunkPos::new(3, -2);
    assert!(chunk(&generator, 1, pos) == chunk(&plain, 1, pos));
}

/// Biomes, and the blocks after each stage.
fn chunk(generator: &Generator, seed: i64, pos: ChunkPos) -> (Vec<u16>, [Vec<u64>; 3]) {
    let mut pipeline = Pipeline::builder("check");
    let stages = generator.add_stages(&mut pipeline);
    let pipeline = pipeline.build().unwrap();
    let mut evaluator = Evaluator::new(&pipeline, seed);
    let blocks = [stages.noise, stages.surface, stages.carvers]
        .map(|it| evaluator.get(it, pos).unwrap().as_words().into());
    (evaluator.get(stages.climate, pos).unwrap().into(), blocks)
}

#[test]
fn no_optimisation_changes_a_block() {
    use Optimisation::*;
    let each = [
        Folding,
        Sharing,
        Hoisting,
        Branches,
        Cells,
        Vectors,
        BiomeColumns,
        CalmAquifers,
        SurfaceLayers,
        KeptTunnels,
    ];
    let random = graphs(60).map(|it| random_pack::generator(it, false));
    let examples = ["overworld"; 9].into_iter().chain(["the_end"]).map(example);
    for (seed, generator) in (0..).zip(random.chain(examples)) {
        let pos = somewhere(&mut Rng::with_seed(seed as u64));
        let ours = chunk(&generator, seed, pos);
        for off in [Compiling, each[seed as usize % each.len()]] {
            let other = chunk(&generator.without(off).unwrap(), seed, pos);
            assert!(ours.0 == other.0, "the biomes of graph {seed}, without {off:?}");
            assert_eq!(
                (0..3).find(|&it| ours.1[it] != other.1[it]),
                None,
                "a stage of graph {seed}, without {off:?}"
            );
        }
    }
}
