//! Density functions as packs write them.

use std::sync::Arc;

use chunkboard_pack::provider::YS;
use chunkboard_pack::{At, Library, Result};
use rustc_hash::FxHashMap;

use super::declared::{self, Declared};
use super::noises::{NoiseId, Noises};
use super::spline::{Point, Spline};
use crate::math::{Binary, Gradient, Unary, max};

const TYPES: &str = "abs add beardifier blend_alpha blend_density blend_offset cache_2d \
    cache_all_in_cell cache_once clamp constant cube end_islands find_top_surface flat_cache \
    half_negative interpolated interval_select invert max min mul noise old_blended_noise \
    quarter_negative range_choice shift shift_a shift_b shifted_noise spline square squeeze \
    y_clamped_gradient";
/// What `old_blended_noise` multiplies its scales by.
const BLENDED_SCALE: f64 = 684.412;

/// A named function is read once, and shared by all that use it.
pub(crate) type Shared = Arc<Function>;

/// Where `shift`, `shift_a` and `shift_b` sample their noise.
#[derive(Clone, Copy)]
pub(crate) enum Shift {
    Xyz,
    X0z,
    Zx0,
}

pub(crate) enum Function {
    Constant(f64),
    Unary(Unary, Shared),
    Binary(Binary, Shared, Shared),
    /// `min` or `max`, which is its first operand wherever that beats the bounds `declared` for the second.
    Extreme {
        op: Binary,
        first: Shared,
        second: Shared,
        declared: Declared,
    },
    Gradient(Gradient),
    /// Scales and shifts are by axis.
    Noise {
        noise: NoiseId,
        scale: [f64; 3],
        shift: Option<[Shared; 3]>,
    },
    Shift(Shift, NoiseId),
    Blended {
        noises: [NoiseId; 3],
        scale: [f64; 3],
        divisor: [f64; 3],
    },
    EndIslands,
    RangeChoice {
        input: Shared,
        range: [f64; 2],
        inside: Shared,
        outside: Shared,
    },
    IntervalSelect {
        input: Shared,
        thresholds: Vec<f64>,
        functions: Vec<Shared>,
    },
    Spline {
        coordinates: Vec<Shared>,
        spline: Arc<Spline>,
    },
    TopSurface {
        density: Shared,
        upper: Shared,
        lower: i32,
        step: i32,
    },
    FlatCache(Shared),
    Interpolated(Shared),
    CellCache(Shared),
}

/// How far below it a function's parts lie, and whether one of them searches for a surface.
#[derive(Clone, Copy, Default)]
struct Extent {
    depth: usize,
    searches: bool,
}

/// A function that has been read.
#[derive(Clone)]
struct Part {
    function: Shared,
    declared: Declared,
}

impl Part {
    fn new(function: Function, declared: Declared) -> Self {
        Self { function: function.into(), declared }
    }

    fn constant(value: f64) -> Self {
        Self::new(Function::Constant(value), [value; 2])
    }

    fn then(self, op: Unary) -> Self {
        Self::new(Function::Unary(op, self.function), declared::unary(op, self.declared))
    }
}

#[derive(Default)]
pub(super) struct Functions {
    pub names_bending: bool,
    named: FxHashMap<String, (Part, Extent)>,
}

impl Functions {
    pub fn read(
        &mut self,
        library: &mut Library<'_>,
        noises: &mut Noises,
        at: At<'_>,
    ) -> Result<Shared> {
        let mut reader = Reader {
            named: &mut self.named,
            names_bending: &mut self.names_bending,
            library,
            noises,
            depth: 0,
            below: Extent::default(),
        };
        Ok(reader.function(at)?.function)
    }
}

struct Reader<'a, 'b> {
    named: &'a mut FxHashMap<String, (Part, Extent)>,
    names_bending: &'a mut bool,
    library: &'a mut Library<'b>,
    noises: &'a mut Noises,
    depth: usize,
    /// Of the parts read so far.
    below: Extent,
}

impl Reader<'_, '_> {
    fn function(&mut self, at: At<'_>) -> Result<Part> {
        self.deeper(at, |this| match at.as_text() {
            Some(_) => this.named(&at.name()?, at),
            None if at.is_object() => this.typed(at),
            None => at.number().map(Part::constant),
        })
    }

    /// Counts a level of the recursions that read, compile and compute.
    fn deeper<T>(&mut self, at: At<'_>, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let beside = std::mem::take(&mut self.below);
        self.depth += 1;
        Library::check_depth(self.depth, at)?;
        let value = read(self)?;
        Library::check_depth(self.depth + self.below.depth, at)?;
        self.depth -= 1;
        let Extent { depth, searches } = self.below;
        self.below =
            Extent { depth: beside.depth.max(depth + 1), searches: beside.searches || searches };
        Ok(value)
    }

    fn named(&mut self, name: &str, at: At<'_>) -> Result<Part> {
        if !self.named.contains_key(name) {
            let document = self.library.get("worldgen/density_function", name, at)?;
            self.library.enter(name, at)?;
            let part = self.function(document.root())?;
            self.library.leave();
            self.named.insert(name.into(), (part, self.below));
        }
        let part;
        (part, self.below) = self.named[name].clone();
        Ok(part)
    }

    fn part(&mut self, at: At<'_>, key: &str) -> Result<Part> {
        self.function(at.get(key)?)
    }

    /// The work is done in other frames, which keeps those of this recursion small.
    fn typed(&mut self, at: At<'_>) -> Result<Part> {
        match at.kind()? {
            "abs" => self.unary(at, Unary::Abs),
            "square" => self.unary(at, Unary::Square),
            "cube" => self.unary(at, Unary::Cube),
            "half_negative" => self.unary(at, Unary::ScaleNegative(0.5)),
            "quarter_negative" => self.unary(at, Unary::ScaleNegative(0.25)),
            "invert" => self.unary(at, Unary::Invert),
            "squeeze" => self.unary(at, Unary::Squeeze),
            "clamp" => self.clamp(at),
            "add" => self.binary(at, Binary::Add),
            "mul" => self.binary(at, Binary::Mul),
            "min" => self.binary(at, Binary::Min),
            "max" => self.binary(at, Binary::Max),
            "flat_cache" => self.cache(at, Function::FlatCache),
            "interpolated" => self.cache(at, Function::Interpolated),
            "cache_all_in_cell" => self.cache(at, Function::CellCache),
            // These change no value, with no older chunks to blend into.
            "cache_2d" | "cache_once" => self.part(at, "argument"),
            "blend_density" => {
                self.part(at, "argument").map(|it| Part { declared: declared::EVERYTHING, ..it })
            }
            "blend_alpha" => Ok(Part::constant(1.0)),
            "beardifier" => {
                *self.names_bending = true;
                Ok(Part::constant(0.0))
            }
            "blend_offset" => Ok(Part::constant(0.0)),
            "constant" => at.get("argument").and_then(At::number).map(Part::constant),
            "y_clamped_gradient" => gradient(at),
            "end_islands" => Ok(Part::new(Function::EndIslands, declared::END_ISLANDS)),
            "noise" => self.noise(at, None),
            "shifted_noise" => self.shifted_noise(at),
            "shift" => self.shift(at, Shift::Xyz),
            "shift_a" => self.shift(at, Shift::X0z),
            "shift_b" => self.shift(at, Shift::Zx0),
            "old_blended_noise" => self.blended(at),
            "range_choice" => self.range_choice(at),
            "interval_select" => self.interval_select(at),
            "spline" => self.spline(at),
            "find_top_surface" => self.top_surface(at),
            "weird_scaled_sampler" | "slide" | "terrain_shaper_spline" => {
                Err(at.invalid("only versions before 26.2 have this type of density function"))
            }
            _ => Err(at.unknown_kind("density function", TYPES)),
        }
    }

    #[inline(never)]
    fn unary(&mut self, at: At<'_>, op: Unary) -> Result<Part> {
        Ok(self.part(at, "argument")?.then(op))
    }

    #[inline(never)]
    fn clamp(&mut self, at: At<'_>) -> Result<Part> {
        let op = Unary::Clamp(at.get("min")?.number()?, at.get("max")?.number()?);
        Ok(self.part(at, "input")?.then(op))
    }

    #[inline(never)]
    fn cache(&mut self, at: At<'_>, wrap: fn(Shared) -> Function) -> Result<Part> {
        let inner = self.part(at, "argument")?;
        Ok(Part::new(wrap(inner.function), inner.declared))
    }

    /// The game treats a constant operand apart, and then `mul` takes no shortcut at zero.
    #[inline(never)]
    fn binary(&mut self, at: At<'_>, op: Binary) -> Result<Part> {
        let a = self.part(at, "argument1")?;
        let b = self.part(at, "argument2")?;
        let declared = declared::binary(op, a.declared, b.declared);
        let function = match (op, &*a.function, &*b.function) {
            (Binary::Add, &Function::Constant(it), _) => {
                Function::Unary(Unary::Plus(it), b.function)
            }
            (Binary::Add, _, &Function::Constant(it)) => {
                Function::Unary(Unary::Plus(it), a.function)
            }
            (Binary::Mul, &Function::Constant(it), _) => {
                Function::Unary(Unary::Times(it), b.function)
            }
            (Binary::Mul, _, &Function::Constant(it)) => {
                Function::Unary(Unary::Times(it), a.function)
            }
            (Binary::Add | Binary::Mul, ..) => Function::Binary(op, a.function, b.function),
            (Binary::Min | Binary::Max, ..) => Function::Extreme {
                op,
                first: a.function,
                second: b.function,
                declared: b.declared,
            },
        };
        Ok(Part::new(function, declared))
    }

    #[inline(never)]
    fn noise(&mut self, at: At<'_>, shift: Option<[Shared; 3]>) -> Result<Part> {
        let across = at.get("xz_scale")?.number()?;
        let scale = [across, at.get("y_scale")?.number()?, across];
        let noise = self.noises.at(self.library, at.get("noise")?)?;
        let declared = declared::noise(&self.noises.all[noise], 1.0);
        Ok(Part::new(Function::Noise { noise, scale, shift }, declared))
    }

    #[inline(never)]
    fn shifted_noise(&mut self, at: At<'_>) -> Result<Part> {
        let shift =
            [self.part(at, "shift_x")?, self.part(at, "shift_y")?, self.part(at, "shift_z")?];
        self.noise(at, Some(shift.map(|it| it.function)))
    }

    #[inline(never)]
    fn shift(&mut self, at: At<'_>, shift: Shift) -> Result<Part> {
        let noise = self.noises.at(self.library, at.get("argument")?)?;
        Ok(Part::new(Function::Shift(shift, noise), declared::noise(&self.noises.all[noise], 4.0)))
    }

    #[inline(never)]
    fn blended(&mut self, at: At<'_>) -> Result<Part> {
        let number = |key| at.get(key)?.number_in(0.001..=1000.0);
        let across = BLENDED_SCALE * number("xz_scale")?;
        let up = BLENDED_SCALE * number("y_scale")?;
        let divisor = [number("xz_factor")?, number("y_factor")?, number("xz_factor")?];
        let smear = up * at.get("smear_scale_multiplier")?.number_in(1.0..=8.0)?;
        let noises = [
            self.noises.blended(0, smear, at)?,
            self.noises.blended(1, smear, at)?,
            self.noises.blended(2, smear / divisor[1], at)?,
        ];
        let function = Function::Blended { noises, scale: [across, up, across], divisor };
        Ok(Part::new(function, [-up - 2.0, up + 2.0]))
    }

    #[inline(never)]
    fn range_choice(&mut self, at: At<'_>) -> Result<Part> {
        let input = self.part(at, "input")?.function;
        let range = [at.get("min_inclusive")?.number()?, at.get("max_exclusive")?.number()?];
        let inside = self.part(at, "when_in_range")?;
        let outside = self.part(at, "when_out_of_range")?;
        Ok(Part::new(
            Function::RangeChoice {
                input,
                range,
                inside: inside.function,
                outside: outside.function,
            },
            declared::hull(inside.declared, outside.declared),
        ))
    }

    #[inline(never)]
    fn interval_select(&mut self, at: At<'_>) -> Result<Part> {
        let thresholds: Vec<_> =
            at.get("thresholds")?.list()?.map(At::number).collect::<Result<_>>()?;
        let list = at.get("functions")?.list()?;
        if list.len() != thresholds.len() + 1 || !thresholds.is_sorted() {
            return Err(at.invalid("it needs rising thresholds, and one function more than those"));
        }
        Library::check_depth(thresholds.len(), at)?;
        let mut functions = Vec::new();
        let mut declared = [f64::INFINITY, f64::NEG_INFINITY];
        for item in list {
            let part = self.function(item)?;
            declared = declared::hull(declared, part.declared);
            functions.push(part.function);
        }
        // Compiled, it is a chain of choices.
        self.below.depth += thresholds.len();
        let input = self.part(at, "input")?.function;
        Ok(Part::new(Function::IntervalSelect { input, thresholds, functions }, declared))
    }

    #[inline(never)]
    fn spline(&mut self, at: At<'_>) -> Result<Part> {
        let mut coordinates = Coordinates::default();
        let spline = self.curve(at.get("spline")?, &mut coordinates)?;
        let declared = declared::spline(&spline, &coordinates.declared);
        Ok(Part::new(
            Function::Spline { coordinates: coordinates.all, spline: spline.into() },
            declared,
        ))
    }

    fn curve(&mut self, at: At<'_>, coordinates: &mut Coordinates) -> Result<Spline> {
        if !at.is_object() {
            return Ok(Spline::Constant(at.float()?));
        }
        let list = at.get("points")?;
        let mut points = Vec::new();
        for point in list.list()? {
            let value = point.get("value")?;
            points.push(Point {
                location: point.get("location")?.float()?,
                slope: point.get("derivative")?.float()?,
                value: self.deeper(value, |this| this.curve(value, coordinates))?,
            });
        }
        if points.is_empty() {
            return Err(list.invalid("a spline needs at least one point"));
        }
        Ok(Spline::Curve { coordinate: coordinates.place_of(self.part(at, "coordinate")?), points })
    }

    #[inline(never)]
    fn top_surface(&mut self, at: At<'_>) -> Result<Part> {
        let density = self.part(at, "density")?.function;
        if std::mem::replace(&mut self.below.searches, true) {
            return Err(at.unsupported("one find_top_surface lies in the density of another"));
        }
        let upper = self.part(at, "upper_bound")?;
        let lower = at.get("lower_bound")?.int_in(YS)?;
        let step = at.get("cell_height")?.int_in(1..=i32::MAX)?;
        Ok(Part::new(
            Function::TopSurface { density, upper: upper.function, lower, step },
            [lower.into(), max(lower.into(), upper.declared[1])],
        ))
    }
}

#[inline(never)]
fn gradient(at: At<'_>) -> Result<Part> {
    let ys = [at.get("from_y")?.int_in(YS)?.into(), at.get("to_y")?.int_in(YS)?.into()];
    let values = [at.get("from_value")?.number()?, at.get("to_value")?.number()?];
    Ok(Part::new(
        Function::Gradient(Gradient { ys, values }),
        declared::between(values[0], values[1]),
    ))
}

/// Those of a spline and of the splines within it, each once.
#[derive(Default)]
struct Coordinates {
    all: Vec<Shared>,
    declared: Vec<Declared>,
    places: FxHashMap<*const Function, usize>,
}

impl Coordinates {
    fn place_of(&mut self, part: Part) -> usize {
        *self.places.entry(Arc::as_ptr(&part.function)).or_insert_with(|| {
            self.all.push(part.function);
            self.declared.push(part.declared);
            self.all.len() - 1
        })
    }
}
