//! How long the keeper waits between two turns.

use std::time::Duration;

use chunkboard_board::Wait;

/// The time between turns while tasks run. A soon result waits for at most this long.
const NAP: Duration = Duration::from_millis(2);
/// The same while immediate work runs.
const SHORT_NAP: Duration = Duration::from_micros(500);
/// The same when workers could run dry, or have nothing to do.
const SHORTEST_NAP: Duration = Duration::from_micros(100);
/// The same while only idle work runs and no game does. Each turn takes a core from a worker.
const COAST: Duration = Duration::from_millis(8);
/// How long after its start, or after more urgent work, the keeper begins to coast. The kernel
/// more often lets it wait for a core when it is rung out of a coast.
const CALM: Duration = Duration::from_millis(100);

/// What is on the board.
pub struct Load {
    /// By band.
    pub unfinished: [usize; 3],
    /// If more waits to be admitted, how long those tasks will keep the workers busy.
    pub lasts: Option<Duration>,
    pub is_paused: bool,
    /// Whether all of it has been waiting for stores for a while. Their answers wake the keeper.
    pub is_stalled: bool,
}

pub struct Waits {
    may_coast: bool,
    calm_from: Option<Duration>,
}

impl Waits {
    pub fn new(may_coast: bool) -> Self {
        Self { may_coast, calm_from: None }
    }

    /// How to wait, for at most `timer`, and for at most `period` if there is any work; and how long
    /// news may wait that came during the turn. A caller that has just `asked` for something may go
    /// on asking, so the keeper does not coast.
    pub fn next(
        &mut self,
        now: Duration,
        load: Load,
        (timer, period): (Option<Duration>, Duration),
        asked: bool,
    ) -> (Wait, Duration) {
        let [immediate, soon, idle] = load.unfinished;
        if immediate + soon > 0 || self.calm_from.is_none() {
            self.calm_from = Some(now + CALM);
        }
        let coasts = self.may_coast && !asked && self.calm_from.is_some_and(|from| from <= now);
        // It ends while workers still have tasks, if more are waiting.
        let nap = |longest| load.lasts.map_or(longest, |it| (it / 2).clamp(SHORTEST_NAP, longest));
        let or_timer = |time: Duration| timer.map_or(time, |it| it.min(time));
        let nap_or = |time, longer: fn(Duration) -> Wait| {
            if time <= NAP { Wait::Nap(time) } else { longer(time) }
        };
        let wait = if load.is_stalled {
            nap_or(or_timer(period), Wait::Doze)
        } else if immediate > 0 {
            Wait::Nap(or_timer(nap(SHORT_NAP)))
        } else if soon + idle > 0 && !load.is_paused {
            nap_or(or_timer(nap(if coasts { COAST } else { NAP })), Wait::Coast)
        } else if soon + idle > 0 || load.lasts.is_some() {
            nap_or(or_timer(period), Wait::Doze)
        } else {
            timer.map_or(Wait::Sleep, |time| nap_or(time, Wait::Doze))
        };
        (wait, if immediate + soon + idle > 0 { nap(NAP) } else { SHORTEST_NAP })
    }
}
