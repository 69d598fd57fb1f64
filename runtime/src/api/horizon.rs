//! Levels of detail: asking for tiles, and swapping them so that no hole shows.

use std::collections::BTreeMap;
use std::time::Duration;

use chunkboard_board::Band;
use chunkboard_stepper::{ChunkPos, StageId, StageRef};
use rustc_hash::FxHashMap;

use crate::api::ticket::Ticket;
use crate::api::viewer::{View, Viewer};
use crate::api::world::World;
use crate::channel::chunk::AnyChunk;
use crate::channel::event::Event;
use crate::policy::retry::pause_after;
use crate::policy::tiling::{Tile, Tiling};
use crate::types::error::Error;
use crate::types::ids::{TicketId, WorldId};

const MAX_LEVELS: usize = 17;
const MAX_RINGS: u32 = 64;
/// In seconds.
const LOOK_AHEAD: f32 = 0.5;

/// What [`Horizon::update`] asks to be done with a tile's value.
#[derive(Debug)]
#[non_exhaustive]
pub enum TileChange<'a, T> {
    /// Draw it from now on.
    Show(&'a T),
    /// Stop drawing it.
    Hide(&'a T),
    /// It is hidden, and no longer needed.
    Drop(T),
}

struct Held<T> {
    /// `None` if it failed: it then counts as empty.
    value: Option<T>,
    shown: bool,
    in_view: bool,
}

struct Placed {
    viewer: Viewer,
    distance: u32,
    ahead: Option<Viewer>,
}

/// Covers the world around its viewers with tiles: chunks nearby, then rings of ever coarser ones.
///
/// Chunks come as a [`Viewer`]'s do. Far tiles are idle work, finest and nearest first, so nothing
/// near waits behind them. For each tile it keeps a `T` of yours, such as a mesh's handle. A tile
/// stays shown until all that replaces it has come. Nothing shown overlaps, but for chunks that come
/// up beneath a tile of level 2 or more, as after a teleport: they are shown at once.
///
/// Each frame, [`place`](Self::place) the viewers, pass drained events to [`handle`](Self::handle),
/// and [`update`](Self::update). No other viewer may see its stages in that world. After a
/// [reset](World::reset), make a new one.
pub struct Horizon<T> {
    world: World,
    levels: Vec<(StageId, StageRef)>,
    rings: u32,
    nearby: Option<(StageRef, u32)>,
    placed: BTreeMap<u64, Placed>,
    tiling: Tiling,
    requests: FxHashMap<Tile, Ticket>,
    held: FxHashMap<Tile, Held<T>>,
    /// Far tiles that could not be loaded: how often, and when each is asked for again.
    unloadable: FxHashMap<Tile, (u8, Option<Duration>)>,
    moved: bool,
    changed: bool,
}

impl<T> Horizon<T> {
    /// `levels[n]` is the stage whose output at a position shows that [`Tile`] of level `n`.
    ///
    /// # Errors
    /// Unless there are 1 to 17, all of this pipeline; or if there are several and it has layers.
    pub fn new<S: Into<StageRef>>(
        world: &World,
        levels: impl IntoIterator<Item = S>,
    ) -> Result<Self, Error> {
        let resolve = |stage: StageRef| Ok((world.0.resolve(stage.clone())?, stage));
        let levels: Vec<_> =
            levels.into_iter().map(Into::into).map(resolve).collect::<Result<_, Error>>()?;
        let limit = world.0.shared.pipeline().limit();
        let most = if limit.min().y == limit.max().y { MAX_LEVELS } else { 1 };
        if !(1..=most).contains(&levels.len()) {
            return Err(Error::Invalid(format!(
                "{} levels of detail were given; a pipeline can have 1 to {MAX_LEVELS}, and with layers only 1",
                levels.len()
            )));
        }
        let (nearby, placed, tiling, requests, held, moved, changed) = Default::default();
        Ok(Self {
            world: world.clone(),
            levels,
            rings: 3,
            nearby,
            placed,
            tiling,
            requests,
            held,
            unloadable: FxHashMap::default(),
            moved,
            changed,
        })
    }

    /// How many rings of tiles each far level has at least, from 1 to 64. Default: 3.
    pub fn set_rings(&mut self, rings: u32) {
        (self.rings, self.moved) = (rings.clamp(1, MAX_RINGS), true);
    }

    /// Viewers placed from now on also see `stage`, such as collision shapes, within `distance` of
    /// where they are and of where they will be in half a second. Its events are left to you.
    pub fn set_nearby(&mut self, stage: impl Into<StageRef>, distance: u32) {
        self.nearby = Some((stage.into(), distance));
    }

    /// Adds or moves the viewer that you call `id`. It sees chunks within `distance`, which is at least
    /// 2 if there are far levels. `velocity` is in chunks a second.
    ///
    /// # Errors
    /// As for [`World::viewer`].
    pub fn place(
        &mut self,
        id: u64,
        pos: ChunkPos,
        velocity: [f32; 3],
        distance: u32,
    ) -> Result<(), Error> {
        let distance = if self.top() > 0 { distance.max(2) } else { distance };
        let nearby =
            || self.nearby.iter().map(|(stage, distance)| View::new(stage.clone(), *distance));
        if self.placed.get(&id).is_none_or(|it| it.distance != distance) {
            let views = nearby().chain([View::new(self.levels[0].1.clone(), distance)]);
            let ahead = self.nearby.as_ref().map(|_| self.world.viewer(pos, nearby()));
            let placed = Placed {
                viewer: self.world.viewer(pos, views)?,
                distance,
                ahead: ahead.transpose()?,
            };
            self.placed.insert(id, placed);
            self.moved = true;
        }
        let Some(Placed { viewer, ahead, .. }) = self.placed.get_mut(&id) else { return Ok(()) };
        let before = viewer.pos();
        viewer.move_to(pos);
        viewer.set_velocity(velocity);
        self.moved |= viewer.pos() != before;
        if let Some((ahead, (_, distance))) = ahead.as_mut().zip(self.nearby.as_ref()) {
            // No further than leaves the two views touching.
            let most = 2.0 * *distance as f32 + 1.0;
            let [x, y, z] =
                velocity.map(|axis| (axis * LOOK_AHEAD).clamp(-most, most).round() as i32);
            ahead.move_to(pos.offset((x, y, z)));
        }
        Ok(())
    }

    /// Removes the viewers for whose ids `keep` is false.
    pub fn retain(&mut self, mut keep: impl FnMut(u64) -> bool) {
        let before = self.placed.len();
        self.placed.retain(|&id, _| keep(id));
        self.moved |= self.placed.len() != before;
    }

    /// Takes in an event if it is about a tile, and otherwise gives it back, as it does failures.
    /// `make` turns an output into the tile's value, which starts hidden. After an edit it gets the old
    /// value too, whose place the new one takes, shown or not.
    pub fn handle(
        &mut self,
        event: Event,
        make: impl FnOnce(Tile, AnyChunk, Option<T>) -> T,
    ) -> Option<Event> {
        let tile = match &event {
            Event::Ready(it) => self.tile_of(it.world(), it.stage(), it.pos(), it.ticket()),
            Event::Failed { world, stage, pos, ticket, .. } => {
                self.tile_of(*world, *stage, *pos, *ticket)
            }
            Event::Left { world, stage, pos } => self.tile_of(*world, *stage, *pos, None),
            _ => None,
        };
        let Some(tile) = tile else { return Some(event) };
        self.changed = true;
        if matches!(event, Event::Left { .. }) {
            self.held.entry(tile).and_modify(|held| held.in_view = false);
            return None;
        }
        self.requests.remove(&tile);
        let failures = self.unloadable.remove(&tile).map_or(0, |(failures, _)| failures);
        if tile.level > 0 && matches!(&event, Event::Failed { failure, .. } if failure.is_load()) {
            let due = self.world.0.shared.now() + pause_after(failures);
            self.unloadable.insert(tile, (failures.saturating_add(1), Some(due)));
        }
        let held =
            self.held.entry(tile).or_insert(Held { value: None, shown: false, in_view: false });
        let Event::Ready(chunk) = event else { return Some(event) };
        held.in_view = tile.level == 0;
        held.shown &= held.value.is_some();
        held.value = Some(make(tile, chunk, held.value.take()));
        None
    }

    /// Asks for the far tiles that moves have made necessary, and says what to show, hide and drop.
    pub fn update(&mut self, mut apply: impl FnMut(Tile, TileChange<'_, T>)) {
        if std::mem::take(&mut self.moved) {
            self.replan();
        }
        self.retry();
        if !std::mem::take(&mut self.changed) {
            return;
        }
        for show in [false, true] {
            let due = self.held.iter().filter(|&(&tile, held)| match show {
                false => held.shown && !self.wants(tile, held) && self.is_replaced(tile),
                true => !held.shown && self.wants(tile, held) && !self.is_beneath_another(tile),
            });
            for tile in due.map(|it| *it.0).collect::<Vec<_>>() {
                let Some(held) = self.held.get_mut(&tile) else { continue };
                held.shown = show;
                let change = if show { TileChange::Show } else { TileChange::Hide };
                held.value.iter().for_each(|value| apply(tile, change(value)));
            }
        }
        let unused = |tile: &Tile, held: &mut Held<T>| {
            // No event says when a chunk that has only ever failed leaves the view.
            let is_near = |it: &Placed| tile.distances(it.viewer.pos())[0] <= it.distance;
            let is_failed_in_view =
                || held.value.is_none() && tile.level == 0 && self.placed.values().any(is_near);
            !held.shown
                && !held.in_view
                && !self.tiling.leaves.contains(tile)
                && !is_failed_in_view()
        };
        for (tile, held) in self.held.extract_if(unused) {
            held.value.into_iter().for_each(|value| apply(tile, TileChange::Drop(value)));
        }
    }

    /// By level, how many of the tiles that it wanted at the last update have yet to come. It is empty
    /// with only one level, where the view itself says what is wanted.
    pub fn missing(&self) -> Vec<usize> {
        let mut counts = vec![0; if self.top() > 0 { self.levels.len() } else { 0 }];
        for tile in self.tiling.leaves.iter().filter(|it| !self.held.contains_key(it)) {
            counts[usize::from(tile.level)] += 1;
        }
        counts
    }

    fn top(&self) -> u8 {
        self.levels.len() as u8 - 1
    }

    fn tile_of(
        &self,
        world: WorldId,
        stage: StageId,
        pos: ChunkPos,
        ticket: Option<TicketId>,
    ) -> Option<Tile> {
        let tile = Tile { level: self.levels.iter().position(|it| it.0 == stage)? as u8, pos };
        let ours = self.requests.get(&tile).map(Ticket::id) == ticket
            && ticket.is_some() == (tile.level > 0);
        (ours && world == self.world.id()).then_some(tile)
    }

    fn replan(&mut self) {
        self.changed = true;
        if self.top() == 0 {
            return;
        }
        let viewers: Vec<_> =
            self.placed.values().map(|it| (it.viewer.pos(), it.distance)).collect();
        self.tiling.plan(&viewers, self.top(), self.rings, self.world.0.shared.pipeline().limit());
        self.requests.retain(|tile, _| self.tiling.leaves.contains(tile));
        let new = self.tiling.leaves.iter().filter(|tile| {
            tile.level > 0 && !self.held.contains_key(tile) && !self.requests.contains_key(tile)
        });
        let nearness = |tile: &Tile| viewers.iter().map(|it| tile.distances(it.0)[0]).min();
        let mut new: Vec<_> = new.map(|tile| (tile.level, nearness(tile), *tile)).collect();
        new.sort_unstable();
        for (level, _, tile) in new {
            match self.world.request(
                self.levels[usize::from(level)].1.clone(),
                tile.pos,
                Band::Idle,
            ) {
                Ok(ticket) => drop(self.requests.insert(tile, ticket)),
                Err(_) => {
                    drop(self.held.insert(tile, Held { value: None, shown: false, in_view: false }))
                }
            }
        }
    }

    fn retry(&mut self) {
        self.unloadable.retain(|tile, _| self.tiling.leaves.contains(tile));
        for (&tile, (_, due)) in &mut self.unloadable {
            let stage = &self.levels[usize::from(tile.level)].1;
            if due.take_if(|due| *due <= self.world.0.shared.now()).is_some()
                && let Ok(ticket) = self.world.request(stage.clone(), tile.pos, Band::Idle)
            {
                self.requests.insert(tile, ticket);
            }
        }
    }

    fn wants(&self, tile: Tile, held: &Held<T>) -> bool {
        if self.top() == 0 { held.in_view } else { self.tiling.leaves.contains(&tile) }
    }

    /// Whether all that is wanted in this tile's place has come.
    fn is_replaced(&self, tile: Tile) -> bool {
        let leaf = tile.ancestors(self.top()).find(|it| self.tiling.leaves.contains(it));
        self.has_all_of(leaf.unwrap_or(tile))
    }

    fn has_all_of(&self, tile: Tile) -> bool {
        match self.tiling.split.contains(&tile) {
            true => tile.children().into_iter().all(|it| self.has_all_of(it)),
            false => self.held.contains_key(&tile) || !self.tiling.leaves.contains(&tile),
        }
    }

    fn is_beneath_another(&self, tile: Tile) -> bool {
        let top = if tile.level == 0 { self.top().min(1) } else { self.top() };
        tile.ancestors(top).any(|it| self.held.get(&it).is_some_and(|held| held.shown))
    }
}

impl<T> std::fmt::Debug for Horizon<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Horizon({} viewers, {} tiles)", self.placed.len(), self.held.len())
    }
}
