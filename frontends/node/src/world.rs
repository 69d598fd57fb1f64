//! Worlds, requests and viewers. Each is let go by a call, not by the garbage collector.

use std::cell::RefCell;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use chunkboard::{Area, Band, Edit, Stage, Stream, View, Viewer, World};
use chunkboard_builtin::foreign::SizedStage;
use chunkboard_builtin::{Builtin, Error, byte_stage};
use napi::Env;
use napi::bindgen_prelude::{BufferSlice, Uint8ArraySlice};
use napi_derive::napi;

use crate::errands::{Errands, Index, Target};
use crate::job::{Promised, job};
use crate::module::Built;
use crate::wake::{Callback, waker};
use crate::{block_of, throw};

#[napi]
pub struct NativeWorld {
    /// A pending job keeps `self` borrowed.
    world: RefCell<Option<World>>,
    /// If it has a store of JavaScript's.
    index: Option<Arc<Index>>,
    commons: Arc<Commons>,
}

/// What a pool shares with its worlds.
pub struct Commons {
    pub built: Built,
    pub callback: Arc<Callback>,
    pub errands: Arc<Errands>,
}

#[napi(object)]
pub struct Facts {
    pub id: f64,
    pub seed: String,
    pub min_y: i32,
    pub max_y: i32,
}

fn band_of(name: &str) -> napi::Result<Band> {
    match name {
        "immediate" => Ok(Band::Immediate),
        "soon" => Ok(Band::Soon),
        "idle" => Ok(Band::Idle),
        _ => Err(throw(Error::invalid(format_args!(
            "\"{name}\" is not one of: immediate, soon, idle"
        )))),
    }
}

#[napi]
impl NativeWorld {
    pub fn new(world: World, index: Option<Arc<Index>>, commons: Arc<Commons>) -> Self {
        Self { world: Some(world).into(), index, commons }
    }

    fn sized(&self, payload: &str) -> napi::Result<SizedStage> {
        let Built { pipeline, sizes, .. } = &self.commons.built;
        sizes.stage(pipeline, payload).map_err(throw)
    }

    fn builtin(&self) -> napi::Result<&Builtin> {
        self.commons
            .built
            .builtin
            .as_ref()
            .ok_or_else(|| throw(Error::invalid("only the built-in world has blocks")))
    }

    /// The event loop must not wait for a store. Returns whether the caller should.
    fn edit(&self, edits: impl IntoIterator<Item = Edit>) -> napi::Result<bool> {
        let world = self.world()?;
        world.edit_without_waiting(edits).map_err(throw)?;
        Ok(world.is_behind_with_saving())
    }

    fn world(&self) -> napi::Result<World> {
        self.world.borrow().clone().ok_or_else(|| throw(chunkboard::Error::WorldGone))
    }

    #[napi(catch_unwind)]
    pub fn facts(&self) -> napi::Result<Facts> {
        let (world, height) =
            (self.world()?, self.commons.built.builtin.as_ref().map(|it| it.generator.height()));
        let (id, seed) = (world.id().get() as f64, world.seed().to_string());
        Ok(Facts {
            id,
            seed,
            min_y: height.map_or(0, |it| it.min_y()),
            max_y: height.map_or(0, |it| it.max_y()),
        })
    }

    /// `corners` are x, z, x, z.
    #[napi(catch_unwind)]
    pub fn request(
        &self,
        number: f64,
        payload: String,
        corners: (i32, i32, i32, i32),
        band: String,
    ) -> napi::Result<NativeRequest> {
        let stage = byte_stage(&self.commons.built.pipeline, &payload).map_err(throw)?;
        let area = Area::between((corners.0, corners.1), (corners.2, corners.3));
        let stream = self.world()?.stream(stage, area, band_of(&band)?).map_err(throw)?;
        Ok(NativeRequest { stream: Some(stream), waker: waker(&self.commons.callback, number) })
    }

    #[napi(catch_unwind)]
    pub fn viewer(
        &self,
        payload: String,
        x: i32,
        z: i32,
        distance: u32,
    ) -> napi::Result<NativeViewer> {
        let stage = byte_stage(&self.commons.built.pipeline, &payload).map_err(throw)?;
        let viewer = self.world()?.viewer((x, z), [View::new(stage, distance)]).map_err(throw)?;
        Ok(NativeViewer { viewer: Some(viewer), stage })
    }

    #[napi(catch_unwind)]
    pub fn set_block(&self, x: i32, y: i32, z: i32, id: u16) -> napi::Result<()> {
        let edits = self.builtin()?.block_edits([x, y, z], block_of(id)?).map_err(throw)?;
        if self.index.is_some() {
            self.edit(edits).map(drop)
        } else {
            self.world()?.edit(edits).map_err(throw)
        }
    }

    #[napi(catch_unwind)]
    pub fn replace(
        &self,
        payload: String,
        x: i32,
        z: i32,
        data: Uint8ArraySlice<'_>,
    ) -> napi::Result<bool> {
        self.edit([self.sized(&payload)?.replace((x, z).into(), data.to_vec()).map_err(throw)?])
    }

    /// Has the function with this number change a chunk, by an errand.
    #[napi(catch_unwind)]
    pub fn rewrite(&self, payload: String, x: i32, z: i32, number: u32) -> napi::Result<bool> {
        let target = Target { errands: self.commons.errands.clone(), number };
        let pos = (x, z).into();
        self.edit([self.sized(&payload)?.rewrite(pos, move |old| {
            let target = &target;
            Ok(target.errands.ask(("edit", target.number), &[(pos, old)])?.unwrap_or_default())
        })])
    }

    /// Resolves once the store is no longer behind.
    #[napi(catch_unwind)]
    pub fn catch_up<'env>(&self, env: &'env Env) -> napi::Result<Promised<'env>> {
        let world = self.world()?;
        job(env, move || Ok(world.edit([])?))
    }

    #[napi(catch_unwind)]
    pub fn forget(&self, corners: (i32, i32, i32, i32)) -> napi::Result<()> {
        let area = Area::between((corners.0, corners.1), (corners.2, corners.3));
        self.index.iter().for_each(|index| index.add(area));
        self.world().map(|world| world.forget(area))
    }

    #[napi(catch_unwind)]
    pub fn spawn_point<'env>(&self, env: &'env Env) -> napi::Result<Promised<'env>> {
        let (builtin, seed) = (self.builtin()?.clone(), self.world()?.seed());
        job(env, move || builtin.spawn_point(seed).map(Vec::from))
    }

    #[napi(catch_unwind)]
    pub fn save<'env>(&self, env: &'env Env) -> napi::Result<Promised<'env>> {
        let world = self.world()?;
        job(env, move || Ok(world.save()?))
    }

    #[napi(catch_unwind)]
    pub fn close(&self) {
        // Dropping it may wait for a load, which may wait for this thread.
        if let Some(world) = self.world.take().filter(|_| self.index.is_some()) {
            std::thread::spawn(move || drop(world));
        }
    }
}

#[napi]
pub struct NativeRequest {
    stream: Option<Stream<[u8]>>,
    waker: Waker,
}

#[napi(object, object_from_js = false)]
pub struct Answer<'env> {
    pub x: i32,
    pub z: i32,
    pub data: BufferSlice<'env>,
}

#[napi]
impl NativeRequest {
    /// The next chunk. With none, the pool's callback gets this request's number when there is one.
    #[napi(catch_unwind)]
    pub fn poll<'env>(&mut self, env: &'env Env) -> napi::Result<Option<Answer<'env>>> {
        let mut context = Context::from_waker(&self.waker);
        match self.stream.as_mut().map(|stream| stream.poll_next(&mut context)) {
            Some(Poll::Pending) => Ok(None),
            Some(Poll::Ready(Some(chunk))) => {
                let chunk = chunk.map_err(throw)?;
                let (pos, data) = (chunk.pos(), BufferSlice::copy_from(env, &*chunk)?);
                Ok(Some(Answer { x: pos.x, z: pos.z, data }))
            }
            _ => Err(throw(chunkboard::Error::WorldGone)),
        }
    }

    #[napi(catch_unwind)]
    pub fn set_band(&self, band: String) -> napi::Result<()> {
        let band = band_of(&band)?;
        self.stream.iter().for_each(|stream| stream.set_band(band));
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn close(&mut self) {
        self.stream = None;
    }
}

#[napi]
pub struct NativeViewer {
    viewer: Option<Viewer>,
    stage: Stage<[u8]>,
}

#[napi]
impl NativeViewer {
    /// Returns the number that its events carry.
    #[napi(catch_unwind)]
    pub fn report_chunks(&mut self) -> f64 {
        self.viewer.iter_mut().for_each(Viewer::report_chunks);
        self.viewer.as_ref().map_or(0.0, |it| it.id().get() as f64)
    }

    #[napi(catch_unwind)]
    pub fn move_to(&mut self, x: i32, z: i32) {
        self.viewer.iter_mut().for_each(|viewer| viewer.move_to((x, z)));
    }

    #[napi(catch_unwind)]
    pub fn set_distance(&mut self, distance: u32) -> napi::Result<()> {
        let view = View::new(self.stage, distance);
        self.viewer.as_mut().map_or(Ok(()), |viewer| viewer.set_views([view])).map_err(throw)
    }

    #[napi(catch_unwind)]
    pub fn set_velocity(&mut self, x: f64, z: f64) {
        self.viewer.iter_mut().for_each(|viewer| viewer.set_velocity([x as f32, 0.0, z as f32]));
    }

    #[napi(catch_unwind)]
    pub fn close(&mut self) {
        self.viewer = None;
    }
}
