//! What a run has cost, as far as the system tells.

use chunkboard::Stats;

fn read(path: String) -> String {
    std::fs::read_to_string(path).unwrap_or_default()
}

pub fn load_average() -> Option<f64> {
    read("/proc/loadavg".into()).split(' ').next()?.parse().ok()
}

/// Of this process and its workers.
pub fn cpu_seconds(stats: &Stats) -> f64 {
    let workers = stats.workers.iter().map(|it| it.cpu_seconds).sum();
    #[cfg(unix)]
    {
        let own = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
        own.tv_sec as f64
            + own.tv_nsec as f64 / 1e9
            + if stats.settings.transport == "threads" { 0.0 } else { workers }
    }
    #[cfg(not(unix))]
    workers
}

/// The peaks of this process and of its living workers, with the board that they share counted once.
pub fn peak_rss_bytes(stats: &Stats) -> Option<u64> {
    let private = |process: String| {
        let status = read(format!("/proc/{process}/status"));
        let field = |name| {
            status.lines().find_map(|line| {
                line.strip_prefix(name)?.trim_end_matches("kB").trim().parse::<u64>().ok()
            })
        };
        Some(1024 * field("VmHWM:")?.saturating_sub(field("RssShmem:")?))
    };
    let workers: u64 = stats.workers.iter().filter_map(|it| private(it.pid?.to_string())).sum();
    Some(
        private("self".into())?
            + workers
            + if stats.settings.transport == "threads" { 0 } else { stats.board.peak_bytes },
    )
}
