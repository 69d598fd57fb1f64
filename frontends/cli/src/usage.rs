//! What a run has cost, as far as the system tells.

use std::collections::BTreeMap;

use chunkboard::Stats;

fn read(path: String) -> String {
    std::fs::read_to_string(path).unwrap_or_default()
}

pub fn load_average() -> Option<f64> {
    read("/proc/loadavg".into()).split(' ').next()?.parse().ok()
}

/// Of this process and the workers of its pools.
pub fn cpu_seconds(pools: &[&Stats]) -> f64 {
    let own = own_cpu_seconds();
    let apart = pools.iter().filter(|stats| own.is_none() || stats.settings.transport != "threads");
    own.unwrap_or(0.0)
        + apart.flat_map(|stats| &stats.workers).map(|it| it.cpu_seconds).sum::<f64>()
}

/// Of all the threads of this process.
#[cfg(unix)]
pub fn own_cpu_seconds() -> Option<f64> {
    let own = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
    Some(own.tv_sec as f64 + own.tv_nsec as f64 / 1e9)
}

#[cfg(not(unix))]
pub fn own_cpu_seconds() -> Option<f64> {
    None
}

/// Of the threads that more workers would not relieve: the drain loop, the keeper and the writers.
pub fn thread_seconds() -> BTreeMap<String, f64> {
    let threads = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    let seconds = threads.filter_map(|it| {
        let id = it.file_name().into_string().ok()?;
        let name = read(format!("/proc/self/task/{id}/comm"));
        let name = match name.trim() {
            _ if id == std::process::id().to_string() => "drain",
            "chunkboard-keep" => "keeper",
            name if name == "sync" || name.starts_with("writer") => name,
            _ => return None,
        };
        let nanos: f64 =
            read(format!("/proc/self/task/{id}/schedstat")).split(' ').next()?.parse().ok()?;
        Some((name.into(), nanos / 1e9))
    });
    seconds.collect()
}

/// With worker processes, the board's peak counted once, plus what each process has beside it now.
/// Their own peaks would each count the board again.
pub fn peak_rss_bytes(stats: &Stats) -> Option<u64> {
    let bytes = |process: &str, field: &str| {
        let status = read(format!("/proc/{process}/status"));
        let kilobytes = status.lines().find_map(|line| line.strip_prefix(field))?;
        Some(1024 * kilobytes.trim_end_matches("kB").trim().parse::<u64>().ok()?)
    };
    if stats.settings.transport == "threads" {
        return bytes("self", "VmHWM:");
    }
    let own = |process: &str| Some(bytes(process, "RssAnon:")? + bytes(process, "RssFile:")?);
    let workers: u64 = stats.workers.iter().filter_map(|it| own(&it.pid?.to_string())).sum();
    Some(own("self")? + workers + stats.board.peak_bytes)
}
