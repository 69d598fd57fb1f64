//! A random pipeline: its description, and the stages built from that.
//!
//! Every output stands for one `u64`, a hash of the task's place and inputs. A reader at another
//! position sees only the high half, so an edit of the low half truly affects no neighbour.

use std::panic::resume_unwind;

use chunkboard::{
    AnyChunk, Area, ChunkPos, Encoded, Gift, Neighbourhood, Patch, Patching, Pipeline, Radius,
    Stage, StageError, StageId, StageOutput, StageRef, Step, Task, Unsaved, Write,
};
use fastrand::Rng;

use crate::patches::SIGHTS;
use crate::tiny::mix;

pub const LOW_HALF: u64 = u32::MAX as u64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Plain,
    /// With room for so many words, which decides whether it lies in its slot.
    List(usize),
    Decoration,
    /// With its size.
    Value(usize),
    /// It consumes the first stage that it reads.
    Consume,
    /// The two halves of an ordered stage: of plain data, or with `true` of values.
    Writes,
    Ordered(bool),
    /// The outer half of a patched stage, with its sight. The inner is `Writes` too.
    Patched(u8),
    /// A word as bytes, for a gift to be decoded from.
    Encoded,
    /// It hands the stage before it over once.
    Gift,
    /// A hash, then its inputs' words as they are: what a store saves to supply those.
    Record,
}

#[derive(Clone, Debug)]
pub struct StageShape {
    pub kind: Kind,
    pub reads: Vec<(usize, Radius)>,
    /// Whether each output has one taker: the next stage, or else the game.
    pub is_unshared: bool,
    /// Where its hash is a multiple of this it fails, and with `true` by a panic.
    pub fails: Option<(u64, bool)>,
}

#[derive(Clone, Debug)]
pub struct Shape {
    pub stages: Vec<StageShape>,
    pub bounds: Option<Area>,
    pub layers: i32,
    /// The first so many stages are flat.
    pub flat: usize,
    /// Whether values can be packed, and whether they are larger than their stages declare.
    pub packs_values: bool,
    pub understates: bool,
}

/// A built stage, by the type that its outputs read as.
#[derive(Clone, Copy)]
pub enum Handle {
    Word(Stage<u64>),
    Words(Stage<[u64]>),
    Writes(Stage<[Write]>),
    Gift(Stage<Gift<u64>>),
    Encoded(Stage<Encoded<Box<[u64]>>>),
    DecodedGift(Stage<Gift<Box<[u64]>>>),
    /// The inner half of an ordered stage.
    Inner,
}

pub fn of_writes(writes: &[Write]) -> u64 {
    writes.iter().fold(0, |word, write| word << 32 | u64::from(write.value))
}

/// A world's seed as the reference knows it: half of it comes as the context, if there is one.
fn seed_of(task: &Task<'_>) -> i64 {
    task.seed() ^ task.context().try_into().map_or(0, i64::from_le_bytes)
}

/// The hash that a task starts from.
pub fn own(seed: i64, stage: usize, pos: ChunkPos) -> u64 {
    [pos.x, pos.y, pos.z, stage as i32]
        .into_iter()
        .fold(seed as u64, |hash, it| mix(hash, it as u64))
}

/// Adds an input, which may lie outside the bounds.
pub fn absorb(hash: u64, offset: ChunkPos, input: Option<u64>) -> u64 {
    let seen = if offset == ChunkPos::default() { u64::MAX } else { !LOW_HALF };
    let hash = mix(hash, input.map_or(1, |it| it & seen));
    hash ^ hash >> 29
}

/// What an ordered run with this hash adds to the chunk at an offset.
pub fn addend(hash: u64, offset: ChunkPos) -> u64 {
    mix(hash, (offset.x + 8 * offset.z) as u64)
}

impl Handle {
    pub fn read(self, chunk: &AnyChunk) -> Option<u64> {
        match self {
            Handle::Word(stage) => chunk.get(stage).copied(),
            Handle::Words(stage) => chunk.get(stage)?.first().copied(),
            Handle::Writes(stage) => chunk.get(stage).map(of_writes),
            Handle::Gift(stage) => chunk.get(stage)?.take(),
            Handle::DecodedGift(stage) => chunk.get(stage)?.take()?.first().copied(),
            Handle::Encoded(stage) => chunk.get(stage)?.decode().ok()?.first().copied(),
            Handle::Inner => None,
        }
    }

    pub fn words(self, chunk: &Unsaved<'_>) -> Vec<u64> {
        match self {
            Handle::Word(stage) => chunk.get(stage).into_iter().copied().collect(),
            Handle::Words(stage) => chunk.get(stage).unwrap_or_default().to_vec(),
            _ => Vec::new(),
        }
    }

    pub fn output(self, word: u64) -> Option<StageOutput> {
        match self {
            Handle::Word(stage) => Some(StageOutput::new(stage, Box::new(word))),
            Handle::Words(stage) => Some(StageOutput::new(stage, Box::new([word]))),
            _ => None,
        }
    }

    fn input(self, task: &Task<'_>, offset: ChunkPos) -> Result<Option<u64>, StageError> {
        Ok(match self {
            Handle::Word(stage) => task.try_input(stage, offset)?.copied(),
            Handle::Words(stage) => task.try_input(stage, offset)?.map(|it| it[0]),
            Handle::Writes(stage) => task.try_input(stage, offset)?.map(of_writes),
            _ => None,
        })
    }
}

/// One stage's code.
#[derive(Clone)]
struct Body {
    number: usize,
    reads: Vec<(Handle, Radius)>,
    fails: Option<(u64, bool)>,
}

impl Body {
    fn hash(&self, task: &Task<'_>, consumed: Option<u64>) -> Result<u64, StageError> {
        task.checkpoint()
            .or_else(|it| if self.number.is_multiple_of(2) { Err(it) } else { Ok(()) })?;
        let mut hash = own(seed_of(task), self.number, task.pos());
        hash = consumed.map_or(hash, |it| absorb(hash, ChunkPos::default(), Some(it)));
        for &(input, radius) in &self.reads {
            for offset in radius.offsets() {
                hash = absorb(hash, offset, input.input(task, offset)?);
            }
        }
        match self.fails.filter(|it| hash.is_multiple_of(it.0)) {
            Some((_, true)) => resume_unwind(Box::new("by design")),
            Some((_, false)) => Err(StageError::new("by design")),
            None => Ok(hash),
        }
    }
}

/// One word in so many cannot be encoded, and as many not decoded, which must cost only time.
const UNPACKABLE: u64 = 23;

fn encode(word: &u64, out: &mut Vec<u8>) -> Result<(), StageError> {
    out.extend(word.to_le_bytes());
    if word.is_multiple_of(UNPACKABLE) { Err(StageError::new("no bytes")) } else { Ok(()) }
}

fn decode(bytes: &[u8], _: &Task<'_>) -> Result<u64, StageError> {
    let word = u64::from_le_bytes(bytes.try_into()?);
    if word % UNPACKABLE == 1 { resume_unwind(Box::new("no value")) } else { Ok(word) }
}

/// A patch that adds to a word.
struct Addend(u64);

impl Patch for Addend {
    type Chunk = u64;

    fn of_changes<'a>(new: &u64, old: impl FnOnce() -> &'a u64) -> Option<Self> {
        Some(Self(new.wrapping_sub(*old())))
    }

    fn apply(&self, word: &mut u64) {
        *word = word.wrapping_add(self.0);
    }

    fn size(&self) -> usize {
        8
    }
}

fn add_around(number: usize, radius: Radius, task: &Task<'_>, around: &mut Neighbourhood<'_, u64>) {
    let mut hash = own(seed_of(task), number, task.pos());
    for offset in radius.offsets() {
        hash = absorb(hash, offset, around.get(offset).ok().copied());
    }
    for offset in radius.offsets() {
        if let Ok(chunk) = around.get_mut(offset) {
            *chunk = chunk.wrapping_add(addend(hash, offset));
        }
    }
}

impl Shape {
    pub fn random(rng: &mut Rng) -> Self {
        let layers = if rng.u8(..6) == 0 { rng.i32(2..4) } else { 1 };
        let bounds = (rng.u8(..3) == 0).then(|| {
            Area::between(
                (rng.i32(-4..=0), 0, rng.i32(-2..=0)),
                (rng.i32(1..9), layers - 1, rng.i32(0..3)),
            )
        });
        let (mut shape, count) = (
            Self {
                stages: Vec::new(),
                bounds,
                layers,
                flat: 0,
                packs_values: false,
                understates: false,
            },
            rng.usize(1..5),
        );
        while shape.stages.len() < count {
            shape.add_stage(rng, count);
        }
        let mut stored = (0..shape.stages.len()).rev().filter(|&it| shape.is_editable(it));
        if let Some(first) = stored.next().filter(|_| rng.u8(..4) == 0) {
            let reads = [Some(first), stored.next()]
                .into_iter()
                .flatten()
                .map(|it| (it, Radius::default()))
                .collect();
            shape.stages.push(StageShape {
                kind: Kind::Record,
                reads,
                is_unshared: false,
                fails: None,
            });
        }
        shape
    }

    /// Makes the first stages flat and the last a gift, where it can and now and then.
    pub fn vary(&mut self, mut rng: Rng) {
        let is_level = |it: &&StageShape| it.reads.iter().all(|read| read.1.y == 0);
        let most = self.stages.iter().take_while(is_level).count();
        let flat = if self.layers > 1 { rng.usize(..=most) } else { 0 };
        let crosses = |it: &StageShape| {
            let is_bound = matches!(it.kind, Kind::Consume | Kind::Ordered(_) | Kind::Patched(_));
            it.reads.iter().any(|read| read.0 < flat && (is_bound || read.1.y > 0))
        };
        self.flat = if self.stages[flat..].iter().any(crosses) { 0 } else { flat };
        let last = self.stages.len() - 1;
        if self.stages[last].is_unshared && self.flat <= last && rng.bool() {
            let reads = vec![(last, Radius::default())];
            self.stages.push(StageShape {
                kind: Kind::Gift,
                reads,
                is_unshared: false,
                fails: None,
            });
        } else if !self.stages[last].is_unshared && self.flat <= last && rng.u8(..10) == 0 {
            for (kind, input) in [(Kind::Encoded, last), (Kind::Gift, last + 1)] {
                let reads = vec![(input, Radius::default())];
                self.stages.push(StageShape { kind, reads, is_unshared: false, fails: None });
            }
        }
        self.packs_values = rng.u8(..4) > 0;
        self.understates = rng.u8(..8) == 0;
    }

    /// Where the task is that a position stands for.
    pub fn project(&self, stage: usize, pos: ChunkPos) -> ChunkPos {
        if stage < self.flat { ChunkPos { y: 0, ..pos } } else { pos }
    }

    fn add_stage(&mut self, rng: &mut Rng, count: usize) {
        let (number, has_layers) = (self.stages.len(), self.layers > 1);
        let radius = |rng: &mut Rng| match rng.u8(..40) {
            0 if number == 1 => Radius { x: 35, y: 0, z: 0 },
            0..16 => Radius::default(),
            16..26 => Radius { x: 1, y: u8::from(has_layers), z: 0 },
            26..31 => Radius { x: rng.u8(..3), y: 0, z: rng.u8(..2) },
            _ => Radius::from(1),
        };
        let mut reads = Vec::new();
        for input in (0..number).rev().filter(|&it| self.stages[it].kind != Kind::Writes) {
            if !self.stages[input].is_unshared && (input + 1 == number || rng.u8(..3) == 0) {
                reads.push((input, radius(rng)));
            }
        }
        let last = self.stages.last().map(|it| (it.kind, it.is_unshared));
        let after_value = matches!(last, Some((Kind::Value(_) | Kind::Consume, _)));
        let kind = match rng.u8(..16) {
            0..8 if after_value => Kind::Consume,
            0..3 if matches!(last, Some((Kind::Plain, _))) && number < 3 => Kind::Ordered(false),
            8..10 if matches!(last, Some((Kind::Value(_), false))) && number < 3 => {
                Kind::Ordered(true)
            }
            10..13 if matches!(last, Some((Kind::Value(_), false))) && number < 3 => {
                Kind::Patched(rng.u8(..3))
            }
            0..6 => Kind::Plain,
            6..8 => Kind::List(rng.choice([2, 200, 700]).unwrap_or(1)),
            8 => Kind::Decoration,
            _ => Kind::Value(rng.choice([8, 3000]).unwrap_or(8)),
        };
        let mut fails = (rng.u8(..7) == 0).then(|| (rng.u64(3..40), rng.u8(..4) == 0));
        if kind == Kind::Consume {
            reads.retain(|it| it.0 + 1 != number);
            reads.insert(0, (number - 1, Radius::default()));
            self.stages[number - 1].is_unshared = true;
        } else if let Kind::Ordered(_) | Kind::Patched(_) = kind {
            let radius =
                if rng.u8(..12) == 0 { Radius::from(1) } else { Radius { x: 1, y: 0, z: 0 } };
            let sight = if let Kind::Patched(sight) = kind { sight } else { 2 };
            let mut writes = vec![(number - 1, radius)];
            writes.extend(
                (sight > 0).then_some((number, Radius { x: sight, y: 0, z: sight * radius.z })),
            );
            self.stages.push(StageShape {
                kind: Kind::Writes,
                reads: writes,
                is_unshared: false,
                fails: None,
            });
            (reads, fails) = (vec![(number - 1, Radius::default()), (number, radius)], None);
        }
        let is_unshared =
            matches!(kind, Kind::Value(_) | Kind::Consume) && number + 1 == count && rng.bool();
        self.stages.push(StageShape { kind, reads, is_unshared, fails });
    }

    /// Whether a store can supply a stage.
    pub fn is_storable(&self, stage: usize) -> bool {
        !matches!(
            self.stages[stage].kind,
            Kind::Decoration | Kind::Writes | Kind::Record | Kind::Encoded | Kind::Gift
        )
    }

    pub fn is_editable(&self, stage: usize) -> bool {
        self.is_storable(stage) && !self.stages[stage].is_unshared
    }

    pub fn has(&self, matches: impl Fn(Kind) -> bool) -> bool {
        self.stages.iter().any(|stage| matches(stage.kind))
    }

    /// Whether `beneath` is in the cone of `stage`.
    pub fn depends(&self, stage: usize, beneath: usize) -> bool {
        stage == beneath
            || self.stages[stage]
                .reads
                .iter()
                .any(|it| it.0 != stage && self.depends(it.0, beneath))
    }

    pub fn exists(&self, pos: ChunkPos) -> bool {
        (0..self.layers).contains(&pos.y) && self.bounds.is_none_or(|it| it.contains(pos))
    }

    pub fn build(&self) -> anyhow::Result<(Pipeline, Vec<Handle>)> {
        let mut pipeline = Pipeline::builder("simulated");
        match self.bounds {
            Some(bounds) => pipeline.bounds(bounds.min(), bounds.max()),
            None => pipeline.layers(0..=self.layers - 1),
        };
        let mut handles = Vec::<Handle>::new();
        for (number, shape) in self.stages.iter().enumerate() {
            let first = match shape.reads.first().map(|it| handles[it.0]) {
                Some(Handle::Word(stage)) => Some(stage),
                _ => None,
            };
            let mut stage = pipeline.stage(number.to_string());
            let plain_reads = match shape.kind {
                Kind::Consume => &shape.reads[1..],
                Kind::Writes | Kind::Ordered(_) | Kind::Patched(_) | Kind::Gift => &[],
                _ => &shape.reads[..],
            };
            for &(input, radius) in plain_reads {
                stage = stage.reads(StageRef::from(StageId::new(input)), radius);
            }
            let stage = if shape.is_unshared { stage.handed_over() } else { stage };
            let stage = if number < self.flat { stage.flat() } else { stage };
            let reads =
                plain_reads.iter().map(|&(input, radius)| (handles[input], radius)).collect();
            let body = Body { number, reads, fails: shape.fails };
            handles.push(match (shape.kind, first) {
                (Kind::Plain, _) => Handle::Word(
                    stage.plain(move |task, out| body.hash(task, None).map(|it| *out = it)),
                ),
                (Kind::List(most), _) => Handle::Words(stage.list(most, move |task, out| {
                    let hash = body.hash(task, None)?;
                    out.extend_zeroed(1 + hash as usize % most).map(|words| words[0] = hash)
                })),
                (Kind::Decoration, _) => {
                    Handle::Writes(stage.decoration(2, move |task, step, out| {
                        match Step::ALL.iter().position(|&it| it == step) {
                            Some(2) => out.push([0; 3], (body.hash(task, None)? >> 32) as u32, 0),
                            Some(9) => out.push([0; 3], body.hash(task, None)? as u32, 0),
                            _ => Ok(()),
                        }
                    }))
                }
                (Kind::Value(most), _) => {
                    let size = move |word: &u64| *word as usize % most;
                    let estimate = if self.understates { most / 8 } else { most };
                    let values =
                        stage.measured_value(estimate, size, move |task| body.hash(task, None));
                    if self.packs_values {
                        pipeline.pack_with(values, encode, decode);
                    }
                    Handle::Word(values)
                }
                (Kind::Consume, Some(input)) => Handle::Word(stage.consume(
                    input,
                    900,
                    |_| 500,
                    move |task, it| body.hash(task, Some(it)),
                )),
                (Kind::Ordered(of_values), Some(base)) => {
                    let radius = shape.reads[1].1;
                    let run = move |task: &Task<'_>, around: &mut Neighbourhood<'_, u64>| {
                        add_around(number - 1, radius, task, around);
                        Ok(())
                    };
                    Handle::Word(match of_values {
                        #[expect(deprecated, reason = "released programs use it")]
                        true => stage.ordered_values(base, radius, 100, |_| 50, run),
                        false => stage.ordered(base, radius, 16 * 9, run),
                    })
                }
                (Kind::Patched(sight), Some(base)) => {
                    let radius = shape.reads[1].1;
                    let patching = Patching::<Addend>::new(SIGHTS[usize::from(sight)], 72);
                    let patching = patching.write_radius(radius).max_chunk_bytes(100);
                    Handle::Word(stage.patched_values(
                        base,
                        patching,
                        |_| 50,
                        move |task, step, around| {
                            if step == Step::Strongholds {
                                add_around(number - 1, radius, task, around);
                            }
                            task.checkpoint()
                        },
                    ))
                }
                (Kind::Gift, Some(input)) => Handle::Gift(stage.handed_over_once(input, |_| 4)),
                (Kind::Encoded, _) => Handle::Encoded(
                    stage.encoded(8, move |task| Ok([body.hash(task, None)?].into())),
                ),
                (Kind::Gift, None) if let Some(&Handle::Encoded(input)) = handles.last() => {
                    Handle::DecodedGift(stage.handed_over_once(input, |_| 8))
                }
                (Kind::Record, _) => Handle::Words(stage.list(3, move |task, out| {
                    out.push(body.hash(task, None)?)?;
                    body.reads.iter().try_for_each(|it| {
                        out.push(it.0.input(task, ChunkPos::default())?.unwrap_or(0))
                    })
                })),
                _ => Handle::Inner,
            });
        }
        Ok((pipeline.build()?, handles))
    }
}
