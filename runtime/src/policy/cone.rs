//! What a chunk depends on, its cone, and what depends on it.

use std::ops::RangeInclusive;

use chunkboard_stepper::exec::{Access, Graph, Input, Reach};
use chunkboard_stepper::{Area, ChunkPos, StageId};

use crate::policy::sizing::{Room, max_charge};
use crate::types::ids::{Key, Place};

/// One stage's part in a cone.
pub struct Level {
    pub reach: Reach,
    /// See [`Key::copy`].
    pub copy: u8,
    /// What it reads, each with the number of that stage's level.
    pub inputs: Vec<(usize, Input)>,
    /// The same for every input of a task, with its offset.
    pub edges: Vec<(usize, ChunkPos)>,
    /// How it reads its own lower-ranked tasks, if it is ordered.
    pub ranked: Option<Input>,
    /// If it is flat, its layer.
    pub layer: Option<i32>,
}

/// What a request for one stage needs.
pub struct Cone {
    /// Each comes before those that it reads.
    pub levels: Vec<Level>,
    /// The furthest reach on each axis.
    pub margin: ChunkPos,
    /// The most that one more chunk of a large area takes.
    pub per_chunk: Room,
    /// By stage, its [`Reach::last_reader`].
    pub last_readers: Vec<ChunkPos>,
}

/// A pipeline's cones.
pub struct Cones {
    cones: Vec<Cone>,
    /// By stage, the stages that read it.
    readers: Vec<Vec<(StageId, Input)>>,
    /// By stage, how many consuming stages are above it.
    depths: Vec<u8>,
    bounds: Area,
    pub any_consumes: bool,
    /// By stage, whether it is only the base of a patched stage whose outputs are cached in its place.
    pub is_replaced: Vec<bool>,
    /// The hosted stages, each after the one that it reads.
    pub hosted: Vec<[StageId; 2]>,
}

/// `area`'s box, grown by `far` on each side.
pub fn grown(area: Area, far: ChunkPos) -> Area {
    Area::between(area.min().offset((-far.x, -far.y, -far.z)), area.max().offset(far))
}

impl Cones {
    pub fn new(graph: &Graph) -> Self {
        let count = graph.stages().len();
        let (mut readers, mut depths) = (vec![Vec::new(); count], vec![0; count]);
        for &stage in graph.order().iter().rev() {
            for input in &graph[stage].inputs {
                readers[input.stage.index()].push((stage, *input));
                if input.access == Access::Consumed {
                    depths[input.stage.index()] = depths[stage.index()] + 1;
                }
            }
        }
        let cones = (0..count).map(|it| Cone::new(graph, StageId::new(it), depths[it])).collect();
        let any_consumes = depths.iter().any(|&depth| depth > 0);
        let is_replaced = |readers: &Vec<(StageId, Input)>| {
            readers.iter().any(|&(outer, input)| {
                graph[outer].halves.is_some_and(|[base, _]| base == input.stage)
                    && !graph[outer].unshared
                    && readers.len() == 2
            })
        };
        let is_replaced = readers.iter().map(is_replaced).collect();
        let hosted = (0..count).map(StageId::new).filter(|&stage| graph[stage].is_hosted);
        let hosted = hosted.map(|stage| [graph[stage].inputs[0].stage, stage]).collect();
        Self { cones, readers, depths, bounds: *graph.bounds(), any_consumes, is_replaced, hosted }
    }

    #[inline]
    pub fn of(&self, stage: StageId) -> &Cone {
        &self.cones[stage.index()]
    }

    /// How far from a chunk of `stage` its cone has tasks of `beneath`, if it has any.
    pub fn reach(&self, stage: StageId, beneath: StageId) -> Option<ChunkPos> {
        self.of(stage).levels.iter().find(|it| it.reach.stage == beneath).map(|it| it.reach.far)
    }

    fn layers(&self) -> RangeInclusive<i32> {
        self.bounds.min().y..=self.bounds.max().y
    }

    /// The box in which a stage's tasks read, or are read by, another's in `area`, at most `far` away.
    pub fn near(&self, stages: [StageId; 2], area: Area, far: ChunkPos) -> Area {
        let is_flat = stages.iter().any(|&it| self.of(it).levels[0].layer.is_some());
        if is_flat { grown(area, far).with_layers(self.layers()) } else { grown(area, far) }
    }

    /// The [copies](Key::copy) that a stage's tasks can be.
    pub fn copies(&self, stage: StageId) -> impl Iterator<Item = u8> + use<> {
        0..=self.depths[stage.index()]
    }

    /// The same, and then the packed one.
    pub fn all_copies(&self, stage: StageId) -> impl Iterator<Item = u8> + use<> {
        self.copies(stage).chain([Key::PACKED])
    }

    /// Whether any stage reads this one's outputs in place, but to hand them over.
    pub fn is_read(&self, stage: StageId) -> bool {
        self.readers[stage.index()].iter().any(|&(reader, input)| {
            input.access != Access::Consumed && !self.hosted.contains(&[stage, reader])
        })
    }

    /// The places that read a place, each with how.
    pub fn readers(&self, (stage, pos): Place) -> impl Iterator<Item = (Place, &Input)> {
        self.readers[stage.index()].iter().flat_map(move |(reader, input)| {
            let layers = if input.flattens_to.is_some() { self.layers() } else { pos.y..=pos.y };
            let around = layers.flat_map(move |y| {
                input.radius.offsets().map(move |offset| ChunkPos { y, ..pos }.offset(offset))
            });
            let reading =
                around.filter(move |&at| self.bounds.contains(at) && input.reaches(at, pos));
            reading.map(move |at| ((*reader, at), input))
        })
    }

    /// The first copies of the tasks that read a task, of the stages that are `wanted`.
    pub fn likely_readers(&self, key: Key, wanted: &[bool]) -> impl Iterator<Item = Key> {
        let readers = self.readers(key.place()).filter(|it| wanted[it.0.0.index()]);
        readers.map(move |((stage, pos), _)| Key { stage, pos, copy: 0, ..key })
    }

    /// The tasks that can read a task.
    pub fn reading_tasks(&self, key: Key) -> impl Iterator<Item = Key> {
        self.readers(key.place()).flat_map(move |((stage, pos), &Input { access, .. })| {
            let reads_it = move |copy: &u8| access != Access::Consumed || *copy == key.copy;
            self.copies(stage).filter(reads_it).map(move |copy| Key { stage, copy, pos, ..key })
        })
    }
}

impl Cone {
    /// What the cache must keep for each column along an edge of what has been made, for the chunks
    /// beyond that edge to find their inputs.
    pub fn margin_per_column(&self, layers: usize, typical: impl Fn(StageId) -> usize) -> Room {
        let levels = self.levels.iter().filter(|it| it.reach.far != ChunkPos::default());
        levels.fold(Room::default(), |column, Level { reach, layer, .. }| {
            let layers = if layer.is_some() { 1 } else { layers };
            let rows = reach.far.z + reach.last_reader.z + 1;
            let slots = rows as usize * (layers + 2 * reach.far.y as usize);
            column + Room { slots, bytes: slots.saturating_mul(typical(reach.stage)) }
        })
    }

    fn new(graph: &Graph, target: StageId, depth: u8) -> Self {
        let reaches = graph.cone(target);
        let mut copies = vec![0; reaches.len()];
        copies[0] = depth;
        let (mut margin, mut per_chunk) = (ChunkPos::default(), Room::default());
        let level = |(number, &reach): (usize, &Reach)| {
            let (mut inputs, mut edges, mut ranked) = (Vec::new(), Vec::new(), None);
            for input in &graph[reach.stage].inputs {
                let level = reaches.iter().position(|it| it.stage == input.stage);
                let level = level.expect("a cone holds what its stages read");
                edges.extend(input.radius.offsets().map(|offset| (level, offset)));
                inputs.push((level, *input));
                match input.access {
                    Access::Consumed => copies[level] = copies[number],
                    Access::Ranked => ranked = Some(*input),
                    Access::Shared => {}
                }
            }
            let far = reach.far;
            margin = ChunkPos::xyz(margin.x.max(far.x), margin.y.max(far.y), margin.z.max(far.z));
            per_chunk = per_chunk + Room { slots: 1, bytes: max_charge(&graph[reach.stage]) };
            Level {
                reach,
                copy: copies[number],
                inputs,
                edges,
                ranked,
                layer: graph[reach.stage].layer,
            }
        };
        let levels = reaches.iter().enumerate().map(level).collect();
        let mut last_readers = vec![ChunkPos::default(); graph.stages().len()];
        reaches.iter().for_each(|it| last_readers[it.stage.index()] = it.last_reader);
        Self { levels, margin, per_chunk, last_readers }
    }
}
