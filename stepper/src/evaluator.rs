//! The plain reference: recursion and a map, on the calling thread.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;

use crate::exec::{
    Access, Executor, Job, Kind, Output, OwnedPayload, Payload, Scratch, SharedValue, WorldValues,
};
use crate::owned::Aligned;
use crate::{ChunkPos, EvaluateError, Pipeline, Stage, StageError, StageId};

/// One task's executor. Nothing here pauses or cancels a task.
struct Serial<'a> {
    consumed: Cell<Option<SharedValue>>,
    values: &'a Arc<WorldValues>,
}

impl Executor for Serial<'_> {
    fn consume(&self) -> Option<SharedValue> {
        self.consumed.take()
    }

    fn pauses_after(&self, _: u8) -> bool {
        false
    }

    fn checkpoint(&self) -> bool {
        true
    }

    fn world_values(&self) -> Arc<WorldValues> {
        self.values.clone()
    }
}

/// Runs a pipeline on the calling thread, with no board and no workers, keeping every output.
pub struct Evaluator {
    pipeline: Pipeline,
    seed: i64,
    context: Vec<u8>,
    values: Arc<WorldValues>,
    outputs: HashMap<(StageId, ChunkPos), OwnedPayload>,
    runs: Vec<u64>,
    scratch: Scratch,
    buffer: Aligned,
}

impl Evaluator {
    /// An evaluator for the world with this seed.
    pub fn new(pipeline: &Pipeline, seed: i64) -> Self {
        Self {
            pipeline: pipeline.clone(),
            seed,
            context: Vec::new(),
            values: Arc::default(),
            outputs: HashMap::new(),
            runs: vec![0; pipeline.graph().stages().len()],
            scratch: Scratch::default(),
            buffer: Aligned::default(),
        }
    }

    /// Gives the world this [context](crate::Task::context), and forgets its outputs so far.
    #[must_use]
    pub fn with_context(self, context: impl Into<Vec<u8>>) -> Self {
        Self { context: context.into(), values: Arc::default(), outputs: HashMap::new(), ..self }
    }

    /// The output of `stage` at `pos`, after running whatever it needs.
    ///
    /// # Errors
    /// If a stage fails, `pos` is out of range, or `stage` belongs to another pipeline.
    pub fn get<T: ?Sized>(
        &mut self,
        stage: Stage<T>,
        pos: impl Into<ChunkPos>,
    ) -> Result<&T, EvaluateError> {
        let pos = pos.into();
        if !self.pipeline.owns(stage) {
            let message = "it belongs to another pipeline".into();
            return Err(EvaluateError { stage: format!("#{}", stage.id().index()), pos, message });
        }
        let pos = self.pipeline.graph().project(stage.id(), pos.into()).min();
        if !self.pipeline.limit().contains(pos) {
            let outside = format_args!("the position is outside {}", self.pipeline.limit());
            return Err(self.failure(stage.id(), pos, &StageError::new(outside)));
        }
        self.evaluate(stage.id(), pos)?;
        Ok(stage.view(self.outputs[&(stage.id(), pos)].payload()).expect("the stage made it"))
    }

    /// How often `stage` has run.
    pub fn runs(&self, stage: StageId) -> u64 {
        self.runs.get(stage.index()).copied().unwrap_or(0)
    }

    /// Forgets the outputs at positions where `keep` is false.
    pub fn retain(&mut self, mut keep: impl FnMut(ChunkPos) -> bool) {
        self.outputs.retain(|&(_, pos), _| keep(pos));
    }

    /// The same without its type.
    #[doc(hidden)]
    pub fn payload(&mut self, stage: StageId, pos: ChunkPos) -> Result<Payload<'_>, EvaluateError> {
        self.evaluate(stage, pos)?;
        Ok(self.outputs[&(stage, pos)].payload())
    }

    /// Forgets the outputs of `stage`, and of the stages made from it.
    #[doc(hidden)]
    pub fn forget_from(&mut self, stage: StageId) {
        let graph = self.pipeline.graph();
        let is_above = |it| graph.cone(it).iter().any(|reach| reach.stage == stage);
        let above: Vec<bool> = self.pipeline.stage_ids().map(is_above).collect();
        self.outputs.retain(|(stage, _), _| !above[stage.index()]);
    }

    fn evaluate(&mut self, stage: StageId, pos: ChunkPos) -> Result<(), EvaluateError> {
        if self.outputs.contains_key(&(stage, pos)) {
            return Ok(());
        }
        let pipeline = self.pipeline.clone();
        let info = &pipeline.graph()[stage];
        let mut keys = Vec::with_capacity(info.input_count);
        for input in &info.inputs {
            for at in input.positions(pos) {
                let exists = pipeline.graph().bounds().contains(at) && input.reaches(pos, at);
                if exists {
                    self.evaluate(input.stage, at)?;
                }
                keys.push(exists.then_some((input.stage, at)));
            }
        }
        let consumed = info.inputs.iter().find(|it| it.access == Access::Consumed);
        let consumed = consumed.and_then(|it| match self.outputs.remove(&(it.stage, pos))? {
            OwnedPayload::Value(value) => Some(value),
            OwnedPayload::Bytes(_) => None,
        });
        let kept = keys.iter().map(|key| self.outputs.get(key.as_ref()?));
        let inputs: Vec<_> = kept.map(|kept| kept.map(OwnedPayload::payload)).collect();
        let executor = &Serial { consumed: Cell::new(consumed), values: &self.values };
        let (inputs, scratch) = (&inputs, &self.scratch);
        let job =
            Job { stage, seed: self.seed, context: &self.context, pos, inputs, executor, scratch };
        let room = if info.kind == Kind::Value { 0 } else { info.max_len };
        let bytes = self.buffer.reset(room, info);
        let mut output = Output { bytes, len: 0, value: None, steps: 0 };
        while output.steps < info.steps {
            if let Err(error) = pipeline.run(&job, &mut output) {
                return Err(self.failure(stage, pos, &error));
            }
        }
        let kept = match output.value {
            Some(value) => OwnedPayload::Value(value),
            None => OwnedPayload::copy_of(&output.bytes[..output.len], info),
        };
        self.outputs.insert((stage, pos), kept);
        self.runs[stage.index()] += 1;
        Ok(())
    }

    fn failure(&self, stage: StageId, pos: ChunkPos, error: &StageError) -> EvaluateError {
        let stage = self.pipeline.stage_name(stage).into();
        EvaluateError { stage, pos, message: error.to_string() }
    }
}
