//! The chunk that a stage is making, and the ways to sample its functions.

use chunkboard_voxel::Block;

use super::nearest::Index;
use crate::compile::graph::{AXES, Graph, ON_Y};
use crate::compile::lanes::{each, first, those};
use crate::compile::machine::{Machine, Run};
use crate::compile::{Program, Programs};
use crate::interpreter::{Context, Interpreter};
use crate::model::{Model, Route};
use crate::noise::LANES;
use crate::seeded::Seeded;
use crate::tuning::{Optimisation, Tuning};

pub(super) fn block(name: &str) -> Block {
    Block::named(name).expect("it is a block")
}

/// A dimension, compiled, with a seed, and one chunk of it.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub model: &'a Model,
    pub programs: &'a Programs,
    pub index: Option<&'a Index>,
    pub tuning: Tuning,
    pub seeded: &'a Seeded,
    /// The x and z of its first block.
    pub origin: [i32; 2],
    /// For x and for z, from `origin`: the first block at which `flat_cache` snaps, and the first past those.
    pub snapped: [[i32; 2]; 2],
}

impl<'a> Site<'a> {
    /// The world's position for one whose x and z are within the chunk.
    #[inline(always)]
    pub fn world(&self, [x, y, z]: [i32; 3]) -> [i32; 3] {
        [self.origin[0] + x, y, self.origin[1] + z]
    }

    /// The x and z of `side`×`side` columns, `step` apart and z slowest.
    pub fn grid(&self, side: i32, step: i32) -> Vec<[i32; 2]> {
        (0..side * side)
            .map(|at| [self.origin[0] + at % side * step, self.origin[1] + at / side * step])
            .collect()
    }

    pub fn run(&self, graph: &'a Graph, machine: &'a mut Machine) -> Run<'a> {
        Run::new(graph, self.seeded, self.tuning, machine)
    }

    pub fn interpreter(&self) -> Interpreter<'a> {
        Interpreter::new(self.seeded, self.model.cell)
    }

    /// Each route's values in up to 128 columns, y slowest. Those of a route that does not depend on
    /// y may come for the first y alone.
    pub fn in_columns<const N: usize>(
        &self,
        machine: &mut Machine,
        (program, routes): (&Program, [Route; N]),
        columns: &[[i32; 2]],
        ys: &[i32],
    ) -> [Vec<f64>; N] {
        if !self.tuning.has(Optimisation::Compiling) {
            let mut interpreter = self.interpreter();
            let points = || ys.iter().flat_map(|y| columns.iter().map(|[x, z]| [*x, *y, *z]));
            return routes.map(|it| {
                points()
                    .map(|at| interpreter.value(self.model.route(it), at, Context::Near))
                    .collect()
            });
        }
        let (mut run, mut all) = (self.run(&program.graph, machine), [const { Vec::new() }; N]);
        let layers = ys.len().min(LANES / columns.len());
        run.start_columns(columns, layers);
        for ys in ys.chunks(layers) {
            run.move_to(columns.len(), ys.iter().copied());
            for (values, route) in all.iter_mut().zip(routes) {
                let root = program.root(route, Context::Near);
                let is_flat = program.graph.nodes[root].depends & ON_Y == 0
                    && self.tuning.has(Optimisation::Hoisting);
                let count =
                    columns.len() * if is_flat { values.is_empty().into() } else { ys.len() };
                values.extend(&run.values(root, first(count))[..count]);
            }
        }
        all
    }

    /// A route's values anywhere, as the game has them while it makes this chunk.
    pub fn at_points(&self, machine: &mut Machine, route: Route, points: &[[i32; 3]]) -> Vec<f64> {
        let is_near = |[x, _, z]: [i32; 3]| {
            let within = [x - self.origin[0], z - self.origin[1]];
            within.iter().zip(self.snapped).all(|(it, [from, to])| (from..to).contains(it))
        };
        if !self.tuning.has(Optimisation::Compiling) {
            let (mut interpreter, function) = (self.interpreter(), self.model.route(route));
            let context = |at| if is_near(at) { Context::Near } else { Context::Far };
            return points.iter().map(|&at| interpreter.value(function, at, context(at))).collect();
        }
        let (program, mut values) = (&self.programs.points, vec![0.0; points.len()]);
        let roots = [Context::Near, Context::Far].map(|it| program.root(route, it));
        let mut run = self.run(&program.graph, machine);
        for (points, values) in points.chunks(LANES).zip(values.chunks_mut(LANES)) {
            run.start(points.len());
            for axis in AXES {
                run.given(axis)
                    .iter_mut()
                    .zip(points)
                    .for_each(|(lane, at)| *lane = at[axis].into());
            }
            let all = first(points.len());
            let near = if roots[0] == roots[1] {
                all
            } else {
                those(all, |it| points.get(it).is_some_and(|it| is_near(*it)))
            };
            for (root, mask) in roots.into_iter().zip([near, all & !near]) {
                let lanes = run.values(root, mask);
                each(mask).for_each(|lane| values[lane] = lanes[lane]);
            }
        }
        values
    }

    /// Roughly how high the ground is in each 4×4 columns of the chunk, by z and x.
    pub fn levels(&self, machine: &mut Machine) -> Levels {
        let levels = self.levels_at(machine, &self.grid(4, 4));
        std::array::from_fn(|at| levels[at])
    }

    /// The same in up to 128 columns whose x and z are multiples of 4.
    pub fn levels_at(&self, machine: &mut Machine, columns: &[[i32; 2]]) -> Vec<i32> {
        let wanted = (&self.programs.levels, [Route::SurfaceLevel]);
        let [levels] = self.in_columns(machine, wanted, columns, &[0]);
        // Far outside any world, and small enough to add to.
        levels.iter().map(|it| (it.floor() as i32).clamp(-1 << 24, 1 << 24)).collect()
    }
}

pub(crate) type Levels = [i32; 16];
