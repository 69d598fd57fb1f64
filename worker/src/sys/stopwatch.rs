//! The [clock](super::clock), for a thread that reads it after every task.
//!
//! On x86-64 the system's clock waits for all earlier instructions, and costs three times the
//! processor's counter alone. So the counter fills in for a short while after each true reading.
//! The `quanta` crate does the same, but first spends up to 200 ms of each process on calibrating.
#![allow(unsafe_code)]

use super::clock;

/// How long the counter fills in: some 200 µs. That also bounds the error if it jumps, or changes
/// its rate.
const TRUSTED_TICKS: u64 = 1 << 19;
/// The counter's rate is taken over at least this many ticks.
const MEASURED_TICKS: u64 = 1 << 22;
const FRACTION_BITS: u32 = 24;

/// Ticks of no known length.
#[cfg(target_arch = "x86_64")]
#[inline]
fn ticks() -> u64 {
    // SAFETY: every x86-64 processor has the instruction, which touches no memory.
    unsafe { std::arch::x86_64::_rdtsc() }
}

#[cfg(not(target_arch = "x86_64"))]
fn ticks() -> u64 {
    0
}

#[derive(Clone, Copy, Default)]
struct Reading {
    ticks: u64,
    nanos: u64,
}

/// Tells the time on the clock, never going back.
#[derive(Default)]
pub struct Stopwatch {
    /// The last true reading, and the one from which the rate is being taken.
    last: Reading,
    mark: Reading,
    /// The length of a tick, in fractions of a nanosecond; 0 until it is known.
    tick: u64,
    latest: u64,
}

impl Stopwatch {
    /// As [`clock::now`].
    #[inline]
    pub fn now(&mut self) -> u64 {
        self.at(ticks(), clock::now)
    }

    #[inline]
    fn at(&mut self, ticks: u64, clock: impl FnOnce() -> u64) -> u64 {
        let since = ticks.wrapping_sub(self.last.ticks);
        let nanos = match since < TRUSTED_TICKS && self.tick > 0 {
            true => self.last.nanos + ((since * self.tick) >> FRACTION_BITS),
            false => self.correct(Reading { ticks, nanos: clock() }),
        };
        self.latest = self.latest.max(nanos);
        self.latest
    }

    fn correct(&mut self, now: Reading) -> u64 {
        let ticks = now.ticks.wrapping_sub(self.mark.ticks);
        if ticks >= MEASURED_TICKS {
            let tick =
                (u128::from(now.nanos - self.mark.nanos) << FRACTION_BITS) / u128::from(ticks);
            // No counter ticks slower than once in 2 ns; this one has stood still, or is new.
            let is_sound = self.mark.ticks != 0 && tick <= 2 << FRACTION_BITS;
            (self.tick, self.mark) = (if is_sound { tick as u64 } else { 0 }, now);
        }
        self.last = now;
        now.nanos
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads it every 300 ns for 30 ms. Returns the worst error, and how often the clock was read.
    fn run(counter: impl Fn(u64) -> u64) -> (u64, usize) {
        let (mut watch, mut worst, mut reads, mut before) = (Stopwatch::default(), 0, 0, 0);
        for nanos in (0..100_000).map(|n| 7_000_000_000 + 300 * n) {
            let told = watch.at(counter(nanos), || {
                reads += 1;
                nanos
            });
            assert!(told >= std::mem::replace(&mut before, told));
            worst = worst.max(told.abs_diff(nanos));
        }
        (worst, reads)
    }

    #[test]
    fn a_steady_counter_stands_in_for_nearly_every_reading() {
        let (worst, reads) = run(|nanos| 3 * nanos + 12_345);
        assert!(worst <= 1 && reads < 5000, "{worst} ns off, {reads} readings");
    }

    #[test]
    fn without_a_counter_the_clock_is_read_every_time() {
        assert_eq!(run(|_| 0), (0, 100_000));
    }

    #[test]
    fn a_counter_that_jumps_is_soon_corrected() {
        for jump in [1 << 40, 1u64.wrapping_neg() << 40, 100_000] {
            let (worst, _) = run(|nanos| (3 * nanos).wrapping_add(jump * (nanos / 5_000_000 % 2)));
            assert!(worst < 200_000, "{worst} ns off");
        }
    }
}
