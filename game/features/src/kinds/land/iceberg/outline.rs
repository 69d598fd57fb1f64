//! The curves that an iceberg is made of.

use crate::prelude::*;

/// How the radius of a part of an iceberg shrinks away from the waterline. It can end up below zero.
#[derive(Clone, Copy)]
pub(super) struct Taper {
    /// How far the part goes from the waterline.
    pub height: i32,
    /// Across it, at the waterline.
    pub width: i32,
}

impl Taper {
    fn radius(self, lost: f32) -> i32 {
        ((1.0 - lost) * self.width as f32 / 2.0).ceil() as i32
    }

    /// It draws how blunt it is, and whether it counts as tall. If so, it draws where its foot ends.
    pub fn rough(self, random: &mut Random, y: i32) -> i32 {
        let stretched = self.height as f32 * (3.5 - random.float());
        if self.height <= 15 + random.below(5) {
            return self.radius((y * y) as f32 / stretched);
        }
        let y = if y < 3 + random.below(6) { y / 2 } else { y };
        self.radius(y as f32 / (stretched * 0.4))
    }

    /// It draws how steep it is.
    pub fn keel(self, random: &mut Random, depth: i32) -> i32 {
        self.radius(depth as f32 / (self.height as f32 * (1.0 + random.float() / 2.0)))
    }
}

/// The way that an ellipse's long axis points.
#[derive(Clone, Copy)]
pub(super) struct Heading {
    sine: f64,
    cosine: f64,
}

impl Heading {
    pub fn new(angle: f64) -> Self {
        Self { sine: libm::sin(angle), cosine: libm::cos(angle) }
    }

    /// From −1 in the middle of the ellipse with these half axes to 0 on its edge. If one of them is
    /// zero, it is infinite or NaN, and so never below 0.
    pub fn measure(self, offset: Pos, long: i32, short: i32) -> f64 {
        let x = f64::from(offset.x);
        let z = f64::from(offset.z);
        let along = (x * self.cosine - z * self.sine) / f64::from(long);
        let across = (x * self.sine + z * self.cosine) / f64::from(short);
        along * along + across * across - 1.0
    }
}
