//! Scenarios that run the shipped `board` code over the checker's atomics.

mod bell;
mod bulk;
mod claims;
mod death;
mod endings;
mod memory;
mod parking;
mod reuse;
mod rig;

use memory::Plant;

/// Runs a model with a planted fault, which it must find.
#[track_caller]
fn must_catch(plant: Plant, symptom: &str, model: impl FnOnce(Option<Plant>)) {
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| model(Some(plant))));
    let panic = panic.expect_err("the planted fault went unnoticed");
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
    assert!(text.contains(symptom), "it failed for another reason: {text}");
}
