//! What a pool has done, as plain data.

use std::collections::BTreeMap;
use std::time::Duration;

use chunkboard_board::{Band, Phase, WorkerId};
use chunkboard_worker::{BUCKETS, Roster, Site, Timing, bucket, bucket_floor};
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use crate::types::tallies::Tallies;

/// Durations, counted in buckets a quarter of a power of two wide.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Histogram {
    sum: u64,
    max: u64,
    buckets: Vec<u64>,
}

impl Default for Histogram {
    fn default() -> Self {
        Self { sum: 0, max: 0, buckets: vec![0; BUCKETS] }
    }
}

impl Histogram {
    pub(crate) fn record(&mut self, duration: Duration) {
        let nanos = u64::try_from(duration.as_nanos()).unwrap_or(u64::MAX);
        (self.sum, self.max) = (self.sum.saturating_add(nanos), self.max.max(nanos));
        self.buckets[bucket(nanos)] += 1;
    }

    /// How many durations.
    pub fn count(&self) -> u64 {
        self.buckets.iter().sum()
    }

    /// Their sum.
    pub fn total(&self) -> Duration {
        Duration::from_nanos(self.sum)
    }

    /// The longest.
    pub fn max(&self) -> Duration {
        Duration::from_nanos(self.max)
    }

    /// The duration that a share `q` of them do not exceed, rounded up to its bucket's end.
    pub fn quantile(&self, q: f64) -> Duration {
        let (rank, mut seen) = ((self.count() as f64 * q).ceil().max(1.0) as u64, 0);
        let bucket = self.buckets.iter().position(|count| {
            seen += count;
            seen >= rank
        });
        Duration::from_nanos(bucket.map_or(self.max, |it| (bucket_floor(it + 1) - 1).min(self.max)))
    }

    /// Adds another's durations.
    pub fn merge(&mut self, other: &Histogram) {
        (self.sum, self.max) = (self.sum.saturating_add(other.sum), self.max.max(other.max));
        self.buckets.iter_mut().zip(&other.buckets).for_each(|(ours, theirs)| *ours += theirs);
    }
}

impl Serialize for Histogram {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let filled = self.buckets.iter().enumerate().filter(|(_, count)| **count > 0);
        let buckets: Vec<_> = filled.map(|(index, count)| (bucket_floor(index), *count)).collect();
        let mut object = serializer.serialize_struct("Histogram", 6)?;
        object.serialize_field("count", &self.count())?;
        object.serialize_field("total_ns", &self.sum)?;
        object.serialize_field("p50_ns", &(self.quantile(0.5).as_nanos() as u64))?;
        object.serialize_field("p99_ns", &(self.quantile(0.99).as_nanos() as u64))?;
        object.serialize_field("max_ns", &self.max)?;
        object.serialize_field("buckets", &buckets)?;
        object.end()
    }
}

/// One stage's claims in one band. A stage in steps may take several claims per task.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct BandStats {
    /// From ready to claimed. A task counts as ready from its admission, unless a worker finds
    /// that it has to wait for an input.
    pub wait: Histogram,
    /// From claimed to given up.
    pub run: Histogram,
}

/// One stage.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct StageStats {
    /// Its name.
    pub name: String,
    /// Its tasks that were published. Faults do not add to it; evictions do.
    pub tasks: u64,
    /// Its immediate claims.
    pub immediate: BandStats,
    /// Its soon claims.
    pub soon: BandStats,
    /// Its idle claims.
    pub idle: BandStats,
}

impl StageStats {
    /// Its claims in all bands.
    pub fn all_bands(&self) -> BandStats {
        let mut all = self.immediate.clone();
        for band in [&self.soon, &self.idle] {
            all.wait.merge(&band.wait);
            all.run.merge(&band.run);
        }
        all
    }
}

/// One worker, and those whom it replaced.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WorkerStats {
    /// Its process, unless it is a thread or about to be replaced.
    pub pid: Option<u32>,
    /// Whether it is the normal-priority worker for immediate tasks.
    pub express: bool,
    /// Whether it is at work right now.
    pub busy: bool,
    /// CPU time; zero outside Linux.
    pub cpu_seconds: f64,
}

/// How full the board is.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BoardStats {
    /// Tasks admitted and not yet seen finished.
    pub outstanding_tasks: u64,
    /// Slots that cannot be evicted: outstanding, needed as inputs, undrained or held.
    pub pinned_slots: u64,
    /// Slots in use, the cache included.
    pub used_slots: u64,
    /// Bytes charged to the budget.
    pub used_bytes: u64,
    /// The most ever charged.
    pub peak_bytes: u64,
    /// Bytes of edits on their way to a store. The cache shrinks to make room for them.
    pub unsaved_edit_bytes: u64,
    /// Bytes of edits that no store takes, which are kept beside the budget.
    pub kept_edit_bytes: u64,
}

/// The settings in effect.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Settings {
    /// Workers, not counting express workers.
    pub workers: usize,
    /// `threads`, `processes` or `none`.
    pub transport: &'static str,
    /// Why processes were asked for and threads are running.
    pub fallback: Option<String>,
    /// The [`Priority`](crate::Priority), in words.
    pub priority: String,
    /// The [`Grouping`](crate::Grouping), in words.
    pub grouping: String,
    /// The budget.
    pub memory_bytes: usize,
    /// The slots that it buys.
    pub slots: usize,
    /// Whether the governor will act on reported ticks.
    pub governor: bool,
}

/// A snapshot of a pool since its start.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// By stage, in the order of declaration.
    pub stages: Vec<StageStats>,
    /// By worker.
    pub workers: Vec<WorkerStats>,
    /// Workers at work right now.
    pub busy_workers: usize,
    /// How many workers may take background tasks, after the governor and any pause.
    pub worker_limit: f64,
    /// Claims that were run again after a panic, a death or a rescue.
    pub reruns: u64,
    /// Tasks that failed, not counting their dependents.
    pub failures: u64,
    /// Outputs dropped to make room.
    pub evictions: u64,
    /// Tasks that were started again because their outputs had been evicted not long before.
    pub remade: u64,
    /// Outputs that were compressed instead of being evicted, and the times that one was expanded.
    pub packed: u64,
    /// See [`packed`](Self::packed).
    pub unpacked: u64,
    /// If remade tasks have ever been most of the work, a memory budget that would have avoided that.
    pub advised_memory_bytes: Option<u64>,
    /// Outputs that came from a store or an edit, and not from their stage.
    pub loads: u64,
    /// Worker processes that died.
    pub worker_deaths: u64,
    /// The same, by where in the protocol each was.
    pub deaths_by_phase: BTreeMap<String, u64>,
    /// What [`Pool::report_tick`](crate::Pool::report_tick) was told.
    pub tick_lateness: Histogram,
    /// Periods in which the governor saw the cgroup throttled.
    pub throttled_periods: u64,
    /// How full the board is.
    pub board: BoardStats,
    /// The settings in effect.
    pub settings: Settings,
}

impl Stats {
    pub(crate) fn read(
        (site, roster, tallies): (&Site, &Roster, &Tallies),
        settings: Settings,
        tick_lateness: Histogram,
    ) -> Self {
        let stages = site.pipeline.stage_ids().map(|stage| {
            let [immediate, soon, idle] = Band::ALL.map(|band| {
                let [wait, run] = [Timing::Wait, Timing::Run].map(|timing| {
                    let (sum, max, buckets) = site.timings(stage, band, timing);
                    Histogram { sum, max, buckets }
                });
                BandStats { wait, run }
            });
            let name = site.pipeline.stage_name(stage).into();
            StageStats { name, tasks: tallies.tasks[stage.index()].get(), immediate, soon, idle }
        });
        let workers =
            (0..site.setup.express + settings.workers).map(WorkerId::new).map(|id| WorkerStats {
                pid: roster.pid(id),
                express: id.index() < site.setup.express,
                busy: (Phase::Claiming..=Phase::Releasing).contains(&site.board.activity(id).phase),
                cpu_seconds: roster.cpu_time(id).as_secs_f64(),
            });
        let workers: Vec<_> = workers.collect();
        let deaths = Phase::ALL.iter().zip(&tallies.deaths);
        let deaths =
            deaths.map(|(phase, count)| (format!("{phase:?}").to_lowercase(), count.get()));
        let deaths_by_phase: BTreeMap<_, _> = deaths.collect();
        Self {
            stages: stages.collect(),
            busy_workers: workers.iter().filter(|worker| worker.busy).count(),
            workers,
            worker_limit: f64::from_bits(tallies.worker_limit.get()),
            reruns: tallies.reruns.get(),
            failures: tallies.failures.get(),
            evictions: tallies.evictions.get(),
            remade: tallies.remade.get(),
            packed: tallies.packed.get(),
            unpacked: tallies.unpacked.get(),
            advised_memory_bytes: Some(tallies.advised_bytes.get()).filter(|&it| it > 0),
            loads: tallies.loads.get(),
            worker_deaths: deaths_by_phase.values().sum(),
            deaths_by_phase,
            tick_lateness,
            throttled_periods: tallies.throttled_periods.get(),
            board: BoardStats {
                outstanding_tasks: tallies.outstanding_tasks.get(),
                pinned_slots: tallies.pinned_slots.get(),
                used_slots: tallies.used_slots.get(),
                used_bytes: tallies.used_bytes.get(),
                peak_bytes: tallies.peak_bytes.get(),
                unsaved_edit_bytes: tallies.unsaved_edits.get() as u64,
                kept_edit_bytes: tallies.kept_edits.get() as u64,
            },
            settings,
        }
    }

    /// The stage of this name.
    pub fn stage(&self, name: &str) -> Option<&StageStats> {
        self.stages.iter().find(|stage| stage.name == name)
    }

    /// Tasks published, of all stages.
    pub fn tasks(&self) -> u64 {
        self.stages.iter().map(|stage| stage.tasks).sum()
    }

    /// One JSON object, with the field names used here.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("stats are plain data")
    }

    /// Emits them as `tracing` events with the target `chunkboard::stats`.
    pub fn emit(&self) {
        tracing::info!(
            target: "chunkboard::stats",
            tasks = self.tasks(),
            busy_workers = self.busy_workers,
            worker_limit = self.worker_limit,
            reruns = self.reruns,
            failures = self.failures,
            evictions = self.evictions,
            remade = self.remade,
            worker_deaths = self.worker_deaths,
            used_bytes = self.board.used_bytes,
            tick_lateness_p99 = ?self.tick_lateness.quantile(0.99),
            "pool",
        );
        for stage in &self.stages {
            for (band, times) in Band::ALL.iter().zip([&stage.immediate, &stage.soon, &stage.idle])
            {
                if times.run.count() > 0 {
                    tracing::info!(
                        target: "chunkboard::stats",
                        stage = stage.name,
                        band = band.name(),
                        claims = times.run.count(),
                        wait_p99 = ?times.wait.quantile(0.99),
                        run_p50 = ?times.run.quantile(0.5),
                        run_p99 = ?times.run.quantile(0.99),
                        "stage",
                    );
                }
            }
        }
    }
}
