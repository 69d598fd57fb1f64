//! Placing a template. It draws the palette, processes all blocks, and writes them, with a seed drawn
//! for each container. Then water seeps in, shapes follow their neighbours, and the entities are added.

use std::borrow::Cow;

use chunkboard_pack::random::Bits;

use super::contents::{Contents, Entry};
use super::data::{holds_loot, with_loot_seed};
use super::entities;
use super::liquids::Liquids;
use super::pose::Pose;
use super::processor::{Context, Pending, Processor};
use crate::blocks::{reshape_edges, reshaped_by_all};
use crate::{Bounds, Level, Pos, Random};

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// None of the template's blocks is written outside it. Shape updates reach one block further.
    pub clip: Bounds,
    /// What position tests measure from.
    pub reference: Pos,
    pub processors: &'a [&'a dyn Processor],
    /// Otherwise stairs, fences and the like take up the water that is there.
    pub ignores_waterlogging: bool,
    /// Then no shape is updated, and no block is marked.
    pub knows_shapes: bool,
    /// Whether the palette and the processors draw from the caller's generator, as in features.
    /// Otherwise they go by position, so that every chunk finds the same.
    pub shares_random: bool,
}

impl Settings<'_> {
    /// With no processors, and all else false.
    pub fn new(clip: Bounds, reference: Pos) -> Self {
        Self {
            clip,
            reference,
            processors: &[],
            ignores_waterlogging: false,
            knows_shapes: false,
            shares_random: false,
        }
    }
}

pub(super) fn place(
    contents: &Contents,
    level: &mut Level<'_>,
    random: &mut Random,
    pose: Pose,
    settings: &Settings<'_>,
) -> bool {
    let shared = settings.shares_random.then_some(&mut *random);
    let mut context =
        Context { level, position: pose.position, reference: settings.reference, shared };
    let Some(palette) = contents.palette(&mut context.random(pose.position)) else { return false };
    if !contents.has_volume || (palette.is_empty() && contents.residents.is_empty()) {
        return false;
    }
    let mut blocks = process(contents, palette, &mut context, pose, settings);
    blocks.retain(|block| {
        settings.clip.has(block.at) && level.reaches(block.at) && level.has_y(block.at.y)
    });
    write(&blocks, level, random, pose, settings);
    if !settings.knows_shapes {
        reshape(&blocks, level);
    }
    for resident in &contents.residents {
        if settings.clip.has(pose.locate(resident.block)) {
            entities::place(resident, level, pose);
        }
    }
    true
}

fn process<'a>(
    contents: &'a Contents,
    palette: &[Entry],
    context: &mut Context<'_, '_>,
    pose: Pose,
    settings: &Settings<'_>,
) -> Vec<Pending<'a>> {
    let needs_all = settings.processors.iter().any(|processor| processor.needs_all());
    let clip = pose.bounds_within(settings.clip);
    let mut blocks = Vec::with_capacity(palette.len().min(4096));
    for &entry in palette.iter().filter(|entry| needs_all || clip.has(entry.at())) {
        let mut block = Pending {
            at: pose.locate(entry.at()),
            state: entry.state,
            data: contents.data(entry).map(Cow::Borrowed),
            original: entry.state,
            layer: entry.at().y,
        };
        if settings.processors.iter().all(|processor| processor.process(context, &mut block)) {
            blocks.push(block);
        }
    }
    for processor in settings.processors {
        processor.finish(context, &mut blocks);
    }
    blocks
}

fn write(
    blocks: &[Pending<'_>],
    level: &mut Level<'_>,
    random: &mut Random,
    pose: Pose,
    settings: &Settings<'_>,
) {
    let mut liquids = Liquids::default();
    for block in blocks {
        let state = pose.state(block.state);
        let is_wetted = !settings.ignores_waterlogging && liquids.note(level, block.at, state);
        match settings.knows_shapes {
            true => level.set_unmarked(block.at, state),
            false => level.set(block.at, state),
        };
        match &block.data {
            Some(data) if holds_loot(state) => {
                level.set_block_entity(block.at, with_loot_seed(data, random.long()))
            }
            Some(data) => level.set_block_entity(block.at, data.to_vec()),
            None => {}
        }
        if is_wetted {
            Liquids::waterlog(level, block.at, state);
        }
    }
    liquids.seep(level);
}

/// First at the outer faces of what was written, and then each block against all its neighbours.
fn reshape(blocks: &[Pending<'_>], level: &mut Level<'_>) {
    let each = blocks.iter().map(|block| Bounds::of_block(block.at.into()));
    let Some(bounds) = each.reduce(Bounds::union) else { return };
    let [width, height, depth] = bounds.size();
    let index = |at: Pos| {
        let Pos { x, y, z } = at - bounds.min.into();
        ((y * depth + z) * width + x) as usize
    };
    let mut is_written = vec![false; (width * height * depth) as usize];
    for block in blocks {
        is_written[index(block.at)] = true;
    }
    reshape_edges(
        level,
        bounds.min.into(),
        bounds.max.into(),
        |at| bounds.has(at) && is_written[index(at)],
        true,
    );

    for block in blocks {
        let state = level.get(block.at);
        let reshaped = reshaped_by_all(level, block.at, state);
        if reshaped != state {
            level.set_unmarked(block.at, reshaped);
        }
    }
}
