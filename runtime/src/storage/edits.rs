//! The edits that a world has accepted and not yet put in force.
//!
//! Edits are numbered as they come. Two must keep their order only if one's place is in the other's
//! cone, so any other may be carried out first, or at the same time. The edits of one place wait in
//! a *line*, and those at its head that nothing holds up are carried out together.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use chunkboard_stepper::{Area, ChunkPos, StageId};

use crate::channel::command::AcceptedEdit;
use crate::policy::cone::Cones;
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
    held_up: Vec<Place>,
    requests: Vec<TicketId>,
}

pub struct Edits {
    cones: Arc<Cones>,
    /// By stage, then by `z`, `x` and `y`.
    lines: BTreeMap<StageId, BTreeMap<[i32; 3], Line>>,
    /// The lines that are neither started nor known to be held up.
    startable: BTreeMap<(Haste, u64), Place>,
    /// Every line's `first`.
    firsts: BTreeSet<u64>,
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

    pub fn push(&mut self, edit: AcceptedEdit, haste: Haste, now: Duration) {
        self.latest += 1;
        self.burst = Some((self.burst.map_or(now, |burst| burst.0), now));
        let (place, first) = (edit.place, self.latest);
        let line =
            self.lines.entry(place.0).or_default().entry(order(place.1)).or_insert_with(|| {
                self.startable.insert((haste, first), place);
                self.firsts.insert(first);
                let (edits, held_up, requests) =
                    (VecDeque::with_capacity(1), Vec::new(), Vec::new());
                Line { edits, first, haste, is_started: false, held_up, requests }
            });
        line.edits.push_back((first, edit));
        self.hasten(place, haste);
    }

    /// Ends the burst if it is over, and otherwise says when it will be.
    pub fn ripen(&mut self, now: Duration) -> Option<Duration> {
        let end = self.burst.map(|(start, last)| (last + BURST.0).min(start + BURST.1));
        if end.is_none_or(|end| end <= now) {
            (self.ripe, self.burst) = (self.latest, None);
        }
        end.filter(|&end| end > now)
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
        self.line(last).requests.push(request.0);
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
                self.line(earlier).held_up.push(place);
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
        if let Some(&(first, _)) = line.edits.front() {
            self.firsts.insert(first);
            // A request that still waits will say so again.
            let haste = line.haste.max(Haste::Noticed);
            lines.insert(order(place.1), Line { first, haste, is_started: false, ..line });
            again.push(place);
        } else if lines.is_empty() {
            self.lines.remove(&place.0);
        }
        for place in again {
            let line = self.lines.get(&place.0).and_then(|lines| lines.get(&order(place.1)));
            self.startable
                .extend(line.filter(|it| !it.is_started).map(|it| ((it.haste, it.first), place)));
        }
        requests
    }
}
