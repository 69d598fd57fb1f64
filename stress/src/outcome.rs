//! What a run has seen, and when it has seen enough.

use std::collections::BTreeMap;
use std::time::Instant;

use serde::{Serialize, Serializer};

use crate::Options;

#[derive(Default, Serialize)]
pub struct Outcome {
    pub ok: bool,
    seed: u64,
    pub rounds: u64,
    pub chunks: u64,
    pub tasks: u64,
    pub lost: u64,
    pub duplicated: u64,
    pub early: u64,
    pub kills: u64,
    pub pauses: u64,
    pub flips: u64,
    pub reruns: u64,
    pub evictions: u64,
    /// Where in the protocol each killed worker was.
    pub kills_by_phase: BTreeMap<String, u64>,
    /// How often the simulator has run each operation, and each rare branch of the runtime.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub operations: BTreeMap<&'static str, u64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub branches: BTreeMap<&'static str, u64>,
    #[serde(serialize_with = "hex")]
    pub digest: u64,
    #[serde(serialize_with = "hex")]
    pub reference_digest: u64,
    /// What only one kind of run has.
    #[serde(flatten)]
    pub extra: BTreeMap<&'static str, u64>,
}

fn hex<S: Serializer>(value: &u64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{value:016x}"))
}

impl Outcome {
    pub fn new(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    /// Whether this share of the time has passed and of every count has been reached.
    pub fn has_reached(&self, options: &Options, start: Instant, share: f64) -> bool {
        let goals = [
            (self.tasks, options.tasks),
            (self.kills, options.kills),
            (self.flips, options.flips),
            (self.rounds, options.rounds),
            (self.chunks, options.chunks),
        ];
        // A count that this run never adds to is not waited for.
        let reached =
            |&(count, goal): &(u64, u64)| count == 0 || count as f64 >= goal as f64 * share;
        start.elapsed().as_secs_f64() >= options.seconds * share && goals.iter().all(reached)
    }
}
