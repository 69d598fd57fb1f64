//! The stage `carvers`: the tunnels that start within eight chunks, cut out of this one.

use chunkboard_voxel::{Block, ColumnBuf};

use super::aquifer::{Aquifers, Verdict};
use super::biomes;
use super::fill;
use super::rule_point::{self, Spot, is_steep};
use super::site::{Site, block};
use super::tunnels::{Blob, Digger, Tunnel, Walls};
use crate::compile::machine::Machine;
use crate::math::Unary;
use crate::model::biomes::BiomeId;
use crate::model::carver::Shape;
use crate::tuning::{Optimisation, vectorised};

/// In chunks.
const REACH: i32 = 8;
/// A worker remembers the tunnels of so many chunks along x and z, in about 10 MiB. Areas come in rows.
const KEPT: [i32; 2] = [128, 32];
/// It forgets those that would take it past so many bytes, as a pack with many carvers does.
const MAX_KEPT: usize = 32 << 20;
/// The layers at the top of the terrain that are never carved.
const ROOF: i32 = 7;

/// A generator's number, a seed and a chunk.
type Key = (u64, i64, [i32; 2]);

/// The tunnels that start in a chunk.
#[derive(Default)]
struct Start {
    /// `None` unless they are all here.
    key: Option<Key>,
    tunnels: Vec<Tunnel>,
    bytes: usize,
}

#[derive(Default)]
pub(crate) struct Memory {
    starts: Vec<Start>,
    /// Of all those.
    bytes: usize,
    /// For each 16 layers and each column, a bit for each block that has been tried.
    tried: Vec<[u16; 256]>,
    machine: Machine,
}

/// What the surface rules need, for the dirt that a carver lays bare.
pub(crate) struct Topsoil<'a> {
    pub corners: [i32; 4],
    pub biome: &'a dyn Fn([i32; 3]) -> BiomeId,
}

/// A block is within a blob if its rise and its x² and z², in radii and times its width, add up to under 1.
#[derive(Clone, Copy)]
struct Rises {
    rises: [f64; 16],
    widths: [f64; 16],
}

struct Carving<'a> {
    site: &'a Site<'a>,
    aquifers: &'a Aquifers<'a>,
    topsoil: &'a Topsoil<'a>,
    tried: &'a mut [[u16; 256]],
    /// For the layers of a blob, 16 at a time.
    rises: Vec<Rises>,
    machine: &'a mut Machine,
    chunk: &'a mut ColumnBuf,
    mycelium: Block,
    cave_air: Block,
    /// The last block that the aquifers were asked about, unless that became a wall.
    last_open: Option<[i32; 3]>,
}

/// `generator` tells apart the generators that share a worker.
pub fn carve(
    site: &Site<'_>,
    memory: &mut Memory,
    generator: u64,
    aquifers: &Aquifers<'_>,
    topsoil: &Topsoil<'_>,
    chunk: &mut ColumnBuf,
) {
    let (model, Memory { starts, bytes, tried, machine }) = (site.model, memory);
    if model.carvers.is_empty() {
        return;
    }
    starts.resize_with((KEPT[0] * KEPT[1]) as usize, Default::default);
    tried.clear();
    tried.resize(model.span.blocks as usize / 16, [0; 256]);
    let [mycelium, cave_air] = ["mycelium", "cave_air"].map(block);
    let mut carving = Carving {
        site,
        aquifers,
        topsoil,
        tried,
        rises: Vec::new(),
        machine,
        chunk,
        mycelium,
        cave_air,
        last_open: None,
    };
    let is_uniform = model.biomes.iter().all(|it| it.carvers == model.biomes[0].carvers);
    for x in site.origin[0] / 16 - REACH..=site.origin[0] / 16 + REACH {
        for z in site.origin[1] / 16 - REACH..=site.origin[1] / 16 + REACH {
            let start =
                &mut starts[(x.rem_euclid(KEPT[0]) * KEPT[1] + z.rem_euclid(KEPT[1])) as usize];
            let key = Some((generator, site.seeded.seed, [x, z]));
            if start.key == key && site.tuning.has(Optimisation::KeptTunnels) {
                carving.follow(&start.tunnels);
                continue;
            }
            *bytes -= start.bytes;
            *start = Start { key, ..Start::default() };
            let biome = if is_uniform {
                0
            } else {
                biomes::biome_at(site, carving.machine, [16 * x, 0, 16 * z])
            };
            for (nth, &id) in (0..).zip(&model.biomes[usize::from(biome)].carvers) {
                let (before, carver) = (start.tunnels.len(), (id, &model.carvers[id]));
                let mut digger =
                    Digger { tunnels: &mut start.tunnels, span: model.anchors, carver };
                digger.dig(site.seeded.seed.wrapping_add(nth), [x, z]);
                carving.follow(&start.tunnels[before..]);
                start.bytes += start.tunnels[before..].iter().map(Tunnel::bytes).sum::<usize>();
                if start.key.is_none() || *bytes + start.bytes > MAX_KEPT {
                    *start = Start::default();
                }
            }
            *bytes += start.bytes;
        }
    }
}

impl Carving<'_> {
    fn follow(&mut self, tunnels: &[Tunnel]) {
        let (middle, mut rest) = (self.site.origin.map(|it| f64::from(it + 8)), tunnels);
        while let [tunnel, others @ ..] = rest {
            let is_near = (0..2).all(|axis| {
                tunnel.extent[axis][0] < middle[axis] + 8.0
                    && tunnel.extent[axis][1] > middle[axis] - 8.0
            });
            let goes_on = is_near
                && tunnel.blobs.iter().all(|blob| {
                    let (x, z) = (blob.at[0] - middle[0], blob.at[2] - middle[1]);
                    let reaches = x * x + z * z - blob.steps_left * blob.steps_left
                        <= tunnel.slack * tunnel.slack;
                    if reaches && x.abs().max(z.abs()) <= 10.0 + blob.radii[0] {
                        vectorised!(self.site.tuning.arch(), self.hollow(tunnel, blob));
                    }
                    reaches
                });
            rest = &others[if goes_on { 0 } else { tunnel.branches }..];
        }
    }

    #[inline(always)]
    fn hollow(&mut self, tunnel: &Tunnel, &Blob { at, radii: [across, up], .. }: &Blob) {
        let (model, origin) = (self.site.model, self.site.origin);
        let span = model.span;
        // A pack's radii may be anything.
        let floor = |it: f64| (it.floor() as i32).clamp(-1 << 28, 1 << 28);
        let within = |middle: f64, from: i32| {
            (floor(middle - across) - from - 1).max(0)..(floor(middle + across) - from + 1).min(16)
        };
        let roof = span.top().min(model.anchors.top() - ROOF);
        let ys = floor(at[1] - up).max(span.bottom + 2)..(floor(at[1] + up) + 1).min(roof) + 1;
        let (xs, zs) = (within(at[0], origin[0]), within(at[2], origin[1]));
        if xs.is_empty() || ys.is_empty() || zs.is_empty() {
            return;
        }
        let (lowest, is_round) =
            ((ys.start - span.bottom) as usize / 16, matches!(tunnel.walls, Walls::Round { .. }));
        self.rises.clear();
        self.rises.resize(
            (ys.end - 1 - span.bottom) as usize / 16 + 1 - lowest,
            Rises { rises: [1.0; 16], widths: [1.0; 16] },
        );
        for y in ys {
            let (layer, dy) = ((y - span.bottom) as usize, (f64::from(y) - 0.5 - at[1]) / up);
            let Rises { rises, widths } = &mut self.rises[layer / 16 - lowest];
            match &tunnel.walls {
                Walls::Round { floor } => {
                    rises[layer % 16] = if dy <= *floor { 1.0 } else { dy * dy }
                }
                Walls::Ledged(ledges) => {
                    (rises[layer % 16], widths[layer % 16]) =
                        (dy * dy / 6.0, ledges[layer - 1].into())
                }
            }
        }
        let square =
            |block: i32, middle: f64| Unary::Square.of((f64::from(block) + 0.5 - middle) / across);
        for x in xs {
            let xx = square(origin[0] + x, at[0]);
            for z in zs.clone() {
                let (zz, mut was_grassy) = (square(origin[1] + z, at[2]), false);
                for nth in
                    (0..if xx + zz >= 1.0 || (xx + zz).is_nan() { 0 } else { self.rises.len() })
                        .rev()
                {
                    // The game adds a round one's three squares in their order.
                    let (first, last) = if is_round { (xx, zz) } else { (xx + zz, 0.0) };
                    let (Rises { rises, widths }, mut outside) = (&self.rises[nth], 0u64);
                    for layer in 0..16 {
                        outside |=
                            u64::from(first * widths[layer] + rises[layer] + last >= 1.0) << layer;
                    }
                    let tried = &mut self.tried[lowest + nth][(16 * z + x) as usize];
                    let mut new = !(outside as u16 | *tried);
                    *tried |= new;
                    while let Some(layer) = new.checked_ilog2() {
                        new ^= 1 << layer;
                        let y = span.bottom + (16 * (lowest + nth)) as i32 + layer as i32;
                        self.cut(tunnel.carver, [x, y, z], &mut was_grassy);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn cut(&mut self, carver: usize, at @ [x, y, z]: [i32; 3], was_grassy: &mut bool) {
        let (site, old) = (self.site, self.chunk.block(at));
        let carver = &site.model.carvers[carver];
        // The state with snow comes just before each.
        *was_grassy |= [Block::GRASS_BLOCK, self.mycelium]
            .iter()
            .any(|it| it.id().wrapping_sub(old.id()) <= 1);
        if !carver.replaces.contains(old) {
            return;
        }
        if let Shape::Cave { is_nether: true, .. } = carver.shape {
            return self.chunk.set(
                at,
                if y < site.model.span.bottom + 32 { Block::LAVA } else { self.cave_air },
            );
        }
        let verdict = if y <= carver.lava_level {
            Verdict::Open(Block::LAVA)
        } else {
            let verdict = fill::decide(site, self.machine, self.aquifers, at, 0.0);
            self.last_open = Some(at).filter(|_| verdict != Verdict::Wall);
            verdict
        };
        if let Verdict::Open(new) = verdict {
            self.chunk.set(at, new);
            // For a carver's own lava the game does not ask, and goes by the answer before.
            if new.has_fluid() && self.last_open.is_some_and(|it| self.aquifers.is_restless(it)) {
                self.chunk.add_mark(at);
            }
            if *was_grassy && self.chunk.block([x, y - 1, z]) == Block::DIRT {
                self.regrow([x, y - 1, z], new.has_fluid());
            }
        }
    }

    #[inline(never)]
    fn regrow(&mut self, at: [i32; 3], is_flooded: bool) {
        let (site, bottom) = (self.site, self.site.model.height.min_y());
        let spot = Spot {
            at,
            corners: self.topsoil.corners,
            depth: rule_point::depth_at(site, at),
            stone: [1; 2],
            water: is_flooded.then_some(at[1] + 1),
            is_steep: is_steep(at, |x, z| self.chunk.top(x, z).unwrap_or(bottom - 1)),
            biome: self.topsoil.biome,
        };
        rule_point::paint(site, &spot, self.chunk);
    }
}
