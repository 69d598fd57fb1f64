//! A random program over the whole public API.
//!
//! An operation names a world, request or viewer by a number, taken modulo how many there are, so
//! that any part of a program is a program too.

use std::time::Duration;

use chunkboard::{Area, Band, ChunkPos, Grouping, Priority};
use fastrand::Rng;

use crate::simulate::shape::{Kind, Shape};
use crate::simulate::store::{Health, StoreShape};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EditKind {
    Replace,
    Rewrite,
    /// A rewrite that promises to affect no neighbour.
    Local,
    Failing,
    Panicking,
}

#[derive(Clone, Debug, strum::IntoStaticStr)]
pub enum Op {
    Open(Option<StoreShape>),
    Reset(usize),
    /// With whether to wait for it.
    Close(usize, bool),
    DropWorld(usize),
    Request(usize, usize, Area, Band),
    /// A request for each chunk.
    Singles(usize, usize, Vec<ChunkPos>, Band),
    /// A stream that is polled whenever it is woken.
    Stream(usize, usize, Area, Band),
    /// One that is only read at the end.
    UnreadStream(usize, usize, Area, Band),
    /// A blocking call, with whether to keep the chunk.
    Get(usize, usize, ChunkPos, bool),
    SetBand(usize, Band),
    Cancel(usize),
    Viewer(usize, ChunkPos, Vec<(usize, u32)>),
    Move(usize, ChunkPos),
    SetViews(usize, Vec<(usize, u32)>),
    Steer(usize, f32),
    /// With whether the ranking panics.
    Rank(usize, bool),
    ReportChunks(usize),
    DropViewer(usize),
    Edit(usize, Vec<(usize, ChunkPos, EditKind)>),
    Save(usize),
    StartSave(usize),
    Forget(usize, Area),
    /// The game takes a chunk, changes it, saves it by itself, and asks for it again.
    GameSaves(usize, ChunkPos),
    /// At most so many events, with whether to keep their chunks.
    Drain(usize, bool),
    DropChunks,
    Pause(bool),
    LimitRate(Option<f64>),
    SetHealth(usize, Health),
    SlowStores(Duration),
    /// With whether it is the worker's own doing.
    Kill(usize, bool),
    Starve(usize, Duration),
    Run(Duration),
    /// Faults stop, and everything must finish.
    Settle,
    /// Stores stay as they are, and everything must finish that no stalled one is needed for.
    Endure,
    /// A save, while one place is edited faster than it can be made.
    SaveInStorm(usize, usize, ChunkPos),
    /// A viewer steps away and back, and the keeper takes a turn in between.
    StepAside(usize, ChunkPos),
}

/// How a program ends.
#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
pub enum End {
    SettleThenShutDown,
    ShutDownAbruptly,
    BreakDown,
    Scribble,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub seed: u64,
    pub shape: Shape,
    pub workers: usize,
    /// The budget, in sixteenths of the least that is accepted.
    pub sixteenths: usize,
    pub priority: Priority,
    pub grouping: Grouping,
    pub ops: Vec<Op>,
    pub end: End,
}

struct Dice<'a> {
    rng: Rng,
    shape: &'a Shape,
}

impl Dice<'_> {
    fn pick<T: Copy>(&mut self, from: &[T]) -> T {
        from[self.rng.usize(..from.len())]
    }

    /// Mostly the last, so that operations meet.
    fn stage_where(&mut self, is_fit: impl Fn(usize) -> bool) -> Option<usize> {
        let fit: Vec<_> = (0..self.shape.stages.len()).filter(|&it| is_fit(it)).collect();
        if self.rng.bool() { fit.last().copied() } else { self.rng.choice(fit) }
    }

    fn stage(&mut self) -> usize {
        let shape = self.shape;
        self.stage_where(|it| shape.stages[it].kind != Kind::Writes).unwrap_or(0)
    }

    fn pos(&mut self) -> ChunkPos {
        let reach = self.pick(&[0, 1, 1, 2, 9]);
        let (x, z) = (self.rng.i32(-reach..=reach), self.rng.i32(-reach / 2..=reach / 2));
        self.confine(ChunkPos::xyz(x, self.rng.clone().i32(0..self.shape.layers), z))
    }

    fn confine(&self, pos: ChunkPos) -> ChunkPos {
        let clamp = |it: Area| {
            ChunkPos::xyz(
                pos.x.clamp(it.min().x, it.max().x),
                pos.y,
                pos.z.clamp(it.min().z, it.max().z),
            )
        };
        self.shape.bounds.map_or(pos, clamp)
    }

    fn area(&mut self) -> Area {
        let (from, size) =
            (self.pos(), self.pick(&[(0, 0), (0, 0), (0, 0), (1, 0), (2, 1), (3, 2), (19, 1)]));
        let to = self.confine(ChunkPos { y: self.shape.layers - 1, ..from.offset(size) });
        match size {
            (0, 0) => from.into(),
            (2, 1) if self.shape.bounds.is_none() => Area::circle(from, 1),
            _ => Area::between(from, to),
        }
    }

    fn views(&mut self) -> Vec<(usize, u32)> {
        (0..self.pick(&[1, 1, 1, 2])).map(|_| (self.stage(), self.pick(&[0, 1, 1, 2]))).collect()
    }

    fn edits(&mut self) -> Vec<(usize, ChunkPos, EditKind)> {
        use EditKind::*;
        let (shape, count) = (self.shape, self.pick(&[1, 1, 1, 2, 3, 9]));
        let local = if shape.has(|it| it == Kind::Writes) { Rewrite } else { Local };
        let edit = |_| {
            let kind = self.pick(&[
                Replace, Replace, Replace, Rewrite, Rewrite, Rewrite, local, local, Failing,
                Panicking,
            ]);
            Some((self.stage_where(|it| shape.is_editable(it))?, self.pos(), kind))
        };
        (0..count).filter_map(edit).collect()
    }

    /// Neighbours in any order, some of them twice. They may have to wait, and so meet in batches.
    fn singles(&mut self) -> Op {
        let chunks = (0..self.pick(&[3, 8, 30])).map(|_| self.pos()).collect();
        Op::Singles(self.rng.usize(..60), self.stage(), chunks, self.pick(&Band::ALL))
    }

    /// Operations to be put among a program's own, in this order: trouble that lasts, beside a
    /// world that has none.
    fn trouble(&mut self) -> Vec<Op> {
        let nth = self.rng.usize(..60);
        let health = self.pick(&[Health::Broken, Health::Stalled, Health::Stalled]);
        let mut ops = vec![Op::Open(self.store()), Op::SetHealth(nth, health)];
        if self.rng.u8(..8) == 0 {
            ops[1] = Op::SlowStores(Duration::from_millis(60));
        }
        for _ in 0..self.pick(&[2, 4, 8]) {
            let world = nth + self.rng.usize(..2);
            ops.push(match self.rng.u8(..8) {
                0 | 1 => Op::Viewer(world, self.pos(), self.views()),
                2 | 3 => Op::Edit(world, self.edits()),
                4 => Op::Request(world, self.stage(), self.area(), self.pick(&Band::ALL)),
                5 => Op::StartSave(world),
                6 => Op::Get(world, self.stage(), self.pos(), false),
                _ => Op::Run(Duration::from_millis(self.pick(&[1, 4, 250]))),
            });
        }
        ops.push(Op::Endure);
        ops
    }

    /// The same: a player who walks to and fro.
    fn walk(&mut self) -> Vec<Op> {
        let last = self.shape.stages.len() - 1;
        let mut ops =
            vec![Op::Viewer(0, self.pos(), vec![(last, 1)]), Op::Run(Duration::from_millis(4))];
        for _ in 0..self.pick(&[1, 2, 4]) {
            ops.push(Op::Drain(self.pick(&[1, 3, 1000]), false));
            ops.push(Op::StepAside(self.rng.usize(..60), self.pos()));
        }
        ops
    }

    fn storm(&mut self) -> Vec<Op> {
        let shape = self.shape;
        let stage = self.stage_where(|it| shape.is_editable(it));
        Vec::from_iter(stage.map(|stage| Op::SaveInStorm(self.rng.usize(..60), stage, self.pos())))
    }

    /// Puts `more` among `ops`, in its order.
    fn mingle(&mut self, ops: &mut Vec<Op>, more: Vec<Op>) {
        let mut at = self.rng.usize(1..=ops.len());
        for op in more {
            ops.insert(at, op);
            at = ops.len().min(at + self.pick(&[1, 1, 1, 2]));
        }
    }

    fn store(&mut self) -> Option<StoreShape> {
        (self.rng.u8(..4) > 0).then(|| StoreShape::random(self.shape, &mut self.rng))
    }

    fn op(&mut self) -> Op {
        let (nth, band, flag) = (self.rng.usize(..60), self.pick(&Band::ALL), self.rng.bool());
        let micros = Duration::from_micros;
        match self.rng.u8(..130) {
            0..2 => Op::Open(self.store()),
            2..4 => Op::Reset(nth),
            4 => Op::Close(nth, flag),
            5 => Op::DropWorld(nth),
            6..18 => Op::Request(nth, self.stage(), self.area(), band),
            18..24 => Op::Stream(nth, self.stage(), self.area(), band),
            24..26 => Op::UnreadStream(nth, self.stage(), self.area(), band),
            26..32 => Op::Get(nth, self.stage(), self.pos(), self.rng.u8(..4) == 0),
            32..37 => Op::SetBand(nth, band),
            37..41 => Op::Cancel(nth),
            41..45 => Op::Viewer(nth, self.pos(), self.views()),
            45..50 => Op::Move(nth, self.pos()),
            50 => Op::SetViews(nth, self.views()),
            51 => Op::Steer(nth, self.rng.f32() * 4.0 - 2.0),
            52 => Op::Rank(nth, self.rng.u8(..4) == 0),
            53 => Op::DropViewer(nth),
            54..70 => Op::Edit(nth, self.edits()),
            70..73 => Op::Save(nth),
            73..75 => Op::StartSave(nth),
            75..77 => Op::GameSaves(nth, self.pos()),
            77..85 => Op::Drain(self.pick(&[1, 3, 1000]), self.rng.u8(..4) == 0),
            85 => Op::DropChunks,
            86..88 => Op::Pause(self.rng.u8(..3) > 0),
            88 => Op::LimitRate(self.pick(&[None, Some(0.0), Some(300.0)])),
            89..92 => Op::SetHealth(
                nth,
                self.pick(&[Health::Sound, Health::Failing, Health::Panicking, Health::Confused]),
            ),
            92..94 => Op::SlowStores(micros(self.pick(&[10, 3000, 20_000]))),
            94..98 => Op::Kill(nth, flag),
            98..100 => Op::Starve(nth, micros(self.pick(&[3000, 3000, 20_000, 200_000]))),
            100 => Op::Settle,
            101 => Op::Run(micros(self.pick(&[250_000, 250_000, 250_000, 6_000_000]))),
            102..104 => Op::Forget(nth, self.area()),
            104..107 => Op::ReportChunks(nth),
            _ => Op::Run(micros(self.pick(&[1, 20, 100, 300, 1500, 4000]))),
        }
    }
}

impl Program {
    pub fn random(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut shape = Shape::random(&mut rng);
        shape.vary(Rng::with_seed(!seed));
        let mut dice = Dice { rng, shape: &shape };
        let mut ops = vec![Op::Open(dice.store())];
        let count = dice.pick(&[6, 12, 12, 20, 40]);
        ops.extend((0..count).map(|_| dice.op()));
        // From dice of their own, which leaves the other programs as their seeds' tests know them.
        let mut more = Dice { rng: Rng::with_seed(seed.rotate_left(32)), shape: &shape };
        for _ in 0..more.pick(&[0, 0, 0, 1, 1, 3]) {
            ops.insert(more.rng.usize(1..ops.len()), more.singles());
        }
        let scene = match more.rng.u8(..200) {
            0..40 => more.trouble(),
            40 => more.storm(),
            41..150 if shape.has(|it| it == Kind::Gift) => more.walk(),
            _ => Vec::new(),
        };
        more.mingle(&mut ops, scene);
        let can_cross_processes = !shape.has(|it| matches!(it, Kind::Value(_) | Kind::Gift));
        Self {
            seed,
            workers: dice.pick(&[1, 2, 2, 3]),
            sixteenths: dice.pick(&[16, 16, 20, 32, 50, 100, 400]),
            priority: dice.pick(&[Priority::BesideGame, Priority::Normal]),
            grouping: dice.pick(&[Grouping::Auto, Grouping::Each, Grouping::All]),
            end: match dice.rng.u8(..20) {
                0 => End::BreakDown,
                1 | 2 if can_cross_processes => End::Scribble,
                1..8 => End::ShutDownAbruptly,
                _ => End::SettleThenShutDown,
            },
            ops,
            shape,
        }
    }
}
