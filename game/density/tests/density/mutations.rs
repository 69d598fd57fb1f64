//! A slice of what the example `limits` tries.

#[path = "../../examples/limits/mutations.rs"]
mod mutator;
#[path = "../../examples/limits/trial.rs"]
mod trial;

#[test]
fn no_mutation_of_the_example_makes_a_panic() {
    let mutator = mutator::Mutator::new();
    let loads =
        |seed: &u64| mutator.load(*seed).inspect(|it| trial::generate(it, *seed as i64)).is_ok();
    let loaded = (0..200).filter(loads).count();
    assert!((40..160).contains(&loaded), "{loaded} of 200 loaded");
}
