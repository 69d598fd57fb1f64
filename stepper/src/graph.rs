//! The shape of a pipeline: which stage reads which, and how far.

use std::fmt::Write;
use std::ops::Index;

use crate::rank::{rank_in_tiles, reach_of_ranks};
use crate::{Area, ChunkPos, PipelineError, Radius, StageId};

const MAX_STAGES: usize = 256;
/// Radius 8 on all three axes is 4,913 inputs.
const MAX_INPUTS: usize = 8192;
pub(crate) const MAX_OUTPUT: usize = 1 << 30;
const MAX_ALIGN: usize = 4096;
/// A flat task may be read from every layer, and an edit of one visits them all.
const MAX_LAYERS_OVER_FLAT: u32 = 4096;
/// Readers of a flat task that are this many layers apart share a place among its dependents.
const LINKED_LAYERS: usize = 32;

/// What a stage's output is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Plain data of a fixed size.
    Plain,
    /// Plain items, up to a declared size.
    List,
    /// Any value, on the heap.
    Value,
}

/// One declared read.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    /// The stage read.
    pub stage: StageId,
    /// How far.
    pub radius: Radius,
    /// Where this read starts among the reader's inputs.
    pub first: usize,
    /// Where this read starts among the dependents of the stage read.
    pub first_dependent: usize,
    /// How it is read.
    pub access: Access,
    /// The layer of the stage read, if that is flat and the reader is not.
    pub flattens_to: Option<i32>,
    /// The places that each offset has among the dependents.
    pub links: usize,
}

/// How an input is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// In place, at every offset.
    Shared,
    /// Likewise, but only where the [rank](crate::rank()) is lower than the reader's. The radius is
    /// also the tile of the ranks.
    Ranked,
    /// By value.
    Consumed,
}

impl Input {
    /// A read that has yet to be numbered.
    pub(crate) fn new(stage: StageId, radius: Radius, access: Access) -> Self {
        Self { stage, radius, first: 0, first_dependent: 0, access, flattens_to: None, links: 1 }
    }

    /// The positions that the task at `reader` looks at, in the order of their offsets.
    pub fn positions(self, reader: ChunkPos) -> impl Iterator<Item = ChunkPos> {
        let center = ChunkPos { y: self.flattens_to.unwrap_or(reader.y), ..reader };
        self.radius.offsets().map(move |offset| center.offset(offset))
    }

    /// Whether the task at `reader` reads the one at `pos`, which is within the radius.
    #[inline]
    pub fn reaches(&self, reader: ChunkPos, pos: ChunkPos) -> bool {
        self.access != Access::Ranked
            || rank_in_tiles(self.radius, pos) < rank_in_tiles(self.radius, reader)
    }
}

/// One stage's declaration.
#[derive(Clone, Debug)]
pub struct StageInfo {
    /// Its name.
    pub name: String,
    /// What it makes.
    pub kind: Kind,
    /// Its largest output, in bytes; for values, an estimate.
    pub max_len: usize,
    /// An output's length is a multiple of this.
    pub unit: usize,
    /// Its output's alignment.
    pub align: usize,
    /// How many steps it runs in.
    pub steps: u8,
    /// What it reads.
    pub inputs: Vec<Input>,
    /// How many tasks one of its tasks reads.
    pub input_count: usize,
    /// How many tasks may read one of its tasks.
    pub dependent_count: usize,
    /// Whether each of its tasks has only one taker, and so is never shared or cached.
    pub unshared: bool,
    /// If it is flat, the one layer on which it has tasks.
    pub layer: Option<i32>,
    /// Whether its outputs are [`Gift`](crate::Gift)s.
    pub is_gift: bool,
    /// Whether it runs in the pool's own process, wherever the workers are. It reads only its first input.
    pub is_hosted: bool,
    /// Whether its outputs can be turned into bytes and back.
    pub can_pack: bool,
    /// If it is the outer half of a patched stage, its base and its inner half.
    pub halves: Option<[StageId; 2]>,
}

impl StageInfo {
    /// Whether an output can be `len` bytes long.
    #[inline]
    pub fn allows(&self, len: usize) -> bool {
        match self.kind {
            Kind::Plain => len == self.max_len,
            Kind::List => len <= self.max_len && len.is_multiple_of(self.unit),
            Kind::Value => len <= MAX_OUTPUT,
        }
    }
}

/// One stage's part in the dependency cone of a request.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// The stage.
    pub stage: StageId,
    /// The furthest offset from the requested chunk at which it is needed.
    pub far: ChunkPos,
    /// When chunks are requested in rows, the last request to add a reader of the task at `p` is
    /// the one at `p + last_reader`.
    pub last_reader: ChunkPos,
    /// Like `far`, but needed whatever the ranks.
    sure: ChunkPos,
}

/// The stages of a valid pipeline.
#[derive(Clone, Debug)]
pub struct Graph {
    stages: Vec<StageInfo>,
    /// Every stage comes after those that it reads.
    order: Vec<StageId>,
    bounds: Area,
}

impl Graph {
    /// Checks the stages and numbers their edges.
    pub(crate) fn new(mut stages: Vec<StageInfo>, bounds: Area) -> Result<Self, PipelineError> {
        if stages.is_empty() {
            return Err(PipelineError::Empty);
        }
        let layers = bounds.min().y.abs_diff(bounds.max().y).saturating_add(1);
        for at in 0..stages.len() {
            for read in 0..stages[at].inputs.len() {
                let Input { stage, radius, .. } = stages[at].inputs[read];
                let flattens_to =
                    stages[stage.index()].layer.filter(|_| stages[at].layer.is_none());
                let links = flattens_to.map_or(1, |_| LINKED_LAYERS.min(layers as usize));
                stages[at].inputs[read].flattens_to = flattens_to;
                stages[at].inputs[read].links = links;
                stages[at].inputs[read].first = stages[at].input_count;
                stages[at].inputs[read].first_dependent = stages[stage.index()].dependent_count;
                stages[at].input_count += radius.volume();
                stages[stage.index()].dependent_count += radius.volume() * links;
            }
            check(&stages, at, layers)?;
        }
        for (at, stage) in stages.iter().enumerate().filter(|it| it.1.unshared) {
            let reads = stages.iter().flat_map(|it| it.inputs.iter().map(move |input| (it, input)));
            let mut readers = reads.filter(|it| it.1.stage.index() == at).enumerate();
            if let Some((_, (reader, _))) =
                readers.find(|(nth, it)| *nth > 0 || it.1.access != Access::Consumed)
            {
                let problem = format!(
                    "gives each output to one taker, so \"{}\" cannot also read it",
                    reader.name
                );
                return Err(PipelineError::Stage { stage: stage.name.clone(), problem });
            }
        }
        let mut order = Vec::new();
        for at in 0..stages.len() {
            sort(&stages, StageId::new(at), &mut Vec::new(), &mut order)?;
        }
        Ok(Self { stages, order, bounds })
    }

    /// The stages, by id.
    pub fn stages(&self) -> &[StageInfo] {
        &self.stages
    }

    /// The stages, each after those that it reads.
    pub fn order(&self) -> &[StageId] {
        &self.order
    }

    /// The positions at which tasks exist.
    #[inline]
    pub fn bounds(&self) -> &Area {
        &self.bounds
    }

    /// `area`, or for a flat stage the part of that stage's layer beneath it.
    pub fn project(&self, stage: StageId, area: Area) -> Area {
        self[stage].layer.map_or(area, |y| area.with_layers(y..=y))
    }

    /// The tasks that one reads.
    pub fn inputs_of(
        &self,
        (stage, pos): (StageId, ChunkPos),
    ) -> impl Iterator<Item = (StageId, ChunkPos)> {
        self[stage].inputs.iter().flat_map(move |input| {
            let read = input
                .positions(pos)
                .filter(move |&at| self.bounds.contains(at) && input.reaches(pos, at));
            read.map(|at| (input.stage, at))
        })
    }

    /// Sorts every task after those that it reads.
    pub fn precedence(&self, (stage, pos): (StageId, ChunkPos)) -> impl Ord + use<> {
        let ranked = self[stage].inputs.iter().find(|it| it.access == Access::Ranked);
        (
            self.order.iter().position(|&it| it == stage),
            ranked.map(|it| rank_in_tiles(it.radius, pos)),
        )
    }

    /// The stages that a request for `target` needs, `target` first.
    pub fn cone(&self, target: StageId) -> Vec<Reach> {
        let mut reaches: Vec<Option<Reach>> = vec![None; self.stages.len()];
        let origin = ChunkPos::default();
        reaches[target.index()] =
            Some(Reach { stage: target, far: origin, last_reader: origin, sure: origin });
        let mut cone = Vec::new();
        for &reader in self.order.iter().rev() {
            let Some(mut from) = reaches[reader.index()] else { continue };
            let back = (-from.sure.x, -from.sure.y, -from.sure.z);
            let (own, others): (Vec<&Input>, _) =
                self[reader].inputs.iter().partition(|it| it.access == Access::Ranked);
            for input in own {
                from.far = from.far.offset(reach_of_ranks(input.radius));
                from.last_reader = furthest(from.last_reader, input.radius.corner().offset(back));
            }
            cone.push(from);
            for &Input { stage, radius, .. } in others {
                let radius = radius.corner();
                let level =
                    |at| if self[stage].layer.is_some() { ChunkPos { y: 0, ..at } } else { at };
                let new = Reach {
                    stage,
                    far: level(from.far.offset(radius)),
                    last_reader: level(radius.offset(back)),
                    sure: level(from.sure.offset(radius)),
                };
                let reach = reaches[stage.index()].get_or_insert(new);
                reach.far = furthest(reach.far, new.far);
                reach.last_reader = furthest(reach.last_reader, new.last_reader);
                reach.sure = furthest(reach.sure, new.sure);
            }
        }
        cone
    }

    /// One line per stage. Two pipelines with the same description lay tasks out alike.
    pub fn describe(&self) -> String {
        let mut text = format!("bounds {}", self.bounds);
        for StageInfo { name, kind, max_len, align, steps, inputs, layer, .. } in &self.stages {
            let _ = write!(text, "\n{name}: {kind:?}, {max_len} bytes at {align}, {steps} steps");
            text.push_str(if layer.is_some() { ", flat" } else { "" });
            for input in inputs {
                let _ = write!(
                    text,
                    ", reads {} at {}, {:?}",
                    self[input.stage].name, input.radius, input.access
                );
            }
        }
        text
    }
}

impl Index<StageId> for Graph {
    type Output = StageInfo;

    #[inline]
    fn index(&self, stage: StageId) -> &StageInfo {
        &self.stages[stage.index()]
    }
}

fn furthest(a: ChunkPos, b: ChunkPos) -> ChunkPos {
    ChunkPos::xyz(a.x.max(b.x), a.y.max(b.y), a.z.max(b.z))
}

fn check(stages: &[StageInfo], at: usize, layers: u32) -> Result<(), PipelineError> {
    let StageInfo { name, inputs, input_count, max_len, align, layer, .. } = &stages[at];
    if stages[..at].iter().any(|other| other.name == *name) {
        return Err(PipelineError::DuplicateStage(name.clone()));
    }
    let repeated =
        (1..inputs.len()).find(|&n| inputs[..n].iter().any(|i| i.stage == inputs[n].stage));
    let problem = if at >= MAX_STAGES {
        format!("is one more than the {MAX_STAGES} stages that a pipeline may have")
    } else if let Some(n) = repeated {
        format!("declares that it reads \"{}\" twice", stages[inputs[n].stage.index()].name)
    } else if *input_count > MAX_INPUTS {
        format!("reads {input_count} chunks; the limit is {MAX_INPUTS}")
    } else if *max_len > MAX_OUTPUT {
        format!("declares an output of {max_len} bytes; the limit is {MAX_OUTPUT}")
    } else if *align > MAX_ALIGN {
        format!("needs an alignment of {align} bytes; the limit is {MAX_ALIGN}")
    } else if layer.is_some() && layers > MAX_LAYERS_OVER_FLAT {
        format!("is flat in a pipeline of {layers} layers; the limit is {MAX_LAYERS_OVER_FLAT}")
    } else if let Some(problem) = inputs.iter().find_map(|it| misread(stages, at, it)) {
        problem
    } else {
        return Ok(());
    };
    Err(PipelineError::Stage { stage: name.clone(), problem })
}

/// What is wrong with one of a stage's reads.
fn misread(stages: &[StageInfo], reader: usize, input: &Input) -> Option<String> {
    let read = &stages[input.stage.index()];
    let why = match (stages[reader].layer, read.layer) {
        _ if read.is_gift => "is only for the game to take",
        (Some(_), None) => "is not flat, as all that a flat stage reads must be",
        (_, Some(_)) if input.radius.y > 0 => "is flat, with a vertical radius",
        (None, Some(_)) if input.access == Access::Consumed => {
            "is flat, and so cannot be consumed on each layer"
        }
        (None, Some(_)) if stages[reader].is_hosted => {
            "is flat, and so cannot be handed over on each layer"
        }
        _ => return None,
    };
    Some(format!("reads \"{}\", which {why}", read.name))
}

/// Appends `stage` to `order` after its inputs. `path` holds the readers above it.
fn sort(
    stages: &[StageInfo],
    stage: StageId,
    path: &mut Vec<StageId>,
    order: &mut Vec<StageId>,
) -> Result<(), PipelineError> {
    if let Some(start) = path.iter().position(|&above| above == stage) {
        let names = path[start..].iter().chain([&stage]).map(|id| stages[id.index()].name.clone());
        return Err(PipelineError::Cycle(names.collect()));
    }
    if !order.contains(&stage) {
        path.push(stage);
        for input in stages[stage.index()].inputs.iter().filter(|it| it.access != Access::Ranked) {
            sort(stages, input.stage, path, order)?;
        }
        path.pop();
        order.push(stage);
    }
    Ok(())
}
