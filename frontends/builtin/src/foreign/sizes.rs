//! The lengths that a stage's outputs may have, which loads and edits are held to. Code in another
//! language takes an array's length on trust, so a short one must never reach it.

use std::collections::HashMap;
use std::sync::Arc;

use chunkboard::{ChunkPos, Edit, Pipeline, Stage, StageError, StageOutput};

use crate::{Error, byte_stage};

/// The built-in stages that are arrays of a fixed length.
const BUILTIN_ARRAYS: [&str; 5] = ["blocks", "light_levels", "digest", "biomes", "heightmap"];

/// What a stage asks of an output's length, beside staying within its largest.
#[derive(Clone, Copy, Default)]
pub(super) struct Rule {
    pub is_exact: bool,
    /// 0 allows any number of bytes.
    pub item_bytes: usize,
}

impl Rule {
    pub fn check(self, len: usize, most: usize) -> Result<(), StageError> {
        let expected = if self.is_exact && len != most {
            format!("exactly {most}")
        } else if len > most {
            format!("at most {most}")
        } else if !len.is_multiple_of(self.item_bytes.max(1)) {
            format!("whole items of {}", self.item_bytes)
        } else {
            return Ok(());
        };
        Err(StageError::new(format_args!(
            "the output has {len} bytes, where the stage declares {expected}"
        )))
    }
}

/// The rules of one pipeline's stages, from [`Blueprint::sizes`](super::Blueprint::sizes).
#[derive(Clone)]
pub struct Sizes(Arc<HashMap<String, Rule>>);

impl Sizes {
    /// Those of a pipeline that has the built-in stages alone.
    pub fn builtin() -> Self {
        let exact = Rule { is_exact: true, item_bytes: 0 };
        Self(Arc::new(BUILTIN_ARRAYS.map(|name| (name.into(), exact)).into()))
    }

    pub(super) fn rule(&self, name: &str) -> Rule {
        self.0.get(name).copied().unwrap_or_default()
    }

    pub(super) fn set(&mut self, name: &str, rule: Rule) {
        Arc::make_mut(&mut self.0).insert(name.into(), rule);
    }

    /// The stage called `name`, to be given outputs that its code did not make.
    pub fn stage(&self, pipeline: &Pipeline, name: &str) -> Result<SizedStage, Error> {
        let stage = byte_stage(pipeline, name)?;
        Ok(SizedStage { pipeline: pipeline.clone(), stage, rule: self.rule(name) })
    }
}

/// A stage of bytes that takes only outputs of the right length.
#[derive(Clone)]
pub struct SizedStage {
    pipeline: Pipeline,
    pub(super) stage: Stage<[u8]>,
    rule: Rule,
}

impl SizedStage {
    fn checked(&self, bytes: Vec<u8>) -> Result<Box<[u8]>, StageError> {
        self.rule.check(bytes.len(), self.pipeline.graph()[self.stage.id()].max_len)?;
        Ok(bytes.into())
    }

    /// What a store has loaded.
    pub fn output(&self, bytes: Vec<u8>) -> Result<StageOutput, StageError> {
        Ok(StageOutput::new(self.stage, self.checked(bytes)?))
    }

    /// As [`Edit::replace`], but a wrong length is refused here.
    pub fn replace(&self, pos: ChunkPos, bytes: Vec<u8>) -> Result<Edit, Error> {
        let bytes = self.checked(bytes).map_err(|why| {
            let name = self.pipeline.stage_name(self.stage.id());
            Error::invalid(format_args!("stage \"{name}\" cannot be edited at {pos}: {why}"))
                .at(name, pos)
        })?;
        Ok(Edit::replace(self.stage, pos, bytes))
    }

    /// As [`Edit::rewrite`]. A wrong length fails the edit.
    pub fn rewrite(
        self,
        pos: ChunkPos,
        rewrite: impl FnOnce(&[u8]) -> Result<Vec<u8>, StageError> + Send + 'static,
    ) -> Edit {
        Edit::rewrite(self.stage, pos, move |old| self.checked(rewrite(old)?))
    }
}
