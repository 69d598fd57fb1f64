//! Attaching piece after piece.
//!
//! Pieces are expanded by the priority of the jigsaw that attached them, the oldest first. For each
//! jigsaw of a piece, the draws are: the order of its pool, the order of the fallback, and then for each
//! candidate the order of the four rotations, and for each rotation the order of the candidate's jigsaws.
//! A candidate that is sure to fail is not looked at, but its draws are still made.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use chunkboard_density::ground::Probe;
use chunkboard_pack::random::Legacy;
use chunkboard_voxel::{Direction, Rotation};

use super::beginning::Beginning;
use super::element::{self, Element};
use super::part::Part;
use super::pool::{Pool, Pools};
use crate::attempt::Heightmap;
use crate::bounds::{minus, plus};
use crate::piece::Junction;
use crate::random::Draws;
use crate::template::Jigsaw;
use crate::{Bounds, Piece};

/// Of one structure. The game's largest have about 500.
const MAX_PIECES: usize = 4096;
/// Of draws and comparisons of boxes, in one structure. They take a few seconds.
const MAX_STEPS: usize = 1 << 30;
/// What finding the height of the ground counts as.
const HEIGHT_STEPS: usize = 1 << 15;
/// A taller piece keeps no room above it.
const LOW: i32 = 16;

/// Why an assembly was given up.
pub(crate) enum Halt {
    TooManyPieces,
    TooManySteps,
    Cancelled,
}

impl Halt {
    /// What follows "the start".
    pub fn cause(&self) -> &'static str {
        match self {
            Self::TooManyPieces => "is over the limit of 4,096 pieces",
            Self::TooManySteps => "is over the limit of 1,073,741,824 steps to lay out",
            Self::Cancelled => "is no longer wanted",
        }
    }
}

/// Where pieces can go: the room around the first piece, or the inside of some piece.
struct Space {
    room: Bounds,
    taken: Vec<Bounds>,
}

struct Placed {
    bounds: Bounds,
    part: Part,
    depth: i32,
    /// The space that it was put into.
    space: usize,
}

/// A jigsaw of a placed piece, which is looking for a candidate.
struct Socket<'a> {
    jigsaw: &'a Jigsaw,
    parent: usize,
    at: [i32; 3],
    front: Direction,
    top: Direction,
    space: usize,
    /// The y above the ground at it, once that has been needed.
    ground: Option<i32>,
}

/// A way to attach a candidate.
struct Fit {
    rotation: Rotation,
    position: [i32; 3],
    bounds: Bounds,
    /// The y of its jigsaw within it.
    plug_y: i32,
    /// How far above the parent its jigsaw would put it.
    rise: i32,
}

/// All the pieces of a structure. `goes_on` is asked before each is expanded.
pub(crate) fn assemble(
    beginning: &Beginning,
    pools: &Pools,
    probe: &mut Probe,
    goes_on: &dyn Fn() -> bool,
) -> Result<Vec<Piece>, Halt> {
    Assembly::new(beginning, pools, probe).run(goes_on)
}

struct Assembly<'a> {
    beginning: &'a Beginning,
    pools: &'a Pools,
    probe: &'a mut Probe,
    random: Legacy,
    pieces: Vec<Placed>,
    spaces: Vec<Space>,
    queue: BinaryHeap<(i32, Reverse<usize>)>,
    steps: usize,
    plugs: Vec<&'a Jigsaw>,
}

impl<'a> Assembly<'a> {
    fn new(beginning: &'a Beginning, pools: &'a Pools, probe: &'a mut Probe) -> Self {
        let part = Part {
            element: beginning.element.clone(),
            position: beginning.position,
            rotation: beginning.rotation,
            ground_delta: 1,
            junctions: Vec::new(),
            ignores_waterlogging: beginning.rules.ignores_waterlogging,
        };
        Self {
            beginning,
            pools,
            probe,
            random: beginning.random.clone(),
            pieces: vec![Placed { bounds: beginning.bounds, part, depth: 0, space: 0 }],
            spaces: vec![Space { room: beginning.room, taken: vec![beginning.bounds] }],
            queue: [(0, Reverse(0))].into(),
            steps: 0,
            plugs: Vec::new(),
        }
    }

    fn run(mut self, goes_on: &dyn Fn() -> bool) -> Result<Vec<Piece>, Halt> {
        while let Some((_, Reverse(piece))) = self.queue.pop() {
            if !goes_on() {
                return Err(Halt::Cancelled);
            }
            self.expand(piece)?;
        }
        let piece = |it: Placed| Piece::new(it.bounds, it.part);
        Ok(self.pieces.into_iter().map(piece).collect())
    }

    fn spend(&mut self, steps: usize) -> Result<(), Halt> {
        self.steps += steps;
        if self.steps > MAX_STEPS { Err(Halt::TooManySteps) } else { Ok(()) }
    }

    fn pool_of(&self, jigsaw: &Jigsaw) -> Option<&'a Pool> {
        self.pools.named(self.beginning.aliases.target(&jigsaw.pool))
    }

    /// Every jigsaw is tried, also the one by which the piece was attached.
    fn expand(&mut self, parent: usize) -> Result<(), Halt> {
        let Placed { bounds, ref part, depth, space: outside } = self.pieces[parent];
        let (element, position, rotation) = (part.element.clone(), part.position, part.rotation);
        let inside = self.spaces.len();
        self.spaces.push(Space { room: bounds, taken: Vec::new() });
        let mut jigsaws = Vec::new();
        element::list(element.jigsaws(position), &mut self.random, &mut jigsaws);
        for jigsaw in jigsaws {
            self.spend(16)?;
            let Some(pool) = self.pool_of(jigsaw) else { continue };
            let fallback = &self.pools[pool.fallback];
            if !pool.is_usable() || !fallback.is_usable() {
                continue;
            }
            let at = plus(position, rotation.apply(jigsaw.at));
            let [front, top] = jigsaw.sides(rotation);
            let faces_inwards = bounds.holds(Bounds::of_block(plus(at, front.step())));
            let space = if faces_inwards { inside } else { outside };
            let socket = Socket { jigsaw, parent, at, front, top, space, ground: None };
            let pools = [pool, fallback];
            self.fill(socket, &pools[usize::from(depth == self.beginning.rules.depth)..])?;
        }
        Ok(())
    }

    /// Attaches the first candidate that fits, unless an empty one comes before it.
    fn fill(&mut self, mut socket: Socket<'_>, pools: &[&'a Pool]) -> Result<(), Halt> {
        let mut orders = Vec::new();
        for pool in pools {
            self.spend(pool.tickets.len())?;
            let mut tickets = pool.tickets.clone();
            self.random.shuffle(&mut tickets);
            orders.push(tickets);
        }
        for (pool, tickets) in pools.iter().zip(orders) {
            let mut has_failed = vec![false; pool.elements.len()];
            for nth in tickets.into_iter().map(usize::from) {
                let element = &pool.elements[nth];
                if element.is_empty() {
                    return Ok(());
                }
                let jigsaws = element.jigsaws([0; 3]);
                self.spend(4 + 4 * jigsaws.len())?;
                if has_failed[nth] || jigsaws.iter().all(|it| it.name != socket.jigsaw.target) {
                    self.random.skip_shuffle(4);
                    (0..4).for_each(|_| self.random.skip_shuffle(jigsaws.len()));
                } else if let Some(fit) = self.fit(&mut socket, element)? {
                    return self.attach(&socket, element, fit);
                }
                has_failed[nth] = true;
            }
        }
        Ok(())
    }

    fn fit(&mut self, socket: &mut Socket<'_>, element: &'a Element) -> Result<Option<Fit>, Halt> {
        let mut rotations = Rotation::ALL;
        self.random.shuffle(&mut rotations);
        let headroom = self.headroom(element);
        for rotation in rotations {
            element::list(element.jigsaws([0; 3]), &mut self.random, &mut self.plugs);
            for nth in 0..self.plugs.len() {
                let plug = self.plugs[nth];
                let [front, top] = plug.sides(rotation);
                if front != socket.front.opposite()
                    || plug.name != socket.jigsaw.target
                    || !socket.jigsaw.is_rollable && top != socket.top
                {
                    continue;
                }
                let mut fit = self.position(socket, element, plug, rotation);
                if headroom > 0 {
                    fit.bounds.max[1] = fit.bounds.max[1].max(fit.bounds.min[1] + headroom + 1);
                }
                self.spend(16 + self.spaces[socket.space].taken.len())?;
                let Space { room, taken } = &self.spaces[socket.space];
                // The latest pieces are the likeliest to be in the way.
                if room.holds(fit.bounds) && !taken.iter().rev().any(|it| it.meets(fit.bounds)) {
                    return Ok(Some(fit));
                }
            }
        }
        Ok(None)
    }

    /// The height of the tallest thing that may be attached within an element, if it keeps room for that.
    fn headroom(&self, element: &Element) -> i32 {
        let bounds = element.bounds(Rotation::None).filter(|it| it.size()[1] <= LOW);
        let Some(bounds) = bounds.filter(|_| self.beginning.rules.keeps_headroom) else { return 0 };
        let faces_inwards =
            |it: &&Jigsaw| bounds.holds(Bounds::of_block(plus(it.at, it.front.step())));
        let inner = element.jigsaws([0; 3]).iter().filter(faces_inwards);
        let pools = inner.filter_map(|jigsaw| self.pool_of(jigsaw));
        pools.map(|it| it.height().max(self.pools[it.fallback].height())).fold(0, i32::max)
    }

    /// Two rigid pieces meet jigsaw to jigsaw. Otherwise the new one's jigsaw lies on the ground.
    fn position(
        &mut self,
        socket: &mut Socket<'_>,
        element: &Element,
        plug: &Jigsaw,
        rotation: Rotation,
    ) -> Fit {
        let parent = &self.pieces[socket.parent];
        let mut position = minus(plus(socket.at, socket.front.step()), rotation.apply(plug.at));
        let rise = position[1] - parent.bounds.min[1];
        let bottom = match parent.part.element.is_rigid && element.is_rigid {
            true => position[1],
            false => self.ground_at(socket) - plug.at[1],
        };
        let bounds = element.bounds(rotation).expect("it is not empty");
        position[1] = bottom - bounds.min[1];
        Fit { rotation, position, bounds: bounds.moved(position), plug_y: plug.at[1], rise }
    }

    fn ground_at(&mut self, socket: &mut Socket<'_>) -> i32 {
        let [x, _, z] = socket.at;
        *socket.ground.get_or_insert_with(|| {
            self.steps += HEIGHT_STEPS;
            self.probe.first_free([x, z], |block| Heightmap::Surface.counts(block))
        })
    }

    fn attach(
        &mut self,
        socket: &Socket<'_>,
        element: &Arc<Element>,
        fit: Fit,
    ) -> Result<(), Halt> {
        if self.pieces.len() == MAX_PIECES {
            return Err(Halt::TooManyPieces);
        }
        let Fit { rotation, position, bounds, plug_y, rise } = fit;
        let parent = &mut self.pieces[socket.parent];
        let is_parent_rigid = parent.part.element.is_rigid;
        let ground_delta = if element.is_rigid { parent.part.ground_delta - rise } else { 1 };
        let level = match (is_parent_rigid, element.is_rigid) {
            (true, _) => socket.at[1],
            (false, true) => bounds.min[1] + plug_y,
            (false, false) => bounds.min[1] + plug_y + rise / 2,
        };
        let [x, y, z] = socket.at;
        let [next_x, _, next_z] = plus(socket.at, socket.front.step());
        let parent_ground = level - (y - parent.bounds.min[1]) + parent.part.ground_delta;
        parent.part.junctions.push(Junction {
            at: [next_x, parent_ground, next_z],
            rise,
            is_other_rigid: element.is_rigid,
        });
        let back = Junction {
            at: [x, level - plug_y + ground_delta, z],
            rise: -rise,
            is_other_rigid: is_parent_rigid,
        };
        let part = Part {
            element: element.clone(),
            position,
            rotation,
            ground_delta,
            junctions: vec![back],
            ignores_waterlogging: parent.part.ignores_waterlogging,
        };
        let depth = parent.depth + 1;
        if depth <= self.beginning.rules.depth {
            self.queue.push((socket.jigsaw.placement_priority, Reverse(self.pieces.len())));
        }
        self.spaces[socket.space].taken.push(bounds);
        self.pieces.push(Placed { bounds, part, depth, space: socket.space });
        Ok(())
    }
}
