//! Density functions as packs write them.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::noises::{NoiseId, NoiseSpec, Noises};
use super::span::YS;
use super::spline::Spline;
use crate::error::Result;
use crate::math::{Binary, Gradient, Unary};
use crate::pack::file::full_name;
use crate::pack::json::At;
use crate::pack::library::Library;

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

#[derive(Default)]
pub(crate) struct Functions {
    named: FxHashMap<String, (Shared, Extent)>,
}

impl Functions {
    pub fn read(
        &mut self,
        library: &mut Library<'_>,
        noises: &mut Noises,
        at: &At<'_>,
    ) -> Result<Shared> {
        Reader { named: &mut self.named, library, noises, depth: 0, below: Extent::default() }
            .function(at)
    }
}

struct Reader<'a, 'b> {
    named: &'a mut FxHashMap<String, (Shared, Extent)>,
    library: &'a mut Library<'b>,
    noises: &'a mut Noises,
    depth: usize,
    /// Of the parts read so far.
    below: Extent,
}

impl Reader<'_, '_> {
    fn function(&mut self, at: &At<'_>) -> Result<Shared> {
        let beside = std::mem::take(&mut self.below);
        self.depth += 1;
        Library::check_depth(self.depth, at)?;
        let function = match at.value {
            Value::String(name) => self.named(&full_name(name), at)?,
            Value::Object(_) => self.typed(at)?,
            _ => Function::Constant(at.number()?).into(),
        };
        Library::check_depth(self.depth + self.below.depth, at)?;
        self.depth -= 1;
        let Extent { depth, searches } = self.below;
        self.below =
            Extent { depth: beside.depth.max(depth + 1), searches: beside.searches || searches };
        Ok(function)
    }

    fn named(&mut self, name: &str, at: &At<'_>) -> Result<Shared> {
        if !self.named.contains_key(name) {
            let document = self.library.get("worldgen/density_function", name, at)?;
            self.library.enter(name, at)?;
            let function = self.function(&document.root())?;
            self.library.leave();
            self.named.insert(name.into(), (function, self.below));
        }
        let function;
        (function, self.below) = self.named[name].clone();
        Ok(function)
    }

    fn part(&mut self, at: &At<'_>, key: &str) -> Result<Shared> {
        self.function(&at.get(key)?)
    }

    fn noise(&mut self, at: &At<'_>, key: &str) -> Result<NoiseId> {
        let at = at.get(key)?;
        self.noises.named(self.library, at.text()?, &at)
    }

    /// Each kind has a method of its own, which keeps the frames of this recursion small.
    fn typed(&mut self, at: &At<'_>) -> Result<Shared> {
        let kind = at.kind("density function", TYPES)?;
        let read = match kind {
            // These change no value, with no older chunks to blend into.
            "blend_density" | "cache_2d" | "cache_once" => return self.part(at, "argument"),
            "add" | "mul" | "min" | "max" => Self::binary,
            "noise" | "shifted_noise" => Self::scaled_noise,
            "old_blended_noise" => Self::blended,
            "clamp" => Self::clamp,
            "range_choice" => Self::range_choice,
            "interval_select" => Self::interval_select,
            "spline" => Self::spline,
            "find_top_surface" => Self::top_surface,
            "constant" | "beardifier" | "blend_alpha" | "blend_offset" | "end_islands"
            | "shift" | "shift_a" | "shift_b" | "y_clamped_gradient" => Self::leaf,
            _ => Self::wrapper,
        };
        Ok(read(self, at, kind)?.into())
    }

    fn leaf(&mut self, at: &At<'_>, kind: &str) -> Result<Function> {
        Ok(match kind {
            "constant" => Function::Constant(at.get("argument")?.number()?),
            "blend_alpha" => Function::Constant(1.0),
            "beardifier" | "blend_offset" => Function::Constant(0.0),
            "end_islands" => Function::EndIslands,
            "shift" => Function::Shift(Shift::Xyz, self.noise(at, "argument")?),
            "shift_a" => Function::Shift(Shift::X0z, self.noise(at, "argument")?),
            "shift_b" => Function::Shift(Shift::Zx0, self.noise(at, "argument")?),
            _ => Function::Gradient(Gradient {
                ys: [at.get("from_y")?.int(YS)?.into(), at.get("to_y")?.int(YS)?.into()],
                values: [at.get("from_value")?.number()?, at.get("to_value")?.number()?],
            }),
        })
    }

    fn wrapper(&mut self, at: &At<'_>, kind: &str) -> Result<Function> {
        let argument = self.part(at, "argument")?;
        let op = match kind {
            "flat_cache" => return Ok(Function::FlatCache(argument)),
            "interpolated" => return Ok(Function::Interpolated(argument)),
            "cache_all_in_cell" => return Ok(Function::CellCache(argument)),
            "abs" => Unary::Abs,
            "square" => Unary::Square,
            "cube" => Unary::Cube,
            "half_negative" => Unary::ScaleNegative(0.5),
            "quarter_negative" => Unary::ScaleNegative(0.25),
            "invert" => Unary::Invert,
            _ => Unary::Squeeze,
        };
        Ok(Function::Unary(op, argument))
    }

    /// The game treats a constant operand apart, and then `mul` takes no shortcut at zero.
    fn binary(&mut self, at: &At<'_>, kind: &str) -> Result<Function> {
        let (a, b) = (self.part(at, "argument1")?, self.part(at, "argument2")?);
        Ok(match (kind, &*a, &*b) {
            ("add", Function::Constant(it), _) => Function::Unary(Unary::Plus(*it), b),
            ("add", _, Function::Constant(it)) => Function::Unary(Unary::Plus(*it), a),
            ("mul", Function::Constant(it), _) => Function::Unary(Unary::Times(*it), b),
            ("mul", _, Function::Constant(it)) => Function::Unary(Unary::Times(*it), a),
            ("add", ..) => Function::Binary(Binary::Add, a, b),
            ("mul", ..) => Function::Binary(Binary::Mul, a, b),
            ("min", ..) => Function::Binary(Binary::Min, a, b),
            _ => Function::Binary(Binary::Max, a, b),
        })
    }

    fn clamp(&mut self, at: &At<'_>, _: &str) -> Result<Function> {
        let op = Unary::Clamp(at.get("min")?.number()?, at.get("max")?.number()?);
        Ok(Function::Unary(op, self.part(at, "input")?))
    }

    fn scaled_noise(&mut self, at: &At<'_>, kind: &str) -> Result<Function> {
        let (across, up) = (at.get("xz_scale")?.number()?, at.get("y_scale")?.number()?);
        let shift = match kind {
            "noise" => None,
            _ => Some([
                self.part(at, "shift_x")?,
                self.part(at, "shift_y")?,
                self.part(at, "shift_z")?,
            ]),
        };
        Ok(Function::Noise { noise: self.noise(at, "noise")?, scale: [across, up, across], shift })
    }

    fn blended(&mut self, at: &At<'_>, _: &str) -> Result<Function> {
        let number = |key| at.get(key)?.number_in(0.001..=1000.0);
        let (across, up) =
            (BLENDED_SCALE * number("xz_scale")?, BLENDED_SCALE * number("y_scale")?);
        let divisor = [number("xz_factor")?, number("y_factor")?, number("xz_factor")?];
        let smear = up * at.get("smear_scale_multiplier")?.number_in(1.0..=8.0)?;
        let noises = [(0, smear), (1, smear), (2, smear / divisor[1])];
        let noises =
            noises.map(|(part, smear)| self.noises.add(NoiseSpec::Blended { part, smear }));
        Ok(Function::Blended { noises, scale: [across, up, across], divisor })
    }

    fn range_choice(&mut self, at: &At<'_>, _: &str) -> Result<Function> {
        Ok(Function::RangeChoice {
            input: self.part(at, "input")?,
            range: [at.get("min_inclusive")?.number()?, at.get("max_exclusive")?.number()?],
            inside: self.part(at, "when_in_range")?,
            outside: self.part(at, "when_out_of_range")?,
        })
    }

    fn interval_select(&mut self, at: &At<'_>, _: &str) -> Result<Function> {
        let thresholds: Vec<_> =
            at.get("thresholds")?.list()?.iter().map(At::number).collect::<Result<_>>()?;
        let functions = at.get("functions")?.list()?;
        if functions.len() != thresholds.len() + 1 || !thresholds.is_sorted() {
            return Err(at.error("it needs rising thresholds, and one function more than those"));
        }
        let functions = functions.iter().map(|it| self.function(it)).collect::<Result<_>>()?;
        // Compiled, it is a chain of choices.
        self.below.depth += thresholds.len();
        Ok(Function::IntervalSelect { input: self.part(at, "input")?, thresholds, functions })
    }

    fn spline(&mut self, at: &At<'_>, _: &str) -> Result<Function> {
        let mut coordinates = Vec::new();
        let spline = Spline::read(&at.get("spline")?, &mut |at| {
            let function = self.function(at)?;
            Ok(coordinates.iter().position(|it| Arc::ptr_eq(it, &function)).unwrap_or_else(|| {
                coordinates.push(function);
                coordinates.len() - 1
            }))
        })?;
        Ok(Function::Spline { coordinates, spline: spline.into() })
    }

    fn top_surface(&mut self, at: &At<'_>, _: &str) -> Result<Function> {
        let density = self.part(at, "density")?;
        if std::mem::replace(&mut self.below.searches, true) {
            return Err(at.error("one find_top_surface cannot lie in the density of another"));
        }
        Ok(Function::TopSurface {
            density,
            upper: self.part(at, "upper_bound")?,
            lower: at.get("lower_bound")?.int(YS)?,
            step: at.get("cell_height")?.int(1..=*YS.end())?,
        })
    }
}
