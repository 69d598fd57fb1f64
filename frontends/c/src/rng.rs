//! The generators that features draw from. With a NULL one, each draw is 0.

use chunkboard::FeatureRng;
use chunkboard_builtin::Error;
use chunkboard_builtin::foreign::Call;

use crate::ffi;

/// A seeded generator whose values never change between releases. Its draws are those of Java's `Random`.
pub struct Rng(pub(crate) FeatureRng);

pub const CHUNKBOARD_CHACHA8: u32 = 0;
/// As Java Edition decorates up to 1.17.
pub const CHUNKBOARD_JAVA_LEGACY: u32 = 1;
/// As it does from 1.18.
pub const CHUNKBOARD_JAVA_XOROSHIRO: u32 = 2;

/// A generator of your own. Release it with `chunkboard_rng_free`.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_rng_new(kind: u32, seed: i64) -> Option<Box<Rng>> {
    ffi::boxed(|| Ok(Rng(FeatureRng::new(Call::rng_kind(kind).map_err(Error::invalid)?, seed))))
}

/// Not for one that a task has handed out. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_rng_free(rng: Option<Box<Rng>>) {
    ffi::release(rng);
}

/// From 0 to `bound` - 1; 0 if `bound` is not positive.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_rng_int(rng: Option<&mut Rng>, bound: i32) -> i32 {
    rng.filter(|_| bound > 0).map_or(0, |it| it.0.next_int(bound))
}

#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_rng_long(rng: Option<&mut Rng>) -> i64 {
    rng.map_or(0, |it| it.0.next_long())
}

/// From 0 up to, and without, 1.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_rng_float(rng: Option<&mut Rng>) -> f32 {
    rng.map_or(0.0, |it| it.0.next_float())
}

/// Likewise.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_rng_double(rng: Option<&mut Rng>) -> f64 {
    rng.map_or(0.0, |it| it.0.next_double())
}

#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_rng_bool(rng: Option<&mut Rng>) -> bool {
    rng.is_some_and(|it| it.0.next_bool())
}
