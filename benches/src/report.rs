//! Taking samples in turn, and printing them.

use std::num::NonZero;

use serde::Serialize;

#[derive(Serialize)]
struct Row {
    case: String,
    subject: String,
    metric: String,
    median: f64,
    min: f64,
    max: f64,
}

/// A name, and a way to take one sample.
pub type Subject<'a, T> = (&'static str, Box<dyn FnMut() -> anyhow::Result<T> + 'a>);

#[derive(Serialize)]
pub struct Report {
    load_average: Option<f64>,
    pub cores: usize,
    rows: Vec<Row>,
    notes: Vec<String>,
    #[serde(skip)]
    pub quick: bool,
    #[serde(skip)]
    only_case: Option<String>,
    #[serde(skip)]
    only_subject: Option<String>,
}

/// The value that a share `q` of `samples` do not exceed.
pub fn quantile(samples: &[f64], q: f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
        .get(((sorted.len() as f64 * q).ceil() as usize).saturating_sub(1))
        .copied()
        .unwrap_or(f64::NAN)
}

impl Report {
    pub fn new(quick: bool, only_case: Option<String>, only_subject: Option<String>) -> Self {
        let load = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
        Self {
            load_average: load.split(' ').next().and_then(|first| first.parse().ok()),
            cores: std::thread::available_parallelism().map_or(1, NonZero::get),
            rows: Vec::new(),
            notes: Vec::new(),
            quick,
            only_case,
            only_subject,
        }
    }

    pub fn wants(&self, case: &str) -> bool {
        self.only_case.as_ref().is_none_or(|only| only == case)
    }

    /// `quick` or `full`, by the flag.
    pub fn size<T>(&self, quick: T, full: T) -> T {
        if self.quick { quick } else { full }
    }

    /// Samples each subject once per round, so that a change in the machine hits all alike.
    pub fn alternate<T>(
        &self,
        rounds: usize,
        mut subjects: Vec<Subject<'_, T>>,
    ) -> anyhow::Result<Vec<(&'static str, Vec<T>)>> {
        subjects.retain(|(name, _)| self.only_subject.as_ref().is_none_or(|only| only == name));
        let mut samples: Vec<_> = subjects.iter().map(|(name, _)| (*name, Vec::new())).collect();
        for _ in 0..rounds {
            for ((_, sample), (_, taken)) in subjects.iter_mut().zip(&mut samples) {
                taken.push(sample()?);
            }
        }
        Ok(samples)
    }

    pub fn add(
        &mut self,
        case: &str,
        subject: &str,
        metric: &str,
        samples: impl IntoIterator<Item = f64>,
    ) {
        let samples: Vec<f64> = samples.into_iter().collect();
        let [min, median, max] = [0.0, 0.5, 1.0].map(|q| quantile(&samples, q));
        eprintln!("{case:<14} {subject:<22} {metric:<26} {median:>12.3}  ({min:.3} to {max:.3})");
        let (case, subject, metric) = (case.into(), subject.into(), metric.into());
        self.rows.push(Row { case, subject, metric, median, min, max });
    }

    /// Samples the subjects in turn, and adds a row for each.
    pub fn compare(
        &mut self,
        (case, metric): (&str, &str),
        rounds: usize,
        subjects: Vec<Subject<'_, f64>>,
    ) -> anyhow::Result<()> {
        for (subject, taken) in self.alternate(rounds, subjects)? {
            self.add(case, subject, metric, taken);
        }
        Ok(())
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    pub fn print(&self, json: bool) {
        if json {
            return println!("{}", serde_json::to_string(self).expect("a report is plain data"));
        }
        println!("| case | subject | metric | median | min | max |\n|---|---|---|--:|--:|--:|");
        for Row { case, subject, metric, median, min, max } in &self.rows {
            println!("| {case} | {subject} | {metric} | {median:.3} | {min:.3} | {max:.3} |");
        }
        let load = self.load_average.map_or("unknown".into(), |load| load.to_string());
        println!("\n{} cores, load average {load} at the start.", self.cores);
        self.notes.iter().for_each(|note| println!("{note}"));
    }
}

/// The CPU time of this process.
pub fn cpu_time() -> std::time::Duration {
    #[cfg(target_os = "linux")]
    return rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime)
        .try_into()
        .unwrap_or_default();
    #[cfg(not(target_os = "linux"))]
    std::time::Duration::ZERO
}

/// Milliseconds since `start`.
pub fn millis(start: std::time::Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}
