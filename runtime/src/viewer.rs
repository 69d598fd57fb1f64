//! Viewers: what a player sees, and in which order it should come.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use chunkboard_board::{Band, Lane};
use chunkboard_stepper::{Area, ChunkPos, StageId, StageRef};

use crate::hub::Command;
use crate::{Error, World};

/// The keeper keeps a record for each chunk in view.
const MAX_VIEW_CHUNKS: u64 = 1 << 22;

/// One stage that a viewer wants, and how far.
#[derive(Clone, Debug)]
pub struct View {
    stage: StageRef,
    distance: u32,
    vertical: Option<u32>,
    round: bool,
}

impl View {
    /// The square within `distance` chunks, on every layer within that distance too.
    pub fn new(stage: impl Into<StageRef>, distance: u32) -> Self {
        Self { stage: stage.into(), distance, vertical: None, round: false }
    }

    /// Only the layers within `distance` of the viewer's.
    pub fn vertical(self, distance: u32) -> Self {
        Self { vertical: Some(distance), ..self }
    }

    /// A circle instead of a square. The ring that the viewer stands on is always included.
    pub fn round(self) -> Self {
        Self { round: true, ..self }
    }

    /// The chunks seen from `pos`, on the layers of `limit`.
    fn area(&self, pos: ChunkPos, limit: Area) -> Option<Area> {
        let reach = self.vertical.unwrap_or(self.distance);
        let low = pos.y.saturating_sub_unsigned(reach).max(limit.min().y);
        let high = pos.y.saturating_add_unsigned(reach).min(limit.max().y);
        let shape = if self.round && self.distance > 1 { Area::circle } else { Area::square };
        (low <= high).then(|| shape(pos, self.distance).with_layers(low..=high))
    }
}

type Ranking = Arc<dyn Fn(ChunkPos, ChunkPos) -> f32 + Send + Sync>;

/// The keeper's picture of one viewer.
#[derive(Clone)]
pub(crate) struct Outlook {
    pub pos: ChunkPos,
    pub areas: Vec<(StageId, Area)>,
    /// Lower for a viewer whose last change was earlier.
    turn: u64,
    velocity: [f32; 3],
    ranking: Option<Ranking>,
}

/// The order in which viewed chunks are admitted.
///
/// Within a belt, viewers take turns. Going ring by ring across all of them would need each one's
/// margin in the cache at once, and when that does not fit, every chunk's whole cone is made anew.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Urgency {
    /// 0 for the ring underfoot, then ranks below 4, below 16, and so on.
    belt: u32,
    turn: u64,
    pub lane: Lane,
    sixteenths: u32,
}

impl Urgency {
    pub const LEAST: Urgency = Urgency { belt: u32::MAX, turn: 0, lane: Lane::LAST, sixteenths: 0 };
}

impl Outlook {
    /// How soon this viewer needs a chunk; `None` if it does not see it.
    pub fn urgency(&self, stage: StageId, pos: ChunkPos) -> Option<Urgency> {
        self.areas.iter().find(|(seen, area)| *seen == stage && area.contains(pos))?;
        let offset = [pos.x - self.pos.x, pos.y - self.pos.y, pos.z - self.pos.z];
        // Lane 0 of each band is for retries.
        if offset.iter().all(|axis| axis.abs() <= 1) {
            let steps: u32 = offset.iter().map(|axis| axis.unsigned_abs()).sum();
            let lane = Lane::new(Band::Immediate, 1 + steps);
            return Some(Urgency { belt: 0, turn: self.turn, lane, sixteenths: 16 * steps });
        }
        let ranked = self.ranking.as_ref().and_then(|ranking| {
            // It runs on the keeper, which must outlive it.
            catch_unwind(AssertUnwindSafe(|| ranking(self.pos, pos))).ok().filter(|it| !it.is_nan())
        });
        let rank = ranked.unwrap_or_else(|| self.rank(offset.map(|axis| axis as f32)));
        let (whole, sixteenths) = ((rank as u32).max(1), (rank * 16.0) as u32);
        Some(Urgency {
            belt: 1 + whole.ilog(4),
            turn: self.turn,
            lane: Lane::new(Band::Soon, whole),
            sixteenths,
        })
    }

    /// The distance, less up to 40% for chunks that the viewer is heading for and more behind it.
    fn rank(&self, offset: [f32; 3]) -> f32 {
        let dot = |a: [f32; 3], b: [f32; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
        let ahead = dot(offset, self.velocity) / dot(self.velocity, self.velocity).sqrt().max(1.0);
        dot(offset, offset).sqrt() - 0.4 * ahead
    }
}

/// Somebody who sees chunks. The 3×3 around it are immediate; the rest of its view is soon, nearest
/// first and ahead of its motion.
///
/// A chunk is [delivered](crate::Event::Ready) when it enters the first of a world's views and is
/// [reported](crate::Event::Left) when it leaves the last. Dropping a viewer removes it.
#[must_use = "dropping a viewer removes it"]
pub struct Viewer {
    world: World,
    id: u64,
    views: Vec<(StageId, View)>,
    outlook: Outlook,
}

impl Viewer {
    pub(crate) fn new(
        world: World,
        pos: ChunkPos,
        views: impl IntoIterator<Item = View>,
    ) -> Result<Self, Error> {
        let outlook =
            Outlook { pos, areas: Vec::new(), turn: 0, velocity: [0.0; 3], ranking: None };
        let mut viewer = Self { id: world.hub().new_id(), world, views: Vec::new(), outlook };
        viewer.outlook.pos = viewer.confine(pos);
        viewer.set_views(views)?;
        Ok(viewer)
    }

    /// The chunk that it stands in.
    pub fn pos(&self) -> ChunkPos {
        self.outlook.pos
    }

    /// Walks or teleports. Within one chunk it costs nothing, so it can be called every tick. Past
    /// the pipeline's limit it sees only what is within.
    pub fn move_to(&mut self, pos: impl Into<ChunkPos>) {
        let pos = self.confine(pos.into());
        if std::mem::replace(&mut self.outlook.pos, pos) != pos {
            let _ = self.post(true);
        }
    }

    /// Sets its motion, in chunks a second along x, y and z. What is not finite counts as zero.
    pub fn set_velocity(&mut self, velocity: [f32; 3]) {
        let velocity =
            velocity.map(|axis| if axis.is_finite() { axis.clamp(-1e6, 1e6) } else { 0.0 });
        if velocity.iter().zip(self.outlook.velocity).any(|(new, old)| (new - old).abs() > 0.1) {
            self.outlook.velocity = velocity;
            let _ = self.post(false);
        }
    }

    /// Orders its soon chunks by `ranking(viewer, chunk)`, lowest first, on the scale of a distance
    /// in chunks. It is called off this thread, now and after each move, and should be quick.
    pub fn set_ranking(
        &mut self,
        ranking: impl Fn(ChunkPos, ChunkPos) -> f32 + Send + Sync + 'static,
    ) {
        self.outlook.ranking = Some(Arc::new(ranking));
        let _ = self.post(false);
    }

    /// Replaces what it wants.
    ///
    /// # Errors
    /// If a stage is not this pipeline's, a view is too large, or the pool has stopped.
    pub fn set_views(&mut self, views: impl IntoIterator<Item = View>) -> Result<(), Error> {
        let limit = self.world.hub().site.pipeline.limit();
        let layers = u64::from(limit.min().y.abs_diff(limit.max().y)) + 1;
        let check = |view: View| {
            let span = |distance: u32| 2 * u64::from(distance) + 1;
            let layers = span(view.vertical.unwrap_or(view.distance)).min(layers);
            let chunks = span(view.distance).saturating_pow(2).saturating_mul(layers);
            if chunks > MAX_VIEW_CHUNKS {
                return Err(Error::Invalid(format!(
                    "a view distance of {} chunks covers {chunks} of them; the limit is {MAX_VIEW_CHUNKS}",
                    view.distance
                )));
            }
            Ok((self.world.resolve(view.stage.clone())?, view))
        };
        self.views = views.into_iter().map(check).collect::<Result<_, _>>()?;
        self.post(true)
    }

    /// Keeps offsets from overflowing, and puts a viewer of columns on their one layer.
    fn confine(&self, pos: ChunkPos) -> ChunkPos {
        let limit = self.world.hub().site.pipeline.limit();
        let near = |axis: i32| axis.clamp(-2 * ChunkPos::LIMIT, 2 * ChunkPos::LIMIT);
        let y = if limit.min().y == limit.max().y { limit.min().y } else { near(pos.y) };
        ChunkPos::xyz(near(pos.x), y, near(pos.z))
    }

    fn post(&self, urgent: bool) -> Result<(), Error> {
        let (hub, pos) = (self.world.hub(), self.outlook.pos);
        let limit = hub.site.pipeline.limit();
        let areas =
            self.views.iter().filter_map(|(stage, view)| Some((*stage, view.area(pos, limit)?)));
        let outlook =
            Outlook { areas: areas.collect(), turn: hub.new_id(), ..self.outlook.clone() };
        hub.send(Command::Look(self.world.id(), self.id, Some(outlook)), urgent)
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        let _ = self.world.hub().send(Command::Look(self.world.id(), self.id, None), false);
    }
}

impl fmt::Debug for Viewer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Viewer({} at {})", self.id, self.pos())
    }
}
