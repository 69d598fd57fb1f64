//! What the simulator leaves in the shipped code. Without its features, these calls are nothing.

#[cfg(feature = "simulator")]
thread_local! {
    pub static BRANCHES: std::cell::RefCell<rustc_hash::FxHashMap<&'static str, u64>> =
        Default::default();
    pub static IS_SIMULATING: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// A limit, or on a simulator's thread one that its tiny programs can reach.
#[inline]
pub fn limit(real: usize, _simulated: usize) -> usize {
    #[cfg(feature = "simulator")]
    if IS_SIMULATING.get() {
        return _simulated;
    }
    real
}

/// Counts a rare branch.
#[inline]
pub fn reached(_branch: &'static str) {
    #[cfg(feature = "simulator")]
    BRANCHES.with_borrow_mut(|counts| *counts.entry(_branch).or_default() += 1);
}

/// Whether `CHUNKBOARD_PLANT` asks for this fault, as a negative control.
#[inline]
pub fn planted(_fault: &str) -> bool {
    #[cfg(feature = "planted-faults")]
    return chunkboard_board::planted::name() == _fault;
    #[cfg(not(feature = "planted-faults"))]
    false
}
