//! The game's arithmetic, to the bit: Java's `min` and `max`, and no fused multiply-add.

/// A height or depth beyond this compares with any in a world as this does, and this can be added to.
pub(crate) const FAR: i32 = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Unary {
    Abs,
    Square,
    Cube,
    ScaleNegative(f64),
    Invert,
    Squeeze,
    Clamp(f64, f64),
    Plus(f64),
    Times(f64),
    Over(f64),
    /// Down to a multiple of 4.
    Snap,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Binary {
    Add,
    /// Zero if the first is, whatever the second.
    Mul,
    Min,
    Max,
}

/// From one value at one y to another at another, and level beyond them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gradient {
    pub ys: [f64; 2],
    pub values: [f64; 2],
}

#[inline(always)]
pub(crate) fn lerp(t: f64, from: f64, to: f64) -> f64 {
    from + t * (to - from)
}

/// Where `value` lies between `from`'s two, put between `to`'s.
#[inline(always)]
pub(crate) fn remap(value: f64, from: [f64; 2], to: [f64; 2]) -> f64 {
    lerp((value - from[0]) / (from[1] - from[0]), to[0], to[1])
}

#[inline(always)]
pub(crate) fn remap_clamped(value: f64, from: [f64; 2], to: [f64; 2]) -> f64 {
    let t = (value - from[0]) / (from[1] - from[0]);
    let within = if t > 1.0 { to[1] } else { lerp(t, to[0], to[1]) };
    if t < 0.0 { to[0] } else { within }
}

/// −0 is below 0, and a NaN wins: each select takes its second operand unless the first is lower.
#[inline(always)]
pub(crate) fn min(a: f64, b: f64) -> f64 {
    f64::from_bits(if a < b { a } else { b }.to_bits() | if b < a { b } else { a }.to_bits())
}

#[inline(always)]
pub(crate) fn max(a: f64, b: f64) -> f64 {
    -min(-a, -b)
}

impl Unary {
    #[inline(always)]
    pub fn of(self, it: f64) -> f64 {
        let clamp = |least, most| if it < least { least } else { min(it, most) };
        match self {
            Self::Abs => it.abs(),
            Self::Square => it * it,
            Self::Cube => it * it * it,
            Self::ScaleNegative(by) => it * if it > 0.0 { 1.0 } else { by },
            Self::Invert => 1.0 / it,
            Self::Squeeze => {
                let it = clamp(-1.0, 1.0);
                it / 2.0 - it * it * it / 24.0
            }
            Self::Clamp(least, most) => clamp(least, most),
            Self::Plus(other) => it + other,
            Self::Times(other) => it * other,
            Self::Over(other) => it / other,
            Self::Snap => (it * 0.25).floor() * 4.0,
        }
    }
}

impl Binary {
    /// The first operands for which the game's `min` or `max` does not look at a second with these
    /// bounds: from the first number, and below the second.
    pub fn decided(self, [least, most]: [f64; 2]) -> [f64; 2] {
        match self {
            Self::Min => [f64::NEG_INFINITY, least],
            Self::Max => [most.next_up(), f64::INFINITY],
            Self::Add | Self::Mul => [0.0; 2],
        }
    }

    #[inline(always)]
    pub fn of(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Mul if a == 0.0 => 0.0,
            Self::Mul => a * b,
            Self::Min => min(a, b),
            Self::Max => max(a, b),
        }
    }
}

impl Gradient {
    #[inline(always)]
    pub fn at(self, y: f64) -> f64 {
        remap_clamped(y, self.ys, self.values)
    }
}

/// The y at which `find_top_surface` starts.
#[inline(always)]
pub(crate) fn search_start(upper: f64, step: i32) -> f64 {
    let steps = (upper / f64::from(step)).floor() as i32;
    f64::from(steps.min(i32::MAX / step)) * f64::from(step)
}

/// The y that it tries after `y`. It passes over those above every world, which could be billions.
#[inline(always)]
pub(crate) fn search_next(y: f64, step: i32) -> f64 {
    (y - f64::from(step)).min((4096 / step * step).into())
}
