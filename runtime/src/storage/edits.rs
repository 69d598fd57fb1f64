//! The edits that a world has accepted and not yet put in force.
//!
//! Edits are numbered as they come. Two must keep their order only if one's place is in the other's
//! cone, so any other may be carried out first, or at the same time. The edits of one place wait in
//! a *line*, and those at its head that nothing holds up are carried out together.
//!
//! A line whose old output cannot be loaded *rests*, and so do those that it holds up. It is tried
//! again after a pause, and at once when a request or a save waits for it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use chunkboard_stepper::{Area, ChunkPos, StageId};

use crate::channel::command::AcceptedEdit;
use crate::policy::cone::Cones;
use crate::policy::retry::pause_after;
use crate::types::error::Failure;
use crate::types::ids::{Place, TicketId, order};
use crate::types::probe;

/// Edits are one burst until none has come for the first time, or the second has passed.
pub const BURST: (Duration, Duration) = (Duration::from_millis(1), Duration::from_millis(10));

/// Why a line should go before others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Haste {
    /// An immediate request waits for it.
    Awaited,
    /// It is in view, or another request waits for it.
    Noticed,
    None,
}

struct Line {
    /// Those that have not started, with their numbers.
    edits: VecDeque<(u64, AcceptedEdit)>,
    /// The number of its first edit that is not in force.
    first: u64,
    haste: Haste,
    is_started: bool,
    /// What to look at again once its first edits are in force.
    held_up: BTreeSet<Place>,
    /// With the chunks that wait.
    requests: BTreeMap<TicketId, Area>,
}

/// The lines that could not be loaded.
#[derive(Default)]
struct Rest {
    /// Some may have been started again.
    lines: BTreeSet<Place>,
    until: Option<Duration>,
    /// How often they have been woken by the clock.
    rounds: u8,
    failure: Option<Failure>,
}

pub struct Edits {
    cones: Arc<Cones>,
    /// By stage, then by `z`, `x` and `y`.
    lines: BTreeMap<StageId, BTreeMap<[i32; 3], Line>>,
    /// The lines that are neither started nor known to be held up.
    startable: BTreeMap<(Haste, u64), Place>,
    /// Every line's `first`.
    firsts: BTreeSet<u64>,
    /// Those that have not had to rest since all were last [tried again](Self::try_again).
    untried: BTreeSet<u64>,
    rest: Rest,
    /// The number of the latest edit, and of the latest whose burst is over.
    pub latest: u64,
    ripe: u64,
    /// Whether a line has been hastened since this was last cleared.
    pub is_hastened: bool,
    /// When the burst began, and when its last edit came.
    burst: Option<(Duration, Duration)>,
}

impl Edits {
    pub fn new(cones: Arc<Cones>) -> Self {
        let (lines, startable, firsts) = Default::default();
        Self {
            cones,
            lines,
            startable,
            firsts,
            untried: BTreeSet::new(),
            rest: Rest::default(),
            latest: 0,
            ripe: 0,
            is_hastened: false,
            burst: None,
        }
    }

    /// Whether every edit up to this number is in force.
    pub fn has_done(&self, number: u64) -> bool {
        self.firsts.first().is_none_or(|&first| first > number)
    }

    /// Whether each of those is, or has been found since [`try_again`](Self::try_again) to have to rest.
    pub fn has_tried(&self, number: u64) -> bool {
        self.untried.first().is_none_or(|&first| first > number)
    }

    /// Why some of those rest, once all have been tried.
    pub fn failure(&self, number: u64) -> Option<Failure> {
        self.rest.failure.clone().filter(|_| !self.has_done(number))
    }

    pub fn any_place(&self) -> Option<Place> {
        let (&stage, lines) = self.lines.first_key_value()?;
        lines.keys().next().map(|&[z, x, y]| (stage, ChunkPos::xyz(x, y, z)))
    }

    fn line(&mut self, (stage, pos): Place) -> &mut Line {
        self.lines.get_mut(&stage).and_then(|it| it.get_mut(&order(pos))).expect("it has edits")
    }

    pub fn haste(&self, (stage, pos): Place) -> Haste {
        self.lines.get(&stage).and_then(|it| it.get(&order(pos))).map_or(Haste::None, |it| it.haste)
    }

    /// The number of a place's first edit that is not in force.
    pub fn first_at(&self, (stage, pos): Place) -> Option<u64> {
        Some(self.lines.get(&stage)?.get(&order(pos))?.first)
    }

    pub fn push(&mut self, edit: AcceptedEdit, haste: Haste, now: Duration) {
        self.latest += 1;
        self.burst = Some((self.burst.map_or(now, |burst| burst.0), now));
        let (place, first) = (edit.place, self.latest);
        let line =
            self.lines.entry(place.0).or_default().entry(order(place.1)).or_insert_with(|| {
                self.startable.insert((haste, first), place);
                self.firsts.insert(first);
                self.untried.insert(first);
                Line {
                    edits: VecDeque::with_capacity(1),
                    first,
                    haste,
                    is_started: false,
                    held_up: BTreeSet::new(),
                    requests: BTreeMap::new(),
                }
            });
        line.edits.push_back((first, edit));
        self.hasten(place, haste);
    }

    /// Ends the burst and the rest if they are over.
    pub fn ripen(&mut self, now: Duration) {
        if self.rest.until.take_if(|until| *until <= now).is_some() {
            self.rest.rounds = self.rest.rounds.saturating_add(1);
            self.wake();
        }
        if self.burst_end().is_none_or(|end| end <= now) {
            (self.ripe, self.burst) = (self.latest, None);
        }
    }

    fn burst_end(&self) -> Option<Duration> {
        self.burst.map(|(start, last)| (last + BURST.0).min(start + BURST.1))
    }

    /// When the burst or the rest will be over.
    pub fn due(&self) -> Option<Duration> {
        self.burst_end().into_iter().chain(self.rest.until).min()
    }

    /// Has the lines that rest tried at once.
    pub fn try_again(&mut self) {
        if self.untried.len() < self.firsts.len() {
            self.untried.clone_from(&self.firsts);
            self.ripe = self.latest;
            self.wake();
        }
    }

    fn wake(&mut self) {
        std::mem::take(&mut self.rest.lines).into_iter().for_each(|place| self.look_again(place));
    }

    fn look_again(&mut self, place: Place) {
        let line = self.lines.get(&place.0).and_then(|lines| lines.get(&order(place.1)));
        if let Some(line) = line.filter(|line| !line.is_started) {
            self.startable.insert((line.haste, line.first), place);
        }
    }

    /// Takes back a line's started edits, since their old output could not be loaded. Returns the
    /// requests that wait for it, or for a line that it holds up, each with the chunks that do.
    pub fn put_back(
        &mut self,
        place: Place,
        edits: Vec<AcceptedEdit>,
        failure: Failure,
        now: Duration,
    ) -> Vec<(TicketId, Area)> {
        probe::reached("an edit waits for its store");
        let line = self.line(place);
        line.is_started = false;
        edits.into_iter().rev().for_each(|edit| line.edits.push_front((line.first, edit)));
        self.rest.lines.insert(place);
        self.rest.until.get_or_insert(now + pause_after(self.rest.rounds));
        self.rest.failure = Some(failure);

        let mut requests = Vec::new();
        let (mut open, mut seen) = (vec![place], BTreeSet::from([place]));
        while let Some(place) = open.pop() {
            let line = self.line(place);
            requests.extend(std::mem::take(&mut line.requests));
            open.extend(line.held_up.iter().filter(|&&later| seen.insert(later)));
            // So that the next request to wait for it has it tried again.
            let haste = std::mem::replace(&mut line.haste, Haste::None);
            let first = line.first;
            self.startable.remove(&(haste, first));
            self.untried.remove(&first);
        }
        requests
    }

    /// The lines in the cone of one chunk.
    pub fn beneath(&self, (stage, pos): Place) -> impl Iterator<Item = Place> + use<> {
        self.related(stage, pos.into(), false).into_iter().map(|(_, place)| place)
    }

    /// The lines of `stage` in a box, each with the number of its first edit.
    fn within(&self, stage: StageId, area: Area) -> impl Iterator<Item = (u64, Place)> {
        let (min, max, lines) = (area.min(), area.max(), self.lines.get(&stage));
        let rows = lines.into_iter().flat_map(move |lines| {
            (min.z..=max.z).flat_map(move |z| lines.range([z, min.x, min.y]..=[z, max.x, max.y]))
        });
        let lines =
            rows.map(move |(&[z, x, y], line)| (line.first, (stage, ChunkPos::xyz(x, y, z))));
        lines.filter(move |(_, (_, pos))| area.contains(*pos))
    }

    /// The lines in the cones of a box of chunks, and with `and_above` those whose cones they are in.
    fn related(&self, stage: StageId, area: Area, and_above: bool) -> Vec<(u64, Place)> {
        let around = self.lines.keys().filter_map(|&other| {
            let above = || self.cones.reach(other, stage).filter(|_| and_above);
            let far = self.cones.reach(stage, other).or_else(above)?;
            Some(self.within(other, self.cones.near([stage, other], area, far)))
        });
        around.flatten().collect()
    }

    /// Whether chunks that were asked for after edit number `after` must wait. If so, the edits in
    /// their cones go first, and `request` is handed back when it is worth asking again.
    pub fn holds_up(
        &mut self,
        (stage, area): (StageId, Area),
        after: u64,
        request: (TicketId, Haste),
    ) -> bool {
        if self.has_done(after) {
            return false;
        }
        let mut earlier = self.related(stage, area, false);
        earlier.retain(|&(first, _)| first <= after);
        earlier.iter().for_each(|&(_, place)| self.hasten(place, request.1));
        let Some(&(_, last)) = earlier.iter().max() else { return false };
        probe::reached("a request waits for an edit");
        self.line(last).requests.insert(request.0, area);
        true
    }

    fn hasten(&mut self, place: Place, haste: Haste) {
        let line = self.line(place);
        if haste < line.haste {
            let (old, first, is_started) =
                (std::mem::replace(&mut line.haste, haste), line.first, line.is_started);
            self.is_hastened = true;
            // One that is held up is looked at again, so that what holds it up is hastened too.
            if !is_started {
                self.startable.remove(&(old, first));
                self.startable.insert((haste, first), place);
            }
        }
    }

    /// Takes the next edits that can be carried out, if their line has at least this haste.
    pub fn start(&mut self, least: Haste) -> Option<(Place, Vec<AcceptedEdit>)> {
        loop {
            let is_due =
                |&(haste, first): &(Haste, u64)| haste == Haste::Awaited || first <= self.ripe;
            let first_of = |haste| {
                self.startable
                    .range((haste, 0)..)
                    .next()
                    .filter(|it| it.0.0 <= least && is_due(it.0))
            };
            let (&(haste, first), &place) =
                [Haste::Awaited, Haste::Noticed, Haste::None].into_iter().find_map(first_of)?;
            self.startable.remove(&(haste, first));
            let others =
                self.related(place.0, place.1.into(), true).into_iter().filter(|it| it.1 != place);
            let earliest = others.min();
            if let Some((_, earlier)) = earliest.filter(|it| it.0 < first) {
                probe::reached("an edit waits for another");
                self.line(earlier).held_up.insert(place);
                self.hasten(earlier, haste);
                continue;
            }
            let line = self.line(place);
            let free = line.edits.partition_point(|it| earliest.is_none_or(|other| it.0 < other.0));
            line.is_started = true;
            return Some((place, line.edits.drain(..free).map(|it| it.1).collect()));
        }
    }

    /// Notes that a line's started edits are in force or have failed. Returns the requests that
    /// waited for them.
    pub fn finish(&mut self, place: Place) -> Vec<TicketId> {
        let lines = self.lines.get_mut(&place.0).expect("it has edits");
        let mut line = lines.remove(&order(place.1)).expect("it has edits");
        let (mut again, requests) =
            (std::mem::take(&mut line.held_up), std::mem::take(&mut line.requests));
        self.firsts.remove(&line.first);
        self.untried.remove(&line.first);
        if let Some(&(first, _)) = line.edits.front() {
            self.firsts.insert(first);
            self.untried.insert(first);
            // A request that still waits will say so again.
            let haste = line.haste.max(Haste::Noticed);
            lines.insert(order(place.1), Line { first, haste, is_started: false, ..line });
            again.insert(place);
        } else if lines.is_empty() {
            self.lines.remove(&place.0);
        }
        for place in again {
            self.look_again(place);
            // It may have rested only for this one's sake.
            let line = self.lines.get(&place.0).and_then(|lines| lines.get(&order(place.1)));
            self.untried.extend(line.map(|line| line.first));
        }
        if self.firsts.is_empty() {
            self.rest = Rest::default();
        }
        requests.into_keys().collect()
    }
}
