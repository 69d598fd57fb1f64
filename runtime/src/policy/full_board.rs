//! What to do about a board on which the next request does not fit.
//!
//! Mostly nothing: running tasks end, and callers take their results. If nothing moves, the remedies
//! come in this order:
//!
//! 1. Background work makes way for immediate work, once until callers give something back or the
//!    board stands still.
//! 2. Requests on which somebody blocks may pass the one that does not fit.
//! 3. If the oldest of those is refused for long, and nothing changes for it, they are failed: their
//!    callers may be holding the very room that they wait for.

use std::time::Duration;

use chunkboard_board::Band;

use crate::policy::sizing::Room;
use crate::types::ids::TicketId;

/// How often blocked requests are let past, and how long the oldest waits in vain before they fail.
const TRY_EVERY: Duration = Duration::from_millis(50);
const DEADLOCK: Duration = Duration::from_secs(5);

/// What admission has found in one turn.
#[derive(Clone, Copy)]
pub enum Sight {
    Room,
    /// It is full, but something on it will make room by itself.
    Moving,
    Still,
}

/// The oldest blocked request, which did not fit when it was let past. Other work may be admitted
/// meanwhile, and for ever: failed saves are tried again, and loads find nothing.
#[derive(Clone, Copy)]
pub struct Refused {
    pub request: TicketId,
    /// How many results callers have been sent.
    pub results: u64,
    pub pinned: Room,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Room,
    Moving,
    /// With when blocked requests were last let past.
    Stuck(Duration),
}

#[derive(Default)]
pub struct FullBoard {
    state: State,
    has_displaced: bool,
    /// How many results callers had been sent when an overdraft was last taken back.
    taken_back_at: Option<u64>,
    /// With since when nothing has changed for it.
    refused: Option<(Refused, Duration)>,
}

impl FullBoard {
    pub fn is_full(&self) -> bool {
        self.state != State::Room
    }

    /// Notes that callers have given chunks back: every remedy is worth another try.
    pub fn loosen(&mut self) {
        self.has_displaced = false;
        self.passed();
    }

    /// Notes that a blocked request has passed, so that another may at once.
    pub fn passed(&mut self) {
        if let State::Stuck(_) = self.state {
            self.state = State::Moving;
        }
    }

    /// Notes that nothing in `band` was refused for lack of room.
    pub fn fitted(&mut self, band: Band) {
        self.has_displaced &= band != Band::Immediate;
    }

    /// Whether background work should make way now, for work in `band` that does not fit.
    pub fn displaces(&mut self, band: Band, unfinished_in_band: usize) -> bool {
        band == Band::Immediate
            && unfinished_in_band == 0
            && !std::mem::replace(&mut self.has_displaced, true)
    }

    /// Whether background work should be taken back for being over the budget. That is done once for
    /// each of the callers' `results`, since one chunk alone may be over it.
    pub fn takes_back(&mut self, results: u64) -> bool {
        self.taken_back_at.replace(results) != Some(results)
    }

    /// Ends a turn. Returns whether blocked requests should be let past now.
    pub fn lets_pass(&mut self, sight: Sight, now: Duration) -> bool {
        let before = self.state;
        self.state = match (sight, before) {
            (Sight::Room, _) => State::Room,
            (Sight::Moving, _) => State::Moving,
            (Sight::Still, State::Stuck(then)) if now < then + TRY_EVERY => before,
            (Sight::Still, _) => State::Stuck(now),
        };
        let is_due = matches!(self.state, State::Stuck(_)) && self.state != before;
        // Background work on a board that has stayed still is paused, and loses nothing by making way.
        self.has_displaced &= !(is_due && matches!(before, State::Stuck(_)));
        is_due
    }

    /// Returns whether the blocked requests should now be failed.
    pub fn gives_up(&mut self, new: Refused, now: Duration) -> bool {
        let is_same = |(old, _): &(Refused, Duration)| {
            old.request == new.request
                && old.results == new.results
                && old.pinned.within(new.pinned)
        };
        let (old, since) = self.refused.filter(is_same).unwrap_or((new, now));
        self.refused = (now < since + DEADLOCK).then_some((old, since));
        self.refused.is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn blocked_requests_pass_only_while_nothing_moves_and_not_in_every_turn() {
        let mut board = FullBoard::default();
        let mut at = |sight, millis| board.lets_pass(sight, Duration::from_millis(millis));
        assert_eq!([at(Sight::Room, 0), at(Sight::Moving, 1)], [false, false]);
        assert_eq!(
            [2, 3, 51, 52].map(|millis| at(Sight::Still, millis)),
            [true, false, false, true]
        );
        board.loosen();
        assert!(board.is_full() && board.lets_pass(Sight::Still, Duration::from_millis(53)));
    }

    #[test]
    fn background_work_makes_way_once_until_something_changes() {
        let mut board = FullBoard::default();
        assert!(!board.displaces(Band::Soon, 0) && !board.displaces(Band::Immediate, 1));
        assert!(board.displaces(Band::Immediate, 0) && !board.displaces(Band::Immediate, 0));
        board.loosen();
        assert!(board.displaces(Band::Immediate, 0));
    }

    #[test]
    fn a_result_or_freed_room_starts_the_wait_anew() {
        let refused = |results, slots| Refused {
            request: TicketId(1),
            results,
            pinned: Room { slots, bytes: 0 },
        };
        let mut board = FullBoard::default();
        assert!(!board.gives_up(refused(0, 9), SECOND));
        assert!(!board.gives_up(refused(1, 9), 5 * SECOND));
        assert!(!board.gives_up(refused(1, 8), 9 * SECOND));
        assert!(!board.gives_up(refused(1, 9), 13 * SECOND));
        assert!(board.gives_up(refused(1, 8), 14 * SECOND));
    }
}
