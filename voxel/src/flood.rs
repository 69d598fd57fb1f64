//! Light, flooded a row of 48 blocks at a time.
//!
//! Light loses one level for each step into a block that is not opaque, so it travels at most 14
//! blocks, and a chunk's light depends only on the 3×3 chunks around it. Each round grows the lit
//! set by one step with shifts and ors, for the next lower level, in the layers beside those that
//! changed in the round before.

use crate::odd_blocks::{Around, Corrections, Layer, OddBlocks, ShapedSections};
use crate::{
    Column, Direction, Light, LightBuf, LightKind, LightSection, Mask, RimmedLight, SectionView,
};

/// The rows of the middle chunk.
const MIDDLE: usize = 17;

/// Computes light. Reusing one allocates nothing.
#[derive(Default)]
pub struct Lighter {
    // Each has a layer below the world and one above it.
    lit: Vec<Layer>,
    open: Vec<Layer>,
    /// Whether `open` has been read from the chunks yet.
    known: Vec<bool>,
    changed: Vec<bool>,
    /// The middle chunk's levels, as four planes of bits, where `touched` says so.
    planes: Vec<[[u64; 18]; 4]>,
    touched: Vec<bool>,
    /// By level, the layer, row and bit of each block that gives off that much.
    sources: [Vec<(u16, u8, u8)>; 15],
    /// Empty unless shapes count.
    odd: OddBlocks,
    /// The columns whose sources of light, and whose sky, are left out.
    unlit: Option<Box<Layer>>,
    out: LightBuf,
    rimmed: RimmedLight,
}

/// The standard library's is not always inlined, and would then lack its caller's vectors.
#[inline(always)]
fn from_fn<const N: usize>(item: impl Fn(usize) -> u64) -> [u64; N] {
    let mut all = [0; N];
    for (at, place) in all.iter_mut().enumerate() {
        *place = item(at);
    }
    all
}

/// One section's bits in each of the nine chunks. A missing chunk counts as solid rock.
#[inline(always)]
fn masks<'a>(around: &Around<'a>, section: usize, mask: Mask) -> [&'a [[u16; 16]; 16]; 9] {
    let rock = if matches!(mask, Mask::Opaque | Mask::Shade) {
        &[[u16::MAX; 16]; 16]
    } else {
        &[[0; 16]; 16]
    };
    let mut masks = [rock; 9];
    for (bits, column) in masks.iter_mut().zip(around) {
        *bits = column.map_or(rock, |column| column.mask(section, mask));
    }
    masks
}

#[inline(always)]
fn gather(masks: &[&[[u16; 16]; 16]; 9], y: usize) -> Layer {
    let mut layer = [0; 50];
    for (rows, [west, middle, east]) in layer[1..49].chunks_exact_mut(16).zip(masks.as_chunks().0) {
        for (z, row) in rows.iter_mut().enumerate() {
            *row =
                u64::from(west[y][z]) | u64::from(middle[y][z]) << 16 | u64::from(east[y][z]) << 32;
        }
    }
    layer
}

/// A layer's bits, with those of its odd blocks taken from their corrections.
#[inline(always)]
fn corrected(
    bits: Layer,
    corrections: Option<&Corrections>,
    truth: impl Fn(&Corrections) -> &Layer,
) -> Layer {
    match corrections {
        None => bits,
        Some(it) => from_fn(|z| bits[z] & !it.odd[z] | truth(it)[z]),
    }
}

#[inline(always)]
fn any(rows: &[u64]) -> bool {
    rows.iter().fold(0, |all, row| all | row) != 0
}

#[inline(always)]
fn is_clear(mask: &[[u16; 16]; 16]) -> bool {
    mask.as_flattened().iter().fold(0, |all, row| all | row) == 0
}

/// Moves the middle chunk's 16 bits of a row four apart.
#[inline(always)]
fn spread(row: u64) -> u64 {
    let steps = [
        (24, 0xff_0000_00ff),
        (12, 0xf_000f_000f_000f),
        (6, 0x303_0303_0303_0303),
        (3, 0x1111_1111_1111_1111),
    ];
    steps.iter().fold(row >> 16 & 0xffff, |bits, (shift, keep)| (bits | bits << shift) & keep)
}

const fn rim(side: usize) -> usize {
    (side - 16) / 2
}

const ALL: u64 = (1 << 48) - 1;

impl Lighter {
    /// The light of `around[4]`, given the 3×3 chunks with `z` slowest. Without `sky`, sky light is
    /// 0 everywhere.
    ///
    /// It is always inlined, so that it takes on the vector instructions of its caller.
    ///
    /// # Panics
    /// If the middle chunk is missing, or the chunks differ in height.
    #[inline(always)]
    pub fn light(&mut self, around: &[Option<&Column>; 9], sky: bool) -> &Light {
        self.odd.clear();
        self.flood::<16>(around, sky);
        self.out.as_light()
    }

    /// The same by all of the game's rules: light does not pass the closed side of a slab, a stair or
    /// the like. `shaped` has the sections of each chunk in `around`.
    #[inline(always)]
    pub fn light_with_shapes(
        &mut self,
        around: &[Option<&Column>; 9],
        shaped: &[ShapedSections; 9],
        sky: bool,
    ) -> &Light {
        self.odd.find(around, shaped);
        self.flood::<16>(around, sky);
        self.out.as_light()
    }

    /// The same, but only what comes from the sky and the blocks of those of the nine that are
    /// `shining`. The game keeps that in a chunk that it has yet to light.
    pub fn light_from(
        &mut self,
        around: &[Option<&Column>; 9],
        shaped: &[ShapedSections; 9],
        sky: bool,
        shining: [bool; 9],
    ) -> &Light {
        let masks =
            shining.map(|shines| if shines { &[[0; 16]; 16] } else { &[[u16::MAX; 16]; 16] });
        self.unlit = Some(gather(&masks, 0).into());
        self.light_with_shapes(around, shaped, sky);
        self.unlit = None;
        self.out.as_light()
    }

    #[inline(always)]
    fn shining(&self, sources: Layer) -> Layer {
        self.unlit.as_ref().map_or(sources, |unlit| from_fn(|z| sources[z] & !unlit[z]))
    }

    /// Like [`light`](Self::light), but with the blocks just around the chunk, as its mesh needs.
    #[inline(always)]
    pub fn light_with_rim(&mut self, around: &[Option<&Column>; 9], sky: bool) -> &RimmedLight {
        self.odd.clear();
        self.flood::<18>(around, sky);
        &self.rimmed
    }

    /// Lights the `SIDE`×`SIDE` columns in the middle.
    #[inline(always)]
    fn flood<const SIDE: usize>(&mut self, around: &Around<'_>, sky: bool) {
        let height = around[4].expect("the middle chunk is needed").height();
        assert!(around.iter().flatten().all(|column| column.height() == height));
        let layers = 16 * height.sections() + 2;
        self.lit.resize(layers, [0; 50]);
        self.open.resize(layers, [0; 50]);
        self.planes.resize(layers, [[0; 18]; 4]);
        self.known.clear();
        self.known.resize(layers, false);
        self.out.reset(height);

        // From this section up, there is nothing but air.
        let is_air = |section| {
            around
                .iter()
                .flatten()
                .all(|it| it.section(section) == SectionView::Uniform(Default::default()))
        };
        let filled =
            (0..height.sections()).rfind(|&section| !is_air(section)).map_or(0, |it| it + 1);
        if SIDE == 18 {
            self.rimmed.reset(height, filled, sky);
        }
        for kind in LightKind::ALL.into_iter().skip(usize::from(!sky)) {
            let sections = height.sections().min(filled + usize::from(kind == LightKind::Block));
            let layers = 16 * sections + 2;
            self.lit[..layers].fill([0; 50]);
            for marks in [&mut self.changed, &mut self.touched] {
                marks.clear();
                marks.resize(layers, false);
            }
            match kind {
                LightKind::Sky => self.seed_sky::<SIDE>(around, sections),
                LightKind::Block => self.seed_blocks::<SIDE>(around, filled),
            }
            for level in (1..15).rev() {
                self.grow::<SIDE>(around, level);
            }
            if SIDE == 18 {
                for layer in (1..=16 * sections).filter(|&layer| self.touched[layer]) {
                    self.rimmed.add(kind, layer, &self.planes[layer], MIDDLE - 2);
                }
                continue;
            }
            self.write(kind, sections);
            let has_sun = kind == LightKind::Sky && self.shining([ALL; 50])[MIDDLE] >> 16 & 1 == 1;
            for section in (sections..height.sections()).filter(|_| has_sun) {
                self.out.set(kind, section, LightSection::Uniform(15));
            }
        }
    }

    /// Full sky light falls until something shades it.
    #[inline(always)]
    fn seed_sky<const SIDE: usize>(&mut self, around: &Around<'_>, sections: usize) {
        let mut sun = self.shining([ALL; 50]);
        (sun[0], sun[49]) = (0, 0);
        self.lit[16 * sections + 1] = sun;
        self.changed[16 * sections + 1] = true;
        for section in (0..sections).rev() {
            let shade = masks(around, section, Mask::Shade);
            for y in (0..16).rev() {
                let corrections = self.odd.in_layer(16 * section + y + 1);
                let mut shade = corrected(gather(&shade, y), corrections, |it| &it.shade);
                if let Some(it) = corrections {
                    shade = from_fn(|z| shade[z] | it.closed[Direction::Up as usize][z]);
                }
                sun = from_fn(|z| sun[z] & !shade[z]);
                if !any(&sun) {
                    return;
                }
                self.add::<SIDE>(16 * section + y + 1, &sun, 15);
            }
        }
    }

    #[inline(always)]
    fn seed_blocks<const SIDE: usize>(&mut self, around: &Around<'_>, sections: usize) {
        for &[level, layer, z, x] in &self.odd.dim {
            self.sources[level].push((layer as u16, z as u8, x as u8));
        }
        for section in 0..sections {
            let bright = masks(around, section, Mask::Bright);
            if !self.odd.is_empty() || !bright.into_iter().all(is_clear) {
                for y in 0..16 {
                    let corrections = self.odd.in_layer(16 * section + y + 1);
                    let sources = corrected(gather(&bright, y), corrections, |it| &it.bright);
                    let sources = self.shining(sources);
                    if any(&sources) {
                        self.add::<SIDE>(16 * section + y + 1, &sources, 15);
                    }
                }
            }
            for (index, dim) in masks(around, section, Mask::Dim).into_iter().enumerate() {
                let Some(column) = around[index].filter(|_| !is_clear(dim)) else { continue };
                for (y, rows) in dim.iter().enumerate().filter(|it| *it.1 != [0; 16]) {
                    for (z, mut bits) in rows.iter().copied().enumerate() {
                        while bits != 0 {
                            let (x, layer) = (bits.trailing_zeros() as usize, 16 * section + y);
                            bits &= bits - 1;
                            let at = [x as i32, column.height().min_y() + layer as i32, z as i32];
                            let level = usize::from(column.block(at).emission());
                            let (x, z) = (16 * (index % 3) + x, 16 * (index / 3) + z);
                            let away = |axis: usize| {
                                (16 - rim(SIDE)).saturating_sub(axis)
                                    + axis.saturating_sub(31 + rim(SIDE))
                            };
                            let corrections = self.odd.in_layer(layer + 1);
                            let is_odd = corrections.is_some_and(|it| it.odd[z + 1] >> x & 1 == 1);
                            if away(x) + away(z) < level && !is_odd {
                                self.sources[level].push((layer as u16 + 1, z as u8 + 1, x as u8));
                            }
                        }
                    }
                }
            }
        }
        if let Some(unlit) = &self.unlit {
            for sources in &mut self.sources {
                sources.retain(|&(_, z, x)| unlit[usize::from(z)] >> x & 1 == 0);
            }
        }
    }

    /// Lights blocks that were dark.
    #[inline(always)]
    fn add<const SIDE: usize>(&mut self, layer: usize, new: &Layer, level: usize) {
        self.changed[layer] = true;
        let lit = &mut self.lit[layer];
        *lit = from_fn(|z| lit[z] | new[z]);
        let middle = ((1 << SIDE) - 1) << (16 - rim(SIDE));
        let new: [u64; SIDE] = from_fn(|z| new[MIDDLE - rim(SIDE) + z] & middle);
        if any(&new) {
            let planes = &mut self.planes[layer];
            if !std::mem::replace(&mut self.touched[layer], true) {
                *planes = [[0; 18]; 4];
            }
            for (_, plane) in planes.iter_mut().enumerate().filter(|it| level >> it.0 & 1 == 1) {
                plane.iter_mut().zip(new).for_each(|(row, new)| *row |= new);
            }
        }
    }

    /// One round: lights at `level` what is beside the lit, and the blocks that give off as much.
    #[inline(always)]
    fn grow<const SIDE: usize>(&mut self, around: &Around<'_>, level: usize) {
        // What lies further from the middle chunk than its level cannot reach it.
        let far = level + rim(SIDE);
        let reach = ((1 << (14 + 2 * far)) - 1) << (17 - far);
        let window: Layer =
            from_fn(|z| if (MIDDLE + 1 - far..MIDDLE + 15 + far).contains(&z) { reach } else { 0 });
        // A layer's new bits wait until the layer above has been grown from its old ones.
        let (mut waiting, mut held) = ([[0; 50]; 2], false);
        let last = self.changed.len() - 1;
        for layer in 1..last + 1 {
            let mut grew = false;
            if layer < last && self.changed[layer - 1..layer + 2] != [false; 3] {
                if !self.known[layer] {
                    let first = (layer - 1) & !15;
                    let opaque = masks(around, first / 16, Mask::Opaque);
                    for y in 0..16 {
                        let corrections = self.odd.in_layer(first + y + 1);
                        let opaque = corrected(gather(&opaque, y), corrections, |it| &it.opaque);
                        self.open[first + y + 1] = from_fn(|z| !opaque[z]);
                        self.known[first + y + 1] = true;
                    }
                }
                let [below, lit, above]: &[Layer; 3] =
                    self.lit[layer - 1..layer + 2].try_into().expect("three");
                let (open, new, mut all) = (&self.open[layer], &mut waiting[layer & 1], 0);
                for z in 1..49 {
                    let beside =
                        lit[z] << 1 | lit[z] >> 1 | lit[z - 1] | lit[z + 1] | below[z] | above[z];
                    new[z] = beside & open[z] & window[z] & !lit[z];
                    all |= new[z];
                }
                if let Some(Corrections { closed: [down, up, north, south, west, east], .. }) =
                    self.odd.in_layer(layer)
                {
                    all = 0;
                    for z in 1..49 {
                        new[z] &= below[z] & !down[z]
                            | above[z] & !up[z]
                            | lit[z - 1] & !north[z]
                            | lit[z + 1] & !south[z]
                            | lit[z] << 1 & !west[z]
                            | lit[z] >> 1 & !east[z];
                        all |= new[z];
                    }
                }
                grew = all != 0;
            }
            self.changed[layer - 1] = false;
            if std::mem::replace(&mut held, grew) {
                self.add::<SIDE>(layer - 1, &waiting[!layer & 1], level);
            }
        }
        self.changed[last] = false;
        while let Some((layer, z, x)) = self.sources[level].pop() {
            let (layer, z, mut new) = (usize::from(layer), usize::from(z), [0; 50]);
            new[z] = 1 << x & !self.lit[layer][z];
            self.add::<SIDE>(layer, &new, level);
        }
    }

    #[inline(always)]
    fn write(&mut self, kind: LightKind, sections: usize) {
        for section in 0..sections {
            let layers = 16 * section + 1..16 * section + 17;
            if !self.touched[layers.clone()].contains(&true) {
                continue;
            }
            let mut levels = [[0u64; 16]; 16];
            for (rows, layer) in levels.iter_mut().zip(layers).filter(|it| self.touched[it.1]) {
                for (bit, plane) in self.planes[layer].iter().enumerate() {
                    *rows = from_fn(|z| rows[z] | spread(plane[z]) << bit);
                }
            }
            self.out.set(kind, section, LightSection::Mixed(bytemuck::cast_ref(&levels)));
        }
    }
}
