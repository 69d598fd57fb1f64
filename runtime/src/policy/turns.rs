//! Whose call to a store, or whose edit, runs next.
//!
//! Each kind of job has a limit, within which the world that has used the least time goes first. A world with a call that takes long
//! is *slow*. Its calls are taken to be waiting for a disk or a network, and not for a core: it has
//! each limit to itself, and takes nothing from the others'.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::types::ids::EpochId;
use crate::types::probe;

/// No edit waits for a store, and nothing urgent waits for what is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    UrgentEdit,
    UrgentLoad,
    Edit,
    Load,
    Save,
}

const KINDS: usize = 5;

impl Kind {
    const ALL: [Kind; KINDS] =
        [Kind::UrgentEdit, Kind::UrgentLoad, Kind::Edit, Kind::Load, Kind::Save];

    pub fn urgent(self) -> Kind {
        match self {
            Kind::Edit => Kind::UrgentEdit,
            Kind::Load => Kind::UrgentLoad,
            other => other,
        }
    }

    /// From when a call counts as slow.
    fn patience(self) -> Duration {
        Duration::from_millis(if self == Kind::Save { 50 } else { 5 })
    }
}

/// What a call counts as from its start, so that worlds take turns before any has ended.
const LEAST_CALL: Duration = Duration::from_micros(1);

/// A job that is running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Call {
    epoch: EpochId,
    kind: Kind,
    started: Duration,
}

impl Call {
    fn due(&self) -> Duration {
        self.started + self.kind.patience()
    }
}

/// One world's jobs, by kind.
struct Lines<J> {
    waiting: [VecDeque<J>; KINDS],
    is_listed: [bool; KINDS],
    /// The time that its calls have taken, but never less than the others' when it had none.
    used: [Duration; KINDS],
    running: Vec<Call>,
}

/// One kind's share of the threads.
#[derive(Default)]
struct Rota {
    most: usize,
    /// The worlds with a job that their own limit lets run.
    prompt: BTreeSet<(Duration, EpochId)>,
    slow: VecDeque<EpochId>,
    /// What the prompt world that had the last turn had used.
    clock: Duration,
    /// The running calls of prompt worlds, oldest first.
    counted: Vec<Call>,
}

impl Rota {
    fn has_runnable(&self) -> bool {
        !self.slow.is_empty() || !self.prompt.is_empty() && self.counted.len() < self.most
    }
}

pub struct Turns<J> {
    rotas: [Rota; KINDS],
    worlds: FxHashMap<EpochId, Lines<J>>,
    slow: BTreeSet<EpochId>,
}

impl<J> Turns<J> {
    pub fn new(loaders: usize) -> Self {
        let rotas = [8, loaders.max(8), loaders.clamp(2, 8), loaders, 16]
            .map(|most| Rota { most, ..Rota::default() });
        Self { rotas, worlds: FxHashMap::default(), slow: BTreeSet::new() }
    }

    pub fn push(&mut self, epoch: EpochId, kind: Kind, job: J) {
        let lines = self.worlds.entry(epoch).or_insert_with(|| Lines {
            waiting: Default::default(),
            is_listed: [false; KINDS],
            used: [Duration::ZERO; KINDS],
            running: Vec::new(),
        });
        lines.waiting[kind as usize].push_back(job);
        self.list(epoch, kind);
    }

    /// Gives a world a turn, if it can use one and has none.
    fn list(&mut self, epoch: EpochId, kind: Kind) {
        let Some(lines) = self.worlds.get_mut(&epoch) else { return };
        let is_slow = self.slow.contains(&epoch);
        let most = match kind {
            // Each call to a stalled store costs a thread.
            Kind::UrgentLoad if is_slow => self.rotas[Kind::Load as usize].most.max(2),
            _ => self.rotas[kind as usize].most,
        };
        let rota = &mut self.rotas[kind as usize];
        let running = lines.running.iter().filter(|call| call.kind == kind).count();
        if running < most
            && !lines.waiting[kind as usize].is_empty()
            && !std::mem::replace(&mut lines.is_listed[kind as usize], true)
        {
            let used = &mut lines.used[kind as usize];
            *used = rota.clock.max(*used);
            if is_slow {
                rota.slow.push_back(epoch)
            } else {
                _ = rota.prompt.insert((*used, epoch))
            }
        }
    }

    /// Whether [`take`](Self::take) is worth calling.
    pub fn has_runnable(&self) -> bool {
        self.rotas.iter().any(Rota::has_runnable)
    }

    pub fn take(&mut self, now: Duration) -> Option<(Call, J)> {
        loop {
            let kind =
                Kind::ALL.into_iter().find(|&kind| self.rotas[kind as usize].has_runnable())?;
            let rota = &mut self.rotas[kind as usize];
            let is_counted = !rota.prompt.is_empty() && rota.counted.len() < rota.most;
            let epoch = match is_counted {
                true => rota.prompt.pop_first().map(|(used, epoch)| {
                    rota.clock = used;
                    epoch
                })?,
                false => rota.slow.pop_front()?,
            };
            let Some(lines) = self.worlds.get_mut(&epoch) else { continue };
            lines.is_listed[kind as usize] = false;
            let Some(job) = lines.waiting[kind as usize].pop_front() else { continue };
            let call = Call { epoch, kind, started: now };
            lines.running.push(call);
            lines.used[kind as usize] += LEAST_CALL;
            // It may have been listed as slow, and be prompt again. Only counted calls are watched.
            rota.counted.extend((!self.slow.contains(&epoch)).then_some(call));
            self.list(epoch, kind);
            return Some((call, job));
        }
    }

    pub fn finish(&mut self, call: Call, now: Duration) {
        let remove = |calls: &mut Vec<Call>| {
            calls.iter().position(|&other| other == call).map(|at| calls.remove(at));
        };
        remove(&mut self.rotas[call.kind as usize].counted);
        let Some(lines) = self.worlds.get_mut(&call.epoch) else { return };
        remove(&mut lines.running);
        lines.used[call.kind as usize] +=
            now.saturating_sub(call.started).min(call.kind.patience());
        if lines.running.iter().chain([&call]).all(|call| now < call.due())
            && self.slow.remove(&call.epoch)
        {
            // One of its other calls may yet stall.
            for &other in &lines.running {
                let counted = &mut self.rotas[other.kind as usize].counted;
                counted.insert(counted.partition_point(|it| it.started <= other.started), other);
            }
        }
        self.list(call.epoch, call.kind);
    }

    /// Finds the worlds that have turned slow. Returns when the next may, if a job waits for that.
    pub fn age(&mut self, now: Duration) -> Option<Duration> {
        let oldest = |rota: &Rota| rota.counted.first().copied();
        while let Some(call) = self.rotas.iter().filter_map(oldest).find(|call| call.due() <= now)
            && !probe::planted("stalled-store-keeps-threads")
        {
            probe::reached("a store turns slow");
            self.slow.insert(call.epoch);
            for rota in &mut self.rotas {
                rota.counted.retain(|other| other.epoch != call.epoch);
                let listed = rota.prompt.extract_if(.., |&(_, epoch)| epoch == call.epoch);
                rota.slow.extend(listed.map(|(_, epoch)| epoch));
            }
        }
        let due = |(kind, rota): (Kind, &Rota)| {
            let started = oldest(rota).map_or(now, |call| call.started);
            (!rota.prompt.is_empty()).then(|| started + kind.patience()).filter(|&due| due > now)
        };
        Kind::ALL.into_iter().zip(&self.rotas).filter_map(due).min()
    }

    /// The slow worlds that have a call running.
    pub fn slow_callers(&self) -> Vec<EpochId> {
        let is_calling =
            |epoch: &EpochId| self.worlds.get(epoch).is_some_and(|lines| !lines.running.is_empty());
        self.slow.iter().copied().filter(is_calling).collect()
    }

    /// Takes out the waiting jobs of a world for which `matches` holds.
    pub fn take_back(&mut self, epoch: EpochId, matches: impl Fn(Kind, &J) -> bool) -> Vec<J> {
        let Some(lines) = self.worlds.get_mut(&epoch) else { return Vec::new() };
        let mut taken = Vec::new();
        for (kind, waiting) in Kind::ALL.into_iter().zip(&mut lines.waiting) {
            for _ in 0..waiting.len() {
                let Some(job) = waiting.pop_front() else { break };
                if matches(kind, &job) { taken.push(job) } else { waiting.push_back(job) }
            }
        }
        taken
    }

    /// Forgets a world that has no job left.
    pub fn remove(&mut self, epoch: EpochId) {
        self.worlds.remove(&epoch);
        self.slow.remove(&epoch);
    }

    #[cfg(feature = "simulator")]
    pub fn worlds(&self) -> usize {
        self.worlds.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn loads(worlds: u32) -> Turns<u32> {
        let mut turns = Turns::new(2);
        for world in 0..worlds {
            (0..3).for_each(|_| turns.push(EpochId(world), Kind::Load, world));
        }
        turns
    }

    #[test]
    fn worlds_take_turns() {
        let mut turns = loads(3);
        let mut order = Vec::new();
        while let Some((call, world)) = turns.take(Duration::ZERO) {
            order.push(world);
            turns.finish(call, Duration::ZERO);
        }
        assert_eq!(order, [0, 1, 2, 0, 1, 2, 0, 1, 2]);
    }

    #[test]
    fn a_quick_store_gets_as_much_time_as_a_sluggish_one() {
        let mut turns = Turns::new(1);
        (0..100).for_each(|nth| turns.push(EpochId(nth % 2), Kind::Load, nth % 2));
        let mut now = Duration::ZERO;
        let mut calls = [0; 2];
        while calls[1] < 50 {
            let (call, world) = turns.take(now).unwrap();
            now += Duration::from_micros([2000, 100][world as usize]);
            turns.finish(call, now);
            calls[world as usize] += 1;
        }
        assert_eq!(calls, [3, 50]);
    }

    #[test]
    fn a_stalled_world_keeps_to_its_own_limit_and_leaves_the_others_theirs() {
        let mut turns = loads(3);
        let taken = |turns: &mut Turns<u32>, now| {
            Vec::from_iter(std::iter::from_fn(|| turns.take(now)).map(|(_, world)| world))
        };
        assert_eq!(taken(&mut turns, Duration::ZERO), [0, 1]);
        let later = turns.age(Duration::ZERO).unwrap();
        assert!(taken(&mut turns, later).is_empty());
        turns.age(later);
        assert_eq!(taken(&mut turns, later), [2, 2, 0, 1]);
        assert_eq!(turns.slow_callers(), [EpochId(0), EpochId(1)]);
    }
}
