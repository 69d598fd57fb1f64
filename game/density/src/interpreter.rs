//! Density functions computed plainly, a point at a time. The compiled form must give its bits.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::math::{lerp, search_next, search_start};
use crate::model::function::{Function, Shared, Shift};
use crate::noise::simplex::NearIslands;
use crate::seeded::Seeded;

/// What the game's caches do to a value, which depends on who asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Context {
    /// Nothing: the point lies outside the chunk that is being made.
    Far,
    /// `flat_cache` takes the value at y = 0 and the multiples of 4 below x and z.
    Near,
    /// Also, `interpolated` goes between the corners of a cell: along y, then x, then z.
    Block,
    /// The same along x, then y, then z: within `cache_all_in_cell`, and in the final density.
    Cell,
}

impl Context {
    pub fn in_cell_cache(self) -> Self {
        if self == Self::Block { Self::Cell } else { self }
    }

    /// For a point that the function itself chose.
    pub fn elsewhere(self) -> Self {
        if self == Self::Far { self } else { Self::Near }
    }
}

pub(crate) struct Interpreter<'a> {
    seeded: &'a Seeded,
    cell: [i32; 3],
    corners: FxHashMap<(*const Function, [i32; 3]), f64>,
    islands: NearIslands,
}

impl<'a> Interpreter<'a> {
    pub fn new(seeded: &'a Seeded, [width, height]: [i32; 2]) -> Self {
        Self {
            seeded,
            cell: [width, height, width],
            corners: FxHashMap::default(),
            islands: NearIslands::default(),
        }
    }

    pub fn value(&mut self, function: &Function, at: [i32; 3], context: Context) -> f64 {
        let (noises, [x, y, z]) = (&self.seeded.noises, at.map(f64::from));
        let scaled = |by: &[f64; 3]| [x * by[0], y * by[1], z * by[2]];
        let mut of = |part: &Shared| self.value(part, at, context);
        match function {
            Function::Constant(value) => *value,
            Function::Unary(op, a) => op.of(of(a)),
            Function::Binary(op, a, b) => op.of(of(a), of(b)),
            Function::Extreme { op, first, second, declared } => {
                let ([from, below], first) = (op.decided(*declared), of(first));
                if (from..below).contains(&first) { first } else { op.of(first, of(second)) }
            }
            Function::Gradient(gradient) => gradient.at(y),
            Function::Noise { noise, scale, shift: None } => noises[*noise].at(scaled(scale)),
            Function::Noise { noise, scale, shift: Some(shift) } => {
                noises[*noise].at([0, 1, 2].map(|axis| scaled(scale)[axis] + of(&shift[axis])))
            }
            Function::Shift(shift, noise) => {
                let point = match shift {
                    Shift::Xyz => [x, y, z],
                    Shift::X0z => [x, 0.0, z],
                    Shift::Zx0 => [z, x, 0.0],
                };
                noises[*noise].at(point.map(|it| it * 0.25)) * 4.0
            }
            Function::Blended { noises: [lower, upper, chooser], scale, divisor } => {
                let point = scaled(scale);
                let t = (noises[*chooser].at([0, 1, 2].map(|it| point[it] / divisor[it])) / 10.0
                    + 1.0)
                    / 2.0;
                let [lower, upper] = [lower, upper].map(|it| noises[*it].at(point) / 512.0);
                (if t <= 0.0 {
                    lower
                } else if t >= 1.0 {
                    upper
                } else {
                    lerp(t, lower, upper)
                }) / 128.0
            }
            Function::EndIslands => self.seeded.islands.at([at[0], at[2]], &mut self.islands),
            Function::RangeChoice { input, range, inside, outside } => {
                let is_inside = (range[0]..range[1]).contains(&of(input));
                of(if is_inside { inside } else { outside })
            }
            Function::IntervalSelect { input, thresholds, functions } => {
                let input = of(input);
                of(&functions
                    [thresholds.iter().position(|it| input < *it).unwrap_or(thresholds.len())])
            }
            Function::Spline { coordinates, spline } => {
                let coordinates: Vec<_> = coordinates.iter().map(of).collect();
                spline.at::<false>(&|it| coordinates[it] as f32).into()
            }
            Function::TopSurface { density, upper, lower, step } => {
                let start = Some(search_start(of(upper), *step));
                let mut ys = std::iter::successors(start, |y| Some(search_next(*y, *step)))
                    .take_while(|y| *y >= (*lower).into())
                    .map(|y| y as i32);
                let found =
                    ys.find(|&y| self.value(density, [at[0], y, at[2]], context.elsewhere()) > 0.0);
                found.unwrap_or(*lower).into()
            }
            Function::FlatCache(inner) if context != Context::Far => {
                self.value(inner, [at[0] & !3, 0, at[2] & !3], Context::Near)
            }
            Function::Interpolated(inner) if context != context.elsewhere() => {
                self.interpolate(inner, at, context)
            }
            Function::FlatCache(inner) | Function::Interpolated(inner) => of(inner),
            Function::CellCache(inner) => self.value(inner, at, context.in_cell_cache()),
        }
    }

    fn interpolate(&mut self, function: &Shared, at: [i32; 3], context: Context) -> f64 {
        let cell = self.cell;
        let [x, y, z] = [0, 1, 2]
            .map(|axis| f64::from(at[axis].rem_euclid(cell[axis])) / f64::from(cell[axis]));
        let mut corner = |side: [i32; 3]| {
            let at =
                [0, 1, 2].map(|axis| (at[axis].div_euclid(cell[axis]) + side[axis]) * cell[axis]);
            let key = (Arc::as_ptr(function), at);
            self.corners.get(&key).copied().unwrap_or_else(|| {
                let value = self.value(function, at, Context::Near);
                *self.corners.entry(key).or_insert(value)
            })
        };
        let mut face = |dz| {
            let [a, b, c, d] = [[0, 0, dz], [1, 0, dz], [0, 1, dz], [1, 1, dz]].map(&mut corner);
            match context {
                Context::Cell => lerp(y, lerp(x, a, b), lerp(x, c, d)),
                _ => lerp(x, lerp(y, a, c), lerp(y, b, d)),
            }
        };
        lerp(z, face(0), face(1))
    }
}
