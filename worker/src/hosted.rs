//! Running a task of a hosted stage: in the pool's own process, and with no claim.

use std::sync::Arc;

use chunkboard_stepper::exec::{Executor, Job, Output, Payload, Scratch, SharedValue, WorldValues};
use chunkboard_stepper::{ChunkPos, StageError, StageId};

use crate::worlds::Recent;
use crate::{Origin, Site};

struct Host<'a> {
    site: &'a Site,
    origin: Origin,
}

impl Executor for Host<'_> {
    fn consume(&self) -> Option<SharedValue> {
        None
    }

    fn pauses_after(&self, _: u8) -> bool {
        false
    }

    fn checkpoint(&self) -> bool {
        true
    }

    fn world_values(&self) -> Arc<WorldValues> {
        self.site.world_values(self.origin, &mut Recent::default())
    }
}

impl Site {
    /// Returns the task's value and what that counts as. Its world must stay open meanwhile.
    ///
    /// # Errors
    /// Those of the stage.
    pub fn run_hosted(
        &self,
        origin: Origin,
        (stage, pos): (StageId, ChunkPos),
        input: Payload<'_>,
    ) -> Result<(SharedValue, usize), StageError> {
        let job = Job {
            stage,
            seed: origin.seed,
            context: self.context(origin.context),
            pos,
            inputs: &[Some(input)],
            executor: &Host { site: self, origin },
            scratch: &Scratch::default(),
        };
        let mut output = Output { bytes: &mut [], len: 0, value: None, steps: 0 };
        self.pipeline.run(&job, &mut output)?;
        Ok((output.value.expect("a hosted stage makes values"), output.len))
    }
}
