//! What every type of processor can do, and what it works on.

use std::borrow::Cow;

use chunkboard_pack::random::{self, Bits, Fork, Lcg};
use chunkboard_voxel::Block;

use crate::{Level, Pos, Random};

/// A block on its way from a template into the world. Its state is not turned yet.
#[derive(Clone, Debug, PartialEq)]
pub struct Pending<'a> {
    /// In the world.
    pub at: Pos,
    pub state: Block,
    /// Its block entity's.
    pub data: Option<Cow<'a, [u8]>>,
    /// Its state in the template.
    pub original: Block,
    /// Its y in the template.
    pub layer: i32,
}

/// What is the same for all blocks of one placing.
pub struct Context<'a, 'l> {
    /// Nothing of the template is written yet.
    pub level: &'a Level<'l>,
    /// The template's.
    pub position: Pos,
    /// What position tests measure from.
    pub reference: Pos,
    /// If there is none, each block has a generator of its own.
    pub(super) shared: Option<&'a mut Random>,
}

/// Changes or drops the blocks of a template.
pub trait Processor: Send + Sync {
    /// Whether the block is kept.
    fn process(&self, context: &mut Context<'_, '_>, block: &mut Pending<'_>) -> bool;

    /// Whether [`finish`](Self::finish) must see the blocks outside the clip too.
    fn needs_all(&self) -> bool {
        false
    }

    /// Gets those that all processors have kept.
    fn finish(&self, _context: &mut Context<'_, '_>, _blocks: &mut [Pending<'_>]) {}
}

enum Source<'a> {
    Shared(&'a mut Random),
    Own(Lcg),
}

impl Bits for Source<'_> {
    #[inline]
    fn next_u32(&mut self) -> u32 {
        match self {
            Self::Shared(random) => random.next_u32(),
            Self::Own(random) => random.next_u32(),
        }
    }
}

impl Context<'_, '_> {
    /// The placing's generator if it has one, or else a fresh one of this block.
    #[inline]
    pub(super) fn random(&mut self, at: Pos) -> impl Bits {
        match &mut self.shared {
            Some(random) => Source::Shared(random),
            None => Source::Own(random_of_block(at)),
        }
    }

    /// A fresh generator of the template's position, which differs from world to world.
    pub(super) fn random_of_template(&self) -> Lcg {
        forked(Lcg::new(self.level.seed()).long(), self.position)
    }
}

/// It is the same in every world.
#[inline]
pub(super) fn random_of_block(at: Pos) -> Lcg {
    forked(0, at)
}

#[inline]
fn forked(seed: i64, at: Pos) -> Lcg {
    match Fork::Legacy(seed).at(at.into()) {
        random::Random::Legacy(bits) => bits,
        random::Random::Xoroshiro(_) => unreachable!("a fork keeps its kind"),
    }
}
