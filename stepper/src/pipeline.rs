//! A finished pipeline, and the typed handles to its stages.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::exec::{Graph, Job, Output, Payload, SharedValue};
use crate::graph::MAX_OUTPUT;
use crate::packing::Codec;
use crate::task::Port;
use crate::{Area, PipelineBuilder, StageError, Task};

/// A stage's number in its pipeline, in the order of declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StageId(u16);

impl StageId {
    #[doc(hidden)]
    #[inline]
    pub const fn new(index: usize) -> Self {
        Self(index as u16)
    }

    /// The number.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

pub(crate) type View<T> = for<'a> fn(&Payload<'a>) -> Option<&'a T>;

/// How a `T` that was made outside a stage becomes a payload.
pub(crate) enum Erase<T: ?Sized> {
    Bytes(fn(&T) -> &[u8]),
    Value(fn(Box<T>) -> SharedValue),
}

impl<T: ?Sized> Clone for Erase<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Erase<T> {}

/// A stage whose output reads as a `T`. It belongs to the pipeline that made it.
pub struct Stage<T: ?Sized> {
    pub(crate) id: StageId,
    pub(crate) pipeline: u32,
    pub(crate) view: View<T>,
    pub(crate) erase: Erase<T>,
}

impl<T: ?Sized> Stage<T> {
    /// The stage without its type.
    #[inline]
    pub const fn id(self) -> StageId {
        self.id
    }

    /// The same stage, with its outputs read as another type.
    pub(crate) fn read_as<U: ?Sized>(self, (view, erase): (View<U>, Erase<U>)) -> Stage<U> {
        Stage { id: self.id, pipeline: self.pipeline, view, erase }
    }

    #[doc(hidden)]
    #[inline]
    pub fn view(self, payload: Payload<'_>) -> Option<&T> {
        (self.view)(&payload)
    }
}

impl<T: ?Sized> Clone for Stage<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Stage<T> {}

impl<T: ?Sized> fmt::Debug for Stage<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stage({})", self.id.0)
    }
}

/// A [`Stage`] of any type, a stage's name, or the [`StageId`] that an event carries.
#[derive(Clone, Debug)]
pub struct StageRef(pub(crate) Reference);

#[derive(Clone, Debug)]
pub(crate) enum Reference {
    Handle { pipeline: u32, id: StageId },
    Name(String),
    Id(StageId),
}

/// The stage with this number, in whichever pipeline it is given to.
impl From<StageId> for StageRef {
    fn from(id: StageId) -> Self {
        Self(Reference::Id(id))
    }
}

impl<T: ?Sized> From<Stage<T>> for StageRef {
    fn from(stage: Stage<T>) -> Self {
        Self(Reference::Handle { pipeline: stage.pipeline, id: stage.id })
    }
}

impl From<&str> for StageRef {
    fn from(name: &str) -> Self {
        Self(Reference::Name(name.into()))
    }
}

impl fmt::Display for StageRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Reference::Handle { .. } => f.write_str("a stage of another pipeline"),
            Reference::Name(name) => write!(f, "\"{name}\""),
            Reference::Id(id) => write!(f, "stage number {}", id.0),
        }
    }
}

pub(crate) type Run =
    Box<dyn Fn(&Task<'_>, u8, &mut Output<'_>) -> Result<(), StageError> + Send + Sync>;

pub(crate) type Measure = Box<dyn Fn(&(dyn Any + Send + Sync)) -> usize + Send + Sync>;

pub(crate) struct Body {
    pub(crate) run: Run,
    /// For values.
    pub(crate) measure: Option<Measure>,
    pub(crate) codec: Option<Codec>,
    /// By stage, where its outputs lie among this one's inputs.
    pub(crate) ports: Vec<Port>,
    /// The `Stage<T>`, for look-ups by name.
    pub(crate) handle: Box<dyn Any + Send + Sync>,
}

pub(crate) struct Parts {
    pub(crate) id: u32,
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) settings: Vec<u8>,
    pub(crate) limit: Area,
    pub(crate) graph: Graph,
    pub(crate) bodies: Vec<Body>,
}

/// A generator: a graph of stages, each a pure function of seed, position and inputs. Cheap to
/// clone.
#[derive(Clone)]
pub struct Pipeline(pub(crate) Arc<Parts>);

impl Pipeline {
    /// Starts a pipeline.
    pub fn builder(name: impl Into<String>) -> PipelineBuilder {
        PipelineBuilder::new(name.into())
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// See [`PipelineBuilder::version`].
    pub fn version(&self) -> &str {
        &self.0.version
    }

    /// See [`PipelineBuilder::settings`].
    pub fn settings(&self) -> &[u8] {
        &self.0.settings
    }

    /// The box of positions that may be requested.
    pub fn limit(&self) -> Area {
        self.0.limit
    }

    /// Every stage, in the order of declaration.
    pub fn stage_ids(&self) -> impl Iterator<Item = StageId> + use<> {
        (0..self.0.bodies.len()).map(StageId::new)
    }

    /// A stage's name.
    ///
    /// # Panics
    /// If the pipeline has no such stage.
    pub fn stage_name(&self, stage: StageId) -> &str {
        &self.graph()[stage].name
    }

    /// The id of a stage, if it is one of this pipeline's.
    pub fn stage_id(&self, stage: impl Into<StageRef>) -> Option<StageId> {
        match stage.into().0 {
            Reference::Handle { pipeline, id } => (pipeline == self.0.id).then_some(id),
            Reference::Name(name) => self.stage_ids().find(|&id| self.stage_name(id) == name),
            Reference::Id(id) => (id.index() < self.0.bodies.len()).then_some(id),
        }
    }

    /// The stage called `name`, if its output is a `T`.
    pub fn stage<T: ?Sized + 'static>(&self, name: &str) -> Option<Stage<T>> {
        self.0.bodies[self.stage_id(name)?.index()].handle.downcast_ref().copied()
    }

    #[doc(hidden)]
    #[inline]
    pub fn owns<T: ?Sized>(&self, stage: Stage<T>) -> bool {
        stage.pipeline == self.0.id
    }

    #[doc(hidden)]
    #[inline]
    pub fn graph(&self) -> &Graph {
        &self.0.graph
    }

    /// Runs the next step of a task, or several. Earlier steps must have left `output` as it is.
    #[doc(hidden)]
    #[inline]
    pub fn run(&self, job: &Job<'_>, output: &mut Output<'_>) -> Result<(), StageError> {
        let step = output.steps;
        output.steps += 1;
        (self.0.bodies[job.stage.index()].run)(&self.task(job), step, output)
    }

    #[inline(always)]
    pub(crate) fn task<'a>(&'a self, job: &'a Job<'a>) -> Task<'a> {
        let ports = &self.0.bodies[job.stage.index()].ports;
        Task { pipeline: self, id: self.0.id, job, ports, inputs: job.inputs }
    }

    /// What a value of `stage` counts as.
    #[doc(hidden)]
    pub fn measure(
        &self,
        stage: StageId,
        value: &(dyn Any + Send + Sync),
    ) -> Result<usize, StageError> {
        let measure = self.0.bodies[stage.index()].measure.as_ref();
        match measure.map_or(self.graph()[stage].max_len, |measure| measure(value)) {
            size @ ..=MAX_OUTPUT => Ok(size),
            size => Err(StageError::new(format_args!(
                "its value takes {size} bytes; the limit is {MAX_OUTPUT}"
            ))),
        }
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pipeline \"{}\", {}", self.name(), self.graph().describe())
    }
}
