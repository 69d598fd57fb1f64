//! A monotonic clock that all of a pool's processes agree on.

/// Nanoseconds since an arbitrary start.
#[cfg(unix)]
#[inline]
pub fn now() -> u64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Nanoseconds since an arbitrary start.
#[cfg(windows)]
#[allow(unsafe_code)]
pub fn now() -> u64 {
    use windows_sys::Win32::System::Performance::*;
    let (mut ticks, mut rate) = (0, 1);
    // SAFETY: both are valid places for a result.
    unsafe { (QueryPerformanceCounter(&mut ticks), QueryPerformanceFrequency(&mut rate)) };
    (ticks as u128 * 1_000_000_000 / rate as u128) as u64
}

const STAMP_SHIFT: u32 = 10;

/// A time as the board stores it: about microseconds, wrapping after 73 minutes.
#[inline]
pub fn stamp(now: u64) -> u32 {
    (now >> STAMP_SHIFT) as u32
}

/// Nanoseconds from a stamp to `now`; zero if the stamp is the later one.
#[inline]
pub fn since(stamped: u32, now: u64) -> u64 {
    (stamp(now).wrapping_sub(stamped).cast_signed().max(0) as u64) << STAMP_SHIFT
}
