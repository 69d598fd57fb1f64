//! The caves and canyons that start in a chunk, as chains of blobs. They depend on the seed alone.

use std::f32::consts::{FRAC_PI_2, PI, TAU};
use std::sync::LazyLock;

use chunkboard_pack::provider::Span;
use chunkboard_pack::random::{Bits, Legacy};

use crate::compile::range::hull;
use crate::model::carver::{Canyon, Carver, Shape};

/// The most steps of a cave.
const LENGTH: i32 = 112;
/// Entries of the game's table of sines to a radian.
const PER_RADIAN: f64 = 10_430.378_350_470_453;

static SINES: LazyLock<Vec<f32>> =
    LazyLock::new(|| (0..1 << 16).map(|it| libm::sin(f64::from(it) / PER_RADIAN) as f32).collect());

/// The sine and the cosine, from the game's table.
#[inline(always)]
pub fn turn(angle: f32) -> [f32; 2] {
    let (sines, at) = (&**SINES, f64::from(angle) * PER_RADIAN);
    [sines[at as i64 as usize & 0xffff], sines[(at + 16_384.0) as i64 as usize & 0xffff]]
}

pub(super) struct Blob {
    pub at: [f64; 3],
    /// Across and up.
    pub radii: [f64; 2],
    /// A chunk whose middle is further away than the root of this sees no more of the tunnel.
    pub steps_left: f64,
}

pub(super) enum Walls {
    /// Flat below this part of the radius.
    Round { floor: f64 },
    /// By height, how much narrower it is.
    Ledged(Vec<f32>),
}

pub(super) struct Tunnel {
    pub carver: usize,
    pub walls: Walls,
    pub blobs: Vec<Blob>,
    /// How far from a chunk's middle it may end; infinite for a room.
    pub slack: f64,
    /// The tunnels after it that branch off its end.
    pub branches: usize,
    /// The least and the most x and z that it and its branches touch.
    pub extent: [[f64; 2]; 2],
}

impl Tunnel {
    /// What it takes in memory.
    pub fn bytes(&self) -> usize {
        let ledges = match &self.walls {
            Walls::Round { .. } => 0,
            Walls::Ledged(ledges) => size_of_val(&ledges[..]),
        };
        size_of::<Self>() + size_of_val(&self.blobs[..]) + ledges
    }
}

/// Where a tunnel is going.
#[derive(Clone, Copy)]
struct Head {
    at: [f64; 3],
    yaw: f32,
    pitch: f32,
    /// How fast the pitch and the yaw change.
    drift: [f32; 2],
}

impl Head {
    /// `ease` is what is kept of the pitch and of both drifts, and `pull` how strongly those act.
    fn advance(&mut self, random: &mut Legacy, ease: [f32; 3], pull: f32) {
        let ([up, level], [south, east]) = (turn(self.pitch), turn(self.yaw));
        self.at = [
            self.at[0] + f64::from(east * level),
            self.at[1] + f64::from(up),
            self.at[2] + f64::from(south * level),
        ];
        self.pitch = self.pitch * ease[0] + self.drift[0] * pull;
        self.yaw += self.drift[1] * pull;
        for (nth, most) in [2.0, 4.0].into_iter().enumerate() {
            self.drift[nth] = self.drift[nth] * ease[nth + 1]
                + (random.float() - random.float()) * random.float() * most;
        }
    }
}

/// Tunnels swell towards their middle.
fn radius(step: i32, steps: i32, thickness: f32) -> f64 {
    1.5 + f64::from(turn(PI * step as f32 / steps as f32)[0] * thickness)
}

/// What the tunnels from one place share.
#[derive(Clone, Copy)]
struct Cave {
    stretch: [f64; 2],
    floor: f64,
    steps: i32,
}

pub(super) struct Digger<'a> {
    pub tunnels: &'a mut Vec<Tunnel>,
    pub span: Span,
    pub carver: (usize, &'a Carver),
}

impl Digger<'_> {
    /// `seed` is the world's, plus the carver's place in its biome's list.
    pub fn dig(&mut self, seed: i64, chunk: [i32; 2]) {
        let (mut random, carver) = (Legacy::new(seed), self.carver.1);
        let random = &mut Legacy::new(
            chunk.into_iter().fold(seed, |all, it| all ^ random.long().wrapping_mul(it.into())),
        );
        if random.float() > carver.probability {
            return;
        }
        let start = |random: &mut Legacy| {
            [
                16 * chunk[0] + random.below(16),
                carver.y.draw(random),
                16 * chunk[1] + random.below(16),
            ]
            .map(f64::from)
        };
        let (is_nether, across, up, floor) = match &carver.shape {
            Shape::Canyon(canyon) => return self.canyon(canyon, start(random), random),
            Shape::Cave { is_nether, across, up, floor } => (*is_nether, across, up, floor),
        };
        for _ in 0..(0..3).fold(if is_nether { 9 } else { 14 }, |most, _| random.below(most + 1)) {
            let (at, [across, up, floor]) =
                (start(random), [across, up, floor].map(|it| f64::from(it.draw(random))));
            let mut count = 1;
            if random.below(4) == 0 {
                let (flatness, radius) = (
                    f64::from(carver.y_scale.draw(random)),
                    1.5 + f64::from(1.0 + random.float() * 6.0),
                );
                let room = Blob {
                    at: [at[0] + 1.0, at[1], at[2]],
                    radii: [radius, radius * flatness],
                    steps_left: 0.0,
                };
                self.add(Walls::Round { floor }, vec![room], f32::INFINITY);
                count += random.below(4);
            }
            for _ in 0..count {
                let head = Head {
                    at,
                    yaw: random.float() * TAU,
                    pitch: (random.float() - 0.5) / 4.0,
                    drift: [0.0; 2],
                };
                let mut thickness = random.float() * 2.0 + random.float();
                if is_nether {
                    thickness *= 2.0;
                } else if random.below(10) == 0 {
                    thickness *= random.float() * random.float() * 3.0 + 1.0;
                }
                let cave =
                    Cave { stretch: [across, up], floor, steps: LENGTH - random.below(LENGTH / 4) };
                self.cave(
                    cave,
                    random.long(),
                    head,
                    0,
                    (thickness, if is_nether { 5.0 } else { 1.0 }),
                );
            }
        }
    }

    fn add(&mut self, walls: Walls, mut blobs: Vec<Blob>, thickness: f32) -> usize {
        blobs.shrink_to_fit();
        let extent = [0, 2].map(|axis| {
            let reach =
                |it: &Blob| [it.at[axis] - it.radii[0] - 2.0, it.at[axis] + it.radii[0] + 2.0];
            blobs.iter().map(reach).fold([f64::MAX, f64::MIN], hull)
        });
        let slack = (thickness + 2.0 + 16.0).into();
        self.tunnels.push(Tunnel {
            carver: self.carver.0,
            walls,
            blobs,
            slack,
            branches: 0,
            extent,
        });
        self.tunnels.len() - 1
    }

    fn cave(
        &mut self,
        cave: Cave,
        seed: i64,
        mut head: Head,
        from: i32,
        (thickness, tallness): (f32, f64),
    ) {
        let (random, steps, mut blobs) =
            (&mut Legacy::new(seed), cave.steps, Vec::with_capacity(LENGTH as usize));
        let fork = Some(random.below(steps / 2) + steps / 4).filter(|_| thickness > 1.0);
        let ease = [if random.below(6) == 0 { 0.92 } else { 0.7 }, 0.9, 0.75];
        for step in from..steps {
            head.advance(random, ease, 0.1);
            if Some(step) == fork {
                break;
            }
            if random.below(4) != 0 {
                let radius = radius(step, steps, thickness);
                let radii = [radius * cave.stretch[0], radius * tallness * cave.stretch[1]];
                blobs.push(Blob { at: head.at, radii, steps_left: (steps - step).into() });
            }
        }
        let trunk = self.add(Walls::Round { floor: cave.floor }, blobs, thickness);
        for (step, way) in fork.into_iter().flat_map(|it| [(it, -FRAC_PI_2), (it, FRAC_PI_2)]) {
            let head =
                Head { at: head.at, yaw: head.yaw + way, pitch: head.pitch / 3.0, drift: [0.0; 2] };
            self.cave(cave, random.long(), head, step, (random.float() * 0.5 + 0.5, 1.0));
            let (branch, trunk) =
                (self.tunnels[self.tunnels.len() - 1].extent, &mut self.tunnels[trunk]);
            trunk.extent = [0, 1].map(|axis| hull(trunk.extent[axis], branch[axis]));
            trunk.branches += 1;
        }
    }

    fn canyon(&mut self, canyon: &Canyon, at: [f64; 3], random: &mut Legacy) {
        let mut head = Head {
            at,
            yaw: random.float() * TAU,
            pitch: canyon.pitch.draw(random),
            drift: [0.0; 2],
        };
        let (tallness, thickness) =
            (f64::from(self.carver.1.y_scale.draw(random)), canyon.thickness.draw(random));
        let steps = (LENGTH as f32 * canyon.length.draw(random)) as i32;
        let (random, mut ledges, mut width) =
            (&mut Legacy::new(random.long()), Vec::with_capacity(self.span.blocks as usize), 1.0);
        for layer in 0..self.span.blocks {
            if layer == 0 || random.below(canyon.smoothness) == 0 {
                width = 1.0 + random.float() * random.float();
            }
            ledges.push(width * width);
        }
        let mut blobs = Vec::new();
        for step in 0..steps {
            let (radius, middling) = (
                radius(step, steps, thickness),
                1.0 - (0.5 - step as f32 / steps as f32).abs() * 2.0,
            );
            let across = radius * f64::from(canyon.across.draw(random));
            let up = f64::from(canyon.up[0] + canyon.up[1] * middling)
                * (radius * tallness)
                * f64::from(random.float() * 0.25 + 0.75);
            head.advance(random, [0.7, 0.8, 0.5], 0.05);
            if random.below(4) != 0 {
                blobs.push(Blob {
                    at: head.at,
                    radii: [across, up],
                    steps_left: (steps - step).into(),
                });
            }
        }
        self.add(Walls::Ledged(ledges), blobs, thickness);
    }
}
