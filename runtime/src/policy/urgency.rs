//! How soon a viewer needs each chunk, and which chunks a step brings into view.

use chunkboard_board::{Band, Lane};
use chunkboard_stepper::{Area, ChunkPos};

use crate::types::outlook::Outlook;

/// The ranks below this are the first belt.
const NEAR: u32 = 4;

/// The order in which viewed chunks are admitted.
///
/// Within a belt, viewers take turns. Going ring by ring across all of them would need each one's
/// margin in the cache at once, and when that does not fit, every chunk's whole cone is made anew.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Urgency {
    /// 0 for the ring underfoot, then ranks below 4, below 16, and so on.
    belt: u32,
    turn: u64,
    pub lane: Lane,
    sixteenths: u32,
}

/// A viewer as it was when all of its view was last ranked. Turns and rows go by that, so that a part
/// can be ranked again by itself.
#[derive(Clone, Copy, Default)]
pub struct Anchor {
    pub pos: ChunkPos,
    turn: u64,
    heads_north: bool,
    /// Whether the cache is too small for its view to come in rings.
    pub in_rows: bool,
}

impl Anchor {
    pub fn of(outlook: &Outlook, in_rows: bool) -> Self {
        Self {
            pos: outlook.pos,
            turn: outlook.turn,
            heads_north: outlook.velocity[2] < 0.0,
            in_rows,
        }
    }
}

impl Urgency {
    pub const LEAST: Urgency = Urgency { belt: u32::MAX, turn: 0, lane: Lane::LAST, sixteenths: 0 };

    /// No chunk in `band` comes before this, and all of more urgent bands do.
    pub fn first_of(band: Band) -> Self {
        let belt = match band {
            Band::Immediate => 0,
            Band::Soon => 1,
            Band::Idle => u32::MAX,
        };
        Self { belt, turn: 0, lane: Lane::new(band, 0), sixteenths: 0 }
    }

    /// `ranked` gives the user's own rank for the chunk, if there is one. Without one, a view that
    /// goes in rows has rings only near the viewer. Rows then lead outwards on one side, and then on
    /// the other, which keeps a quarter as long an edge in the cache.
    pub fn of(
        outlook: &Outlook,
        anchor: Anchor,
        pos: ChunkPos,
        ranked: impl FnOnce() -> Option<f32>,
    ) -> Self {
        let (from, turn) = (outlook.pos, anchor.turn);
        let offset = [pos.x - from.x, pos.y - from.y, pos.z - from.z];
        // Lane 0 of each band is for retries.
        if offset.iter().all(|axis| axis.abs() <= 1) {
            let steps: u32 = offset.iter().map(|axis| axis.unsigned_abs()).sum();
            let lane = Lane::new(Band::Immediate, 1 + steps);
            return Self { belt: 0, turn, lane, sixteenths: 16 * steps };
        }
        let by_distance = || distance(offset.map(|axis| axis as f32), outlook.velocity);
        let ranked = ranked().filter(|it| !it.is_nan());
        let rank = ranked.unwrap_or_else(by_distance);
        if anchor.in_rows && ranked.is_none() && rank >= NEAR as f32 {
            let (east, south) = (pos.x - anchor.pos.x, pos.z - anchor.pos.z);
            let is_behind = (south < 0) != anchor.heads_north;
            let row = u32::from(is_behind) << 16 | south.unsigned_abs();
            let sixteenths = row << 15 | (east + (1 << 14)) as u32;
            return Self { belt: 2, turn, lane: Lane::new(Band::Soon, NEAR), sixteenths };
        }
        let (whole, sixteenths) = ((rank as u32).max(1), (rank * 16.0) as u32);
        Self { belt: 1 + whole.ilog(NEAR), turn, lane: Lane::new(Band::Soon, whole), sixteenths }
    }
}

/// The length of `offset`, less up to 40% where the viewer is heading and more behind it.
fn distance(offset: [f32; 3], velocity: [f32; 3]) -> f32 {
    let dot = |a: [f32; 3], b: [f32; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    let ahead = dot(offset, velocity) / dot(velocity, velocity).sqrt().max(1.0);
    dot(offset, offset).sqrt() - 0.4 * ahead
}

/// Calls `each` for the positions of `area` that are not in `except`. For a step sideways, it takes
/// time for those alone.
pub fn difference(area: Area, except: Option<Area>, mut each: impl FnMut(ChunkPos)) {
    let (min, max) = (area.min(), area.max());
    let on_all_layers = except.filter(|it| it.min().y <= min.y && max.y <= it.max().y);
    for z in min.z..=max.z {
        let (west, east) = area.row(z).into_inner();
        let gap = on_all_layers.map(|it| it.row(z)).filter(|it| !it.is_empty());
        let (from, to) = gap.map_or((east + 1, east), |it| it.into_inner());
        for x in (west..from.min(east + 1)).chain((to + 1).max(west)..=east) {
            let column = (min.y..=max.y).map(|y| ChunkPos::xyz(x, y, z));
            column.filter(|&pos| except.is_none_or(|it| !it.contains(pos))).for_each(&mut each);
        }
    }
}
