//! Starting, supervising, replacing and stopping a pool's workers. The keeper's thread drives it.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use chunkboard_board::{Board, Mapping, Phase, Role, SlotId, WorkerId};
use chunkboard_stepper::Pipeline;

use crate::process::{Child, Spawner};
use crate::sys::clock;
use crate::sys::cpu::CpuClock;
use crate::watch::{Watch, backoff};
use crate::{Deadlines, Roster, Setup, Site};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);
/// After this many replacements in a row that could not start by their own fault, a thread steps in.
const FAILED_STARTS: u32 = 8;
/// Stages get the stack that they would have on a process's main thread.
const STACK: usize = 8 << 20;

/// What the workers are.
#[derive(Clone, Debug)]
pub enum Launch {
    /// Threads of this process.
    Threads,
    /// Processes of a program, or of this executable, with these arguments.
    Processes(Option<PathBuf>, Vec<OsString>),
    /// Threads of this process that others start, as [`Guest`](crate::Guest)s.
    Guests,
    /// Nothing: the caller runs the tasks, as any of the workers.
    Nobody,
}

/// How to run a crew.
#[derive(Clone, Debug)]
pub struct CrewOptions {
    /// What the workers are.
    pub launch: Launch,
    /// When a claim has lasted too long.
    pub deadlines: Deadlines,
}

/// Why a crew could not start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// No memory or no thread was to be had.
    #[error(transparent)]
    System(#[from] io::Error),
    /// The program is not a worker for this pool.
    #[error("{reason}")]
    Refused {
        /// The program.
        program: PathBuf,
        /// Why.
        reason: String,
    },
}

/// How a worker ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// By its own doing, in these words.
    Crashed(String),
    /// From outside, which says nothing about its task.
    Killed,
    /// By supervision, for the task in this slot, in these words.
    Overran(SlotId, String),
}

/// A worker that can write nothing more. Bury it before the next [`Crew::replace`].
#[derive(Debug)]
pub struct Death {
    /// Its id.
    pub worker: WorkerId,
    /// How it ended.
    pub ending: Ending,
    /// Where in the protocol.
    pub phase: Phase,
}

/// A thread that has held one claim for too long, and cannot be killed.
#[derive(Debug)]
pub struct Overdue {
    /// The task that it holds.
    pub slot: SlotId,
    /// Which deadline it has passed, in words.
    pub how: String,
}

/// What a worker process's watcher reports.
pub(crate) enum News {
    Joined,
    Refused(String),
    Ended,
}

type Bulletin = (WorkerId, News);

enum Holder {
    /// Nobody, and nobody will be.
    Unused,
    /// Nobody until this time.
    Vacant(Duration),
    Thread(JoinHandle<()>),
    Guest,
    /// The caller, who says whether it is starved.
    Caller(bool),
    Process(Child),
}

struct Member {
    holder: Holder,
    watch: Watch,
    /// Why supervision has killed it, or would if it could.
    sentence: Option<Ending>,
    /// Holders in a row that ended without having joined, and those of them not killed from outside.
    early_ends: u32,
    failed_starts: u32,
}

/// A pool's workers.
pub struct Crew {
    site: Arc<Site>,
    roster: Arc<Roster>,
    members: Vec<Member>,
    spawner: Option<Spawner>,
    deadlines: Deadlines,
    fallback: Option<String>,
    news: (Sender<Bulletin>, Receiver<Bulletin>),
    early_deaths: u64,
    /// The deaths that the caller has reported.
    reported: Vec<Death>,
}

impl Crew {
    /// Maps a board and starts its workers.
    pub fn start(
        pipeline: Pipeline,
        setup: Setup,
        options: CrewOptions,
    ) -> Result<Self, StartError> {
        let layout = setup.layout(pipeline.graph());

        let shared = match &options.launch {
            Launch::Processes(program, args) => {
                Some(Spawner::new(program.clone(), args.clone(), &layout))
            }
            Launch::Threads | Launch::Guests | Launch::Nobody => None,
        };
        let (mapping, spawner, fallback) = match shared {
            Some(Ok((mapping, spawner))) => (mapping, Some(spawner), None),
            Some(Err(error)) if error.kind() == io::ErrorKind::QuotaExceeded => {
                return Err(error.into());
            }
            Some(Err(error)) => (Mapping::private(&layout)?, None, Some(error.to_string())),
            None if matches!(options.launch, Launch::Nobody) => {
                (Mapping::heap(layout.mapping_bytes()), None, None)
            }
            None => (Mapping::private(&layout)?, None, None),
        };
        let board = Board::create(mapping, layout, Setup::fingerprint(pipeline.graph()));
        let member = |_| Member {
            holder: Holder::Unused,
            watch: Watch::default(),
            sentence: None,
            early_ends: 0,
            failed_starts: 0,
        };
        let mut crew = Self {
            roster: Arc::new(Roster::new(setup.workers)),
            members: (0..setup.workers).map(member).collect(),
            site: Arc::new(Site::new(pipeline, setup, board)),
            spawner,
            deadlines: options.deadlines,
            fallback,
            news: channel(),
            early_deaths: 0,
            reported: Vec::new(),
        };
        for id in crew.ids().take(crew.site.setup.express) {
            crew.site.board.set_role(id, Role::Immediate);
        }
        match options.launch {
            Launch::Nobody => {
                crew.members.iter_mut().for_each(|it| it.holder = Holder::Caller(false))
            }
            Launch::Guests => crew.members.iter_mut().for_each(|it| it.holder = Holder::Guest),
            _ => crew.hire()?,
        }
        Ok(crew)
    }

    /// The board and pipeline.
    pub fn site(&self) -> &Arc<Site> {
        &self.site
    }

    /// The workers' ids and clocks.
    pub fn roster(&self) -> &Arc<Roster> {
        &self.roster
    }

    /// Why processes were asked for and threads are running.
    pub fn fallback(&self) -> Option<&str> {
        self.fallback.as_deref()
    }

    /// The workers that take background work.
    pub fn background(&self) -> impl Iterator<Item = WorkerId> + use<> {
        let hired = self.members.iter().filter(|it| !matches!(it.holder, Holder::Unused)).count();
        (self.site.setup.express..hired).map(WorkerId::new)
    }

    fn ids(&self) -> impl Iterator<Item = WorkerId> + use<> {
        (0..self.members.len()).map(WorkerId::new)
    }

    fn hire(&mut self) -> Result<(), StartError> {
        let express = self.site.setup.express;
        if self.spawner.is_some() {
            match self.spawn_process(WorkerId::new(0)) {
                Ok(()) => {
                    self.members[1..]
                        .iter_mut()
                        .for_each(|it| it.holder = Holder::Vacant(Duration::ZERO));
                    self.replace(Duration::ZERO);
                    return self.await_first_answer();
                }
                Err(error) => {
                    let program = self.spawner.take().map(|it| it.program()).unwrap_or_default();
                    self.fallback = Some(format!("cannot start {}: {error}", program.display()));
                }
            }
        }
        let mut count = self.members.len();
        if let Some(why) = &self.fallback {
            // The caller counted on isolation; without it, leave the host more room.
            count = express + (count - express).div_ceil(2);
            tracing::warn!(
                "running {} worker threads instead of processes: {why}",
                count - express
            );
        }
        Ok(self.ids().take(count).try_for_each(|id| self.spawn_thread(id))?)
    }

    /// Turns a program that is no worker into an error at the start, not a pool that never works.
    fn await_first_answer(&mut self) -> Result<(), StartError> {
        let reason = loop {
            match self.news.1.recv_timeout(ANSWER_TIMEOUT) {
                Ok((id, News::Joined)) => {
                    self.members[id.index()].early_ends = 0;
                    return Ok(());
                }
                Ok((_, News::Refused(why))) => break why,
                Ok((id, News::Ended)) => match self.reap(id, Duration::ZERO).ending {
                    Ending::Crashed(how) => break format!("it {how} without answering"),
                    _ if self.members[id.index()].early_ends > 100 => {
                        break "it keeps being killed".into();
                    }
                    _ => {
                        self.early_deaths += 1;
                        self.spawn_process(id)?;
                    }
                },
                Err(_) => break format!("it did not answer within {ANSWER_TIMEOUT:?}"),
            }
        };
        let program = self.spawner.as_ref().map(Spawner::program).unwrap_or_default();
        Err(StartError::Refused { program, reason })
    }

    /// The deaths before the crew had started, which left nothing to bury.
    pub fn early_deaths(&self) -> u64 {
        self.early_deaths
    }

    fn spawn_thread(&mut self, id: WorkerId) -> io::Result<()> {
        let (site, roster) = (self.site.clone(), self.roster.clone());
        let builder = std::thread::Builder::new().name(format!("chunkboard-{}", id.index()));
        let thread = builder.stack_size(STACK).spawn(move || {
            roster.enter(id, None, CpuClock::of_this_thread());
            crate::work::work(&site, id);
            roster.leave(id);
        })?;
        self.members[id.index()].holder = Holder::Thread(thread);
        Ok(())
    }

    fn spawn_process(&mut self, id: WorkerId) -> io::Result<()> {
        let spawner = self.spawner.as_ref().ok_or(io::ErrorKind::Unsupported)?;
        let member = &mut self.members[id.index()];
        member.early_ends += 1;
        let (news, site) = (self.news.0.clone(), self.site.clone());
        let child = spawner.spawn(&self.site, id, move |what| {
            let _ = news.send((id, what));
            site.board.ring();
        })?;
        self.roster.enter(id, Some(child.pid()), CpuClock::of_process(child.pid()));
        member.holder = Holder::Process(child);
        Ok(())
    }

    /// Notes the death of a worker that the caller runs.
    pub fn report_death(&mut self, worker: WorkerId, ending: Ending) {
        let phase = self.site.board.activity(worker).phase;
        self.members[worker.index()].watch = Watch::default();
        self.reported.push(Death { worker, ending, phase });
    }

    /// Notes whether a worker that the caller runs is being kept off the CPU.
    pub fn report_starved(&mut self, worker: WorkerId, starved: bool) {
        self.members[worker.index()].holder = Holder::Caller(starved);
    }

    /// The next worker that has died.
    pub fn next_death(&mut self, now: Duration) -> Option<Death> {
        if let Some(death) = self.reported.pop() {
            return Some(death);
        }
        loop {
            match self.news.1.try_recv().ok()? {
                (id, News::Ended) => return Some(self.reap(id, now)),
                (id, News::Joined) => {
                    let member = &mut self.members[id.index()];
                    (member.early_ends, member.failed_starts) = (0, 0);
                }
                (id, News::Refused(why)) => {
                    tracing::warn!(worker = id.index(), "a replacement worker was refused: {why}");
                }
            }
        }
    }

    fn reap(&mut self, worker: WorkerId, now: Duration) -> Death {
        self.roster.leave(worker);
        let member = &mut self.members[worker.index()];
        // Kills from outside, however early, say nothing against starting another soon.
        let vacancy =
            Holder::Vacant(now + backoff(member.early_ends.min(6 + member.failed_starts)));
        let ending = match std::mem::replace(&mut member.holder, vacancy) {
            Holder::Process(child) => child.reap(),
            _ => unreachable!("only a process's watcher reports an end, once"),
        };
        member.failed_starts += u32::from(member.early_ends > 0 && ending != Ending::Killed);
        member.watch = Watch::default();
        let ending = member.sentence.take().unwrap_or(ending);
        Death { worker, ending, phase: self.site.board.activity(worker).phase }
    }

    /// Starts the replacements that are due, and says when the next one is.
    pub fn replace(&mut self, now: Duration) -> Option<Duration> {
        for id in self.ids() {
            let member = &self.members[id.index()];
            if !matches!(member.holder, Holder::Vacant(due) if due <= now) {
                continue;
            }
            let started = if member.failed_starts < FAILED_STARTS {
                self.spawn_process(id)
            } else {
                tracing::warn!(
                    worker = id.index(),
                    "no worker process starts; a thread takes over"
                );
                self.spawn_thread(id)
            };
            if let Err(error) = started {
                tracing::warn!(worker = id.index(), %error, "cannot start a worker");
                let member = &mut self.members[id.index()];
                member.failed_starts += 1;
                member.holder = Holder::Vacant(now + backoff(member.failed_starts + 1));
            }
        }
        let due = |member: &Member| match member.holder {
            Holder::Vacant(due) => Some(due),
            _ => None,
        };
        self.members.iter().filter_map(due).min()
    }

    /// Samples a worker, and returns the slot that it has claimed.
    fn observe(&mut self, worker: WorkerId, now: Duration) -> Option<SlotId> {
        let activity = self.site.board.activity(worker);
        let holds = self.site.board.status(activity.slot).owner() == Some(worker);
        let cpu = if holds { self.roster.cpu_time(worker) } else { Duration::ZERO };
        self.members[worker.index()].watch.observe(holds.then_some(activity.claims), now, cpu);
        holds.then_some(activity.slot)
    }

    /// Kills the worker processes whose claim is past a deadline; their deaths follow. Returns the
    /// threads whose claim has just passed one.
    pub fn enforce_deadlines(&mut self, now: Duration) -> Vec<Overdue> {
        let mut overdue = Vec::new();
        for worker in self.ids() {
            let (slot, member) = (self.observe(worker, now), &mut self.members[worker.index()]);
            match (slot.zip(member.watch.overrun(now, self.deadlines)), &mut member.holder) {
                (Some((slot, how)), Holder::Process(child)) => {
                    member.sentence = Some(Ending::Overran(slot, how));
                    child.kill();
                }
                (None, Holder::Process(_)) => {}
                (Some((slot, how)), _) => {
                    let before = member.sentence.replace(Ending::Overran(slot, how.clone()));
                    if !matches!(before, Some(Ending::Overran(same, _)) if same == slot) {
                        overdue.push(Overdue { slot, how });
                    }
                }
                (None, _) => member.sentence = None,
            }
        }
        overdue
    }

    /// The slot that `worker` holds, if it wants a core and has had none for `patience`.
    pub fn starved_claim(
        &mut self,
        worker: WorkerId,
        now: Duration,
        patience: Duration,
    ) -> Option<SlotId> {
        let (slot, member) = (self.observe(worker, now)?, &self.members[worker.index()]);
        let stalled = member.watch.stalled(now);
        let starved = match (&member.holder, self.roster.clock(worker)) {
            (Holder::Caller(starved), _) => *starved && stalled >= patience,
            (_, clock) => clock.is_some_and(|it| stalled >= patience + it.lag && it.wants_cpu()),
        };
        starved.then_some(slot)
    }
}

impl Drop for Crew {
    /// Threads finish their step, or are left behind once it is past its deadline. Processes are
    /// killed, which the protocol allows at any moment.
    fn drop(&mut self) {
        for id in self.ids() {
            self.site.board.set_role(id, Role::Stop);
            if let Holder::Process(child) = &mut self.members[id.index()].holder {
                self.roster.leave(id);
                child.kill();
            }
        }
        let is_awaited = |it: &Member| {
            it.sentence.is_none() && matches!(&it.holder, Holder::Thread(it) if !it.is_finished())
        };
        let mut pause = Duration::from_micros(50);
        while self.members.iter().any(is_awaited) {
            std::thread::sleep(pause);
            pause = (2 * pause).min(Duration::from_millis(5));
            self.enforce_deadlines(Duration::from_nanos(clock::now()));
        }
        for member in self.members.drain(..) {
            match member.holder {
                Holder::Thread(thread) if thread.is_finished() => drop(thread.join()),
                Holder::Process(child) => drop(child.reap()),
                _ => {}
            }
        }
    }
}
