//! Viewers: what a player sees, and in which order it should come.

use std::fmt;
use std::sync::Arc;

use chunkboard_stepper::{Area, ChunkPos, StageId, StageRef};

use crate::api::handle::WorldHandle;
use crate::channel::command::Command;
use crate::types::error::Error;
use crate::types::ids::ViewerId;
use crate::types::outlook::Outlook;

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

/// Somebody who sees chunks. The 3×3 around it are immediate; the rest of its view is soon, nearest
/// first and ahead of its motion.
///
/// A chunk is [delivered](crate::Event::Ready) when it enters the first of a world's views and is
/// [reported](crate::Event::Left) when it leaves the last. Dropping a viewer removes it.
#[must_use = "dropping a viewer removes it"]
pub struct Viewer {
    world: Arc<WorldHandle>,
    id: u64,
    views: Vec<(StageId, View)>,
    outlook: Outlook,
}

impl Viewer {
    pub(crate) fn new(
        world: Arc<WorldHandle>,
        pos: ChunkPos,
        views: impl IntoIterator<Item = View>,
    ) -> Result<Self, Error> {
        let outlook = Outlook::default();
        let mut viewer = Self { id: world.shared.new_id(), world, views: Vec::new(), outlook };
        viewer.outlook.pos = viewer.confine(pos);
        viewer.set_views(views)?;
        Ok(viewer)
    }

    /// The id that its events carry.
    pub fn id(&self) -> ViewerId {
        ViewerId(self.id)
    }

    /// From now on, the drain says which chunks this viewer has [entered](crate::Event::Entered),
    /// those that it already sees included, and which it has [exited](crate::Event::Exited). A server
    /// sends and unloads a player's chunks by those.
    pub fn report_chunks(&mut self) {
        self.outlook.reports = true;
        let _ = self.post(true);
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
        let limit = self.world.shared.pipeline().limit();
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
        let limit = self.world.shared.pipeline().limit();
        let near = |axis: i32| axis.clamp(-2 * ChunkPos::LIMIT, 2 * ChunkPos::LIMIT);
        let y = if limit.min().y == limit.max().y { limit.min().y } else { near(pos.y) };
        ChunkPos::xyz(near(pos.x), y, near(pos.z))
    }

    fn post(&self, urgent: bool) -> Result<(), Error> {
        let (shared, pos) = (&self.world.shared, self.outlook.pos);
        let limit = shared.pipeline().limit();
        let areas = self.views.iter().filter_map(|&(stage, ref view)| {
            let (graph, from) = (shared.pipeline().graph(), pos.into());
            Some((stage, graph.project(stage, view.area(graph.project(stage, from).min(), limit)?)))
        });
        let outlook =
            Outlook { areas: areas.collect(), turn: shared.new_id(), ..self.outlook.clone() };
        shared.send(Command::Look(self.world.id, self.id, Some(Box::new(outlook))), urgent)
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        let _ = self.world.shared.send(Command::Look(self.world.id, self.id, None), false);
    }
}

impl fmt::Debug for Viewer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Viewer({} at {})", self.id, self.pos())
    }
}
