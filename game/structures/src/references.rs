//! How a chunk names the starts that reach it, and in which order.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use chunkboard_stepper::ChunkPos;

use crate::Start;

/// A start that reaches a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Reference {
    structure: u32,
    chunk: [i32; 2],
}

impl Reference {
    pub(crate) fn to(start: &Start) -> Self {
        Self { structure: start.structure.number as u32, chunk: start.chunk }
    }

    /// Its structure's place in [`Structures::names`](crate::Structures::names).
    pub fn structure(self) -> usize {
        self.structure as usize
    }

    /// The chunk that has the start.
    pub fn chunk(self) -> ChunkPos {
        ChunkPos::new(self.chunk[0], self.chunk[1])
    }
}

/// By structure. The game finds those of one by x and then z, and keeps them in a hash set.
pub(crate) fn in_the_games_order(mut starts: Vec<Arc<Start>>) -> Vec<Arc<Start>> {
    starts.sort_unstable_by_key(|start| (start.structure.number, start.chunk));
    for same in starts.chunk_by_mut(|a, b| a.structure.number == b.structure.number) {
        if same.len() > 1 {
            let order = hash_order(same.iter().map(|start| start.chunk));
            same.sort_by_cached_key(|start| order.iter().position(|it| *it == start.chunk));
        }
    }
    starts
}

/// That of fastutil's `LongOpenHashSet`: the key 0, and then the slots from the last to the first.
fn hash_order(chunks: impl Iterator<Item = [i32; 2]>) -> Vec<[i32; 2]> {
    let (mut slots, mut origin) = (vec![None; 32], None);
    for (before, chunk) in chunks.enumerate() {
        match chunk {
            [0, 0] => origin = Some(chunk),
            _ => insert(&mut slots, chunk),
        }
        if before >= slots.len() / 4 * 3 {
            let larger = vec![None; 2 * slots.len()];
            let old = std::mem::replace(&mut slots, larger);
            old.into_iter().rev().flatten().for_each(|it| insert(&mut slots, it));
        }
    }
    origin.into_iter().chain(slots.into_iter().rev().flatten()).collect()
}

fn insert(slots: &mut [Option<[i32; 2]>], chunk @ [x, z]: [i32; 2]) {
    let key = u64::from(x as u32) | u64::from(z as u32) << 32;
    let mut hash = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    hash ^= hash >> 32;
    let mut slot = (hash ^ hash >> 16) as usize % slots.len();
    while slots[slot].is_some() {
        slot = (slot + 1) % slots.len();
    }
    slots[slot] = Some(chunk);
}
