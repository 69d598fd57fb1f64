//! Declaring stages.

use std::alloc::Layout;
use std::any::Any;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use bytemuck::{Pod, TransparentWrapper};

use crate::exec::{Access, Graph, Input, Kind, StageInfo};
use crate::packing::Codec;
use crate::pipeline::{Body, Erase, Measure, Parts, Reference, Run, View};
use crate::task::Port;
use crate::{
    Area, ChunkPos, ListWriter, Pipeline, PipelineError, Radius, Stage, StageError, StageId,
    StageRef, Step, Task, Write, WriteList,
};

pub(crate) struct Declared {
    info: StageInfo,
    reads: Vec<(StageRef, Radius, Access)>,
    run: Run,
    measure: Option<Measure>,
    pub(crate) codec: Option<Codec>,
    handle: Box<dyn Any + Send + Sync>,
}

/// A pipeline being declared. Mistakes are reported by [`build`](Self::build).
pub struct PipelineBuilder {
    id: u32,
    name: String,
    version: String,
    settings: Vec<u8>,
    bounds: Area,
    limit: i32,
    stages: Vec<Declared>,
    /// The first option that was given a stage which cannot have it.
    misuse: Option<PipelineError>,
}

impl PipelineBuilder {
    pub(crate) fn new(name: String) -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);
        Self {
            // Relaxed: the ids need only differ.
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            name,
            version: String::new(),
            settings: Vec::new(),
            bounds: Area::between((i32::MIN, i32::MIN), (i32::MAX, i32::MAX)),
            limit: ChunkPos::LIMIT,
            stages: Vec::new(),
            misuse: None,
        }
    }

    /// Names this build of the stages' code. A worker program of another version is refused.
    pub fn version(&mut self, version: impl Into<String>) -> &mut Self {
        self.version = version.into();
        self
    }

    /// The bytes from which a worker process builds this same pipeline.
    pub fn settings(&mut self, settings: impl Into<Vec<u8>>) -> &mut Self {
        self.settings = settings.into();
        self
    }

    /// Makes positions three-dimensional, with `y` in `layers`.
    pub fn layers(&mut self, layers: RangeInclusive<i32>) -> &mut Self {
        self.bounds = self.bounds.with_layers(layers);
        self
    }

    /// Makes the world the box between two corners. No task exists outside it.
    pub fn bounds(&mut self, a: impl Into<ChunkPos>, b: impl Into<ChunkPos>) -> &mut Self {
        self.bounds = Area::between(a, b);
        self
    }

    /// Refuses requests more than `chunks` from the origin on any axis; their inputs may lie
    /// further out. The default and the most is [`ChunkPos::LIMIT`].
    pub fn limit(&mut self, chunks: u32) -> &mut Self {
        self.limit = chunks.min(ChunkPos::LIMIT as u32) as i32;
        self
    }

    /// Starts a stage.
    pub fn stage(&mut self, name: impl Into<String>) -> StageBuilder<'_> {
        StageBuilder {
            pipeline: self,
            name: name.into(),
            reads: Vec::new(),
            unshared: false,
            is_flat: false,
            halves: None,
        }
    }

    /// Has each of a stage's values count against the memory budget as what `measure` reports: the
    /// bytes that it occupies, heap included. The size that the stage declares is then only the pool's
    /// first estimate.
    pub fn measure<T: Send + Sync + 'static>(
        &mut self,
        stage: Stage<T>,
        measure: impl Fn(&T) -> usize + Send + Sync + 'static,
    ) -> &mut Self {
        if let Some(declared) = self.declared(stage, "measure") {
            declared.measure =
                Some(Box::new(move |value| value.downcast_ref().map_or(0, &measure)));
        }
        self
    }

    /// A stage of values, for an option to be set on.
    pub(crate) fn declared<T>(&mut self, stage: Stage<T>, option: &str) -> Option<&mut Declared> {
        let own = self.stages.get_mut(stage.id().index()).filter(|_| stage.pipeline == self.id);
        let (stage, problem) = match own {
            Some(declared) if declared.info.kind == Kind::Value => return Some(declared),
            Some(declared) => (declared.info.name.clone(), "makes plain data, which needs no"),
            None => (format!("#{}", stage.id().index()), "is of another pipeline than this"),
        };
        let problem = format!("{problem} call to {option}()");
        self.misuse.get_or_insert(PipelineError::Stage { stage, problem });
        None
    }

    /// Checks the declarations.
    ///
    /// # Errors
    /// For a cycle, an unknown or repeated stage, or a stage over a limit.
    pub fn build(self) -> Result<Pipeline, PipelineError> {
        if let Some(error) = self.misuse {
            return Err(error);
        }
        let mut infos = Vec::new();
        for stage in &self.stages {
            let mut info = stage.info.clone();
            info.can_pack = info.kind != Kind::Value || stage.codec.is_some();
            // The bounds may have been declared after the stage.
            info.layer = info.layer.map(|y| y.clamp(self.bounds.min().y, self.bounds.max().y));
            for &(ref read, radius, access) in &stage.reads {
                let stage = self.resolve(read).ok_or_else(|| PipelineError::Stage {
                    stage: info.name.clone(),
                    problem: format!("reads {read}, which is not in this pipeline"),
                })?;
                info.inputs.push(Input::new(stage, radius, access));
            }
            infos.push(info);
        }
        for input in infos
            .clone()
            .iter()
            .flat_map(|it| &it.inputs)
            .filter(|it| it.access == Access::Consumed)
        {
            infos[input.stage.index()].unshared = true;
        }
        if let Some(stage) = infos.iter().find(|it| it.unshared && it.kind != Kind::Value) {
            let problem = "makes plain data, which is read in place and cannot be moved".into();
            return Err(PipelineError::Stage { stage: stage.name.clone(), problem });
        }
        let graph = Graph::new(infos, self.bounds)?;
        let body = |(Declared { run, measure, codec, handle, .. }, info)| Body {
            run,
            measure,
            codec,
            handle,
            ports: Port::all(info, graph.stages().len()),
        };
        let bodies = self.stages.into_iter().zip(graph.stages()).map(body).collect();
        let clamp = |axis: i32| axis.clamp(-self.limit, self.limit);
        let corner = |pos: ChunkPos| (clamp(pos.x), clamp(pos.y), clamp(pos.z));
        Ok(Pipeline(Arc::new(Parts {
            limit: Area::between(corner(self.bounds.min()), corner(self.bounds.max())),
            graph,
            id: self.id,
            name: self.name,
            version: self.version,
            settings: self.settings,
            bodies,
        })))
    }

    /// A stage of plain data that has been declared, read as `T`s.
    #[doc(hidden)]
    pub fn list_named<T: Pod>(&self, name: &str) -> Option<Stage<[T]>> {
        let id = self
            .resolve(&name.into())
            .filter(|it| self.stages[it.index()].info.kind != Kind::Value)?;
        let (view, erase) = slice();
        Some(Stage { id, pipeline: self.id, view, erase })
    }

    /// Has that stage looked up by name as bytes.
    #[doc(hidden)]
    pub fn show_as_bytes(&mut self, name: &str) {
        self.list_named::<u8>(name).map(|stage| self.retype(stage));
    }

    pub(crate) fn max_len(&self, stage: StageId) -> Option<usize> {
        self.stages.get(stage.index()).map(|it| it.info.max_len)
    }

    /// Has a stage looked up by name as this handle, and returns its description.
    pub(crate) fn retype<T: ?Sized + 'static>(&mut self, stage: Stage<T>) -> &mut StageInfo {
        let declared = &mut self.stages[stage.id().index()];
        declared.handle = Box::new(stage);
        &mut declared.info
    }

    fn resolve(&self, stage: &StageRef) -> Option<StageId> {
        match &stage.0 {
            Reference::Handle { pipeline, id } => (*pipeline == self.id).then_some(*id),
            Reference::Name(name) => {
                self.stages.iter().position(|stage| stage.info.name == *name).map(StageId::new)
            }
            Reference::Id(id) => (id.index() < self.stages.len()).then_some(*id),
        }
    }
}

/// A stage being declared: say what it [`reads`](Self::reads), then what it makes.
#[must_use = "a stage is added by the method that says what it makes"]
pub struct StageBuilder<'a> {
    pub(crate) pipeline: &'a mut PipelineBuilder,
    pub(crate) name: String,
    pub(crate) reads: Vec<(StageRef, Radius, Access)>,
    pub(crate) unshared: bool,
    pub(crate) is_flat: bool,
    pub(crate) halves: Option<[StageId; 2]>,
}

impl StageBuilder<'_> {
    /// Makes the outputs of `stage` within `radius` inputs of this stage.
    pub fn reads(mut self, stage: impl Into<StageRef>, radius: impl Into<Radius>) -> Self {
        self.reads.push((stage.into(), radius.into(), Access::Shared));
        self
    }

    /// In a pipeline with [layers](PipelineBuilder::layers), runs this stage once for each column,
    /// as a height map should. It may read only flat stages, and is read with a horizontal radius.
    ///
    /// Its tasks lie on the layer nearest to `y = 0`. A request, view or edit that names another
    /// layer means that one.
    pub fn flat(self) -> Self {
        Self { is_flat: true, ..self }
    }

    /// Lets the game take this stage's values out of the chunks that it is given. Each request then
    /// runs the stage anew, and no other stage may read it. To run it once for all requests, see
    /// [`handed_over_once`](Self::handed_over_once).
    pub fn handed_over(self) -> Self {
        Self { unshared: true, ..self }
    }

    /// Like [`measured_value`](Self::measured_value), but `run` gets the value that `previous` made
    /// at this position, moved and not copied. It need not be `Clone`.
    ///
    /// No other stage may read `previous`, and its outputs are never cached or edited: a request
    /// for it runs it anew. A panic here fails the chunk at once, since its input is gone.
    pub fn consume<P: Send + Sync + 'static, T: Send + Sync + 'static>(
        mut self,
        previous: Stage<P>,
        max_bytes: usize,
        measure: impl Fn(&T) -> usize + Send + Sync + 'static,
        run: impl Fn(&Task<'_>, P) -> Result<T, StageError> + Send + Sync + 'static,
    ) -> Stage<T> {
        self.reads.insert(0, (previous.into(), Radius::default(), Access::Consumed));
        self.measured_value(max_bytes, measure, move |task| {
            let value =
                task.job.executor.consume().and_then(|it| Arc::into_inner(it.downcast().ok()?));
            run(task, value.ok_or_else(|| StageError::new("the value that it consumes is gone"))?)
        })
    }

    /// The output is one `T`, written in place. `run` gets it zeroed.
    pub fn plain<T: Pod>(
        self,
        run: impl Fn(&Task<'_>, &mut T) -> Result<(), StageError> + Send + Sync + 'static,
    ) -> Stage<T> {
        let run: Run = Box::new(move |task, _, output| {
            // A zero-sized `T` has no place of its own, so no alignment to rely on.
            if size_of::<T>() == 0 {
                return run(task, &mut T::zeroed());
            }
            let value: &mut T = bytemuck::from_bytes_mut(output.bytes);
            bytemuck::write_zeroes(value);
            output.len = size_of::<T>();
            run(task, value)
        });
        let view: View<T> = |payload| bytemuck::try_from_bytes(payload.bytes()?).ok();
        self.add(
            Kind::Plain,
            size_of::<T>(),
            Layout::new::<T>(),
            1,
            (view, Erase::Bytes(bytemuck::bytes_of)),
            run,
        )
    }

    /// The output is up to `max_items` of `T`, written in place.
    pub fn list<T: Pod>(
        self,
        max_items: usize,
        run: impl Fn(&Task<'_>, &mut ListWriter<'_, T>) -> Result<(), StageError>
        + Send
        + Sync
        + 'static,
    ) -> Stage<[T]> {
        self.stepped_list(max_items, 1, slice(), move |task, _, list| run(task, list))
    }

    /// Short for [`list`](Self::list), with the output read as a `U` that wraps the slice.
    pub fn wrapped_list<U: TransparentWrapper<[T]> + ?Sized + 'static, T: Pod>(
        self,
        max_items: usize,
        run: impl Fn(&Task<'_>, &mut ListWriter<'_, T>) -> Result<(), StageError>
        + Send
        + Sync
        + 'static,
    ) -> Stage<U> {
        let view: View<U> =
            |payload| bytemuck::try_cast_slice(payload.bytes()?).ok().map(U::wrap_ref);
        let erase = Erase::Bytes(|list: &U| bytemuck::cast_slice(U::peel_ref(list)));
        self.stepped_list(max_items, 1, (view, erase), move |task, _, list| run(task, list))
    }

    /// Short for a [`list`](Self::list) of up to `max_len` bytes.
    pub fn bytes(
        self,
        max_len: usize,
        run: impl Fn(&Task<'_>, &mut ListWriter<'_, u8>) -> Result<(), StageError>
        + Send
        + Sync
        + 'static,
    ) -> Stage<[u8]> {
        self.list(max_len, run)
    }

    /// The output is a write list. `run` is called once for each of the 11 steps, in order, maybe
    /// by different workers.
    pub fn decoration(
        self,
        max_writes: usize,
        run: impl Fn(&Task<'_>, Step, &mut WriteList<'_, '_>) -> Result<(), StageError>
        + Send
        + Sync
        + 'static,
    ) -> Stage<[Write]> {
        self.stepped_list(max_writes, Step::ALL.len() as u8, slice(), move |task, step, list| {
            let step = Step::ALL[usize::from(step)];
            run(task, step, &mut WriteList { list, step })
        })
    }

    /// The output is any value; the pipeline then runs on threads only. Each value counts as
    /// `max_bytes` against the memory budget, unless the stage is [measured](PipelineBuilder::measure).
    pub fn value<T: Send + Sync + 'static>(
        self,
        max_bytes: usize,
        run: impl Fn(&Task<'_>) -> Result<T, StageError> + Send + Sync + 'static,
    ) -> Stage<T> {
        self.any_value(max_bytes.max(size_of::<T>()), None, run)
    }

    /// Short for [`value`](Self::value) and [`measure`](PipelineBuilder::measure). `max_bytes` is an
    /// estimate: a larger value is charged what it takes.
    pub fn measured_value<T: Send + Sync + 'static>(
        self,
        max_bytes: usize,
        measure: impl Fn(&T) -> usize + Send + Sync + 'static,
        run: impl Fn(&Task<'_>) -> Result<T, StageError> + Send + Sync + 'static,
    ) -> Stage<T> {
        let measure: Measure = Box::new(move |value| value.downcast_ref().map_or(0, &measure));
        self.any_value(max_bytes.max(1), Some(measure), run)
    }

    fn any_value<T: Send + Sync + 'static>(
        self,
        estimate: usize,
        measure: Option<Measure>,
        run: impl Fn(&Task<'_>) -> Result<T, StageError> + Send + Sync + 'static,
    ) -> Stage<T> {
        let run: Run = Box::new(move |task, _, output| {
            let value = run(task)?;
            output.len = task.pipeline.measure(task.job.stage, &value)?;
            output.value = Some(Arc::new(value));
            Ok(())
        });
        let view: View<T> = |payload| match *payload {
            crate::exec::Payload::Value(value) => value.downcast_ref(),
            crate::exec::Payload::Bytes(_) => None,
        };
        let reading = (view, Erase::Value(|value| Arc::new(*value)));
        let (stage, declared) =
            self.declare(Kind::Value, estimate, Layout::new::<u8>(), 1, reading, run);
        declared.measure = measure;
        stage
    }

    /// A stage of so many steps and bytes, whose outputs only this crate reads.
    pub(crate) fn opaque(self, kind: Kind, (steps, max_len): (u8, usize), run: Run) -> Stage<[u8]> {
        self.add(kind, max_len, Layout::new::<u8>(), steps, slice(), run)
    }

    fn stepped_list<U: ?Sized + 'static, T: Pod>(
        self,
        max_items: usize,
        steps: u8,
        reading: (View<U>, Erase<U>),
        run: impl Fn(&Task<'_>, u8, &mut ListWriter<'_, T>) -> Result<(), StageError>
        + Send
        + Sync
        + 'static,
    ) -> Stage<U> {
        const { assert!(size_of::<T>() > 0, "the items of a list cannot be zero-sized") };
        let run: Run = Box::new(move |task, step, output| {
            let items = bytemuck::cast_slice_mut(output.bytes);
            let mut list = ListWriter { items, len: output.len / size_of::<T>(), overflow: None };
            run(task, step, &mut list)?;
            output.len = list.len * size_of::<T>();
            list.overflow.map_or(Ok(()), Err)
        });
        self.add(
            Kind::List,
            max_items.saturating_mul(size_of::<T>()),
            Layout::new::<T>(),
            steps,
            reading,
            run,
        )
    }

    fn add<T: ?Sized + 'static>(
        self,
        kind: Kind,
        max_len: usize,
        item: Layout,
        steps: u8,
        reading: (View<T>, Erase<T>),
        run: Run,
    ) -> Stage<T> {
        self.declare(kind, max_len, item, steps, reading, run).0
    }
}

impl<'p> StageBuilder<'p> {
    fn declare<T: ?Sized + 'static>(
        self,
        kind: Kind,
        max_len: usize,
        item: Layout,
        steps: u8,
        (view, erase): (View<T>, Erase<T>),
        run: Run,
    ) -> (Stage<T>, &'p mut Declared) {
        let Self { pipeline, name, reads, unshared, is_flat, halves } = self;
        let stage =
            Stage { id: StageId::new(pipeline.stages.len()), pipeline: pipeline.id, view, erase };
        let (inputs, input_count, dependent_count) = (Vec::new(), 0, 0);
        let info = StageInfo {
            name,
            kind,
            max_len,
            unit: item.size(),
            align: item.align(),
            steps,
            inputs,
            input_count,
            dependent_count,
            unshared,
            layer: is_flat.then_some(0),
            is_gift: false,
            is_hosted: false,
            can_pack: false,
            halves,
        };
        let handle = Box::new(stage);
        (
            stage,
            pipeline.stages.push_mut(Declared {
                info,
                reads,
                run,
                measure: None,
                codec: None,
                handle,
            }),
        )
    }
}

pub(crate) fn slice<T: Pod>() -> (View<[T]>, Erase<[T]>) {
    (|payload| bytemuck::try_cast_slice(payload.bytes()?).ok(), Erase::Bytes(bytemuck::cast_slice))
}
