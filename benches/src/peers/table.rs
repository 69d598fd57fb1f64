//! A keyed graph for one owner: a thread, or whoever holds a lock.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::graph::{Key, LAST};

struct Node {
    key: Key,
    output: Option<u64>,
    pending: u32,
    inputs: SmallVec<[u32; 10]>,
    dependents: SmallVec<[u32; 10]>,
}

pub struct Table {
    index: FxHashMap<Key, u32>,
    nodes: Vec<Node>,
}

impl Table {
    pub fn with_capacity(tasks: usize) -> Self {
        let index = FxHashMap::with_capacity_and_hasher(tasks, Default::default());
        Self { index, nodes: Vec::with_capacity(tasks) }
    }

    /// Adds whatever `key` needs, and passes on the tasks that can start.
    pub fn request(&mut self, key: Key, ready: &mut impl FnMut(u32)) -> u32 {
        if let Some(&node) = self.index.get(&key) {
            return node;
        }
        let mut inputs = SmallVec::new();
        key.inputs(|input| inputs.push(self.request(input, ready)));
        let (node, mut pending) = (self.nodes.len() as u32, 0);
        for &input in &inputs {
            let input = &mut self.nodes[input as usize];
            if input.output.is_none() {
                input.dependents.push(node);
                pending += 1;
            }
        }
        self.nodes.push(Node { key, output: None, pending, inputs, dependents: SmallVec::new() });
        self.index.insert(key, node);
        if pending == 0 {
            ready(node);
        }
        node
    }

    /// A ready task's key, and the sum of its inputs.
    pub fn start(&self, node: u32) -> (Key, u64) {
        let node = &self.nodes[node as usize];
        let inputs =
            node.inputs.iter().map(|&input| self.nodes[input as usize].output.unwrap_or(0));
        (node.key, inputs.fold(0, u64::wrapping_add))
    }

    /// Records an output, passes on the tasks that it releases, and says if it was requested.
    pub fn finish(&mut self, node: u32, output: u64, mut ready: impl FnMut(u32)) -> bool {
        self.nodes[node as usize].output = Some(output);
        for index in 0..self.nodes[node as usize].dependents.len() {
            let dependent = self.nodes[node as usize].dependents[index];
            self.nodes[dependent as usize].pending -= 1;
            if self.nodes[dependent as usize].pending == 0 {
                ready(dependent);
            }
        }
        self.nodes[node as usize].key.stage == LAST
    }
}
