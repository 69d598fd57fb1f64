//! Sets of positions, whose order decides what some features draw for which block.
//!
//! Java's order is that of its table: bucket by bucket, and along each bucket's chain. So a set here is
//! such a table, which grows when Java's does.

mod red_black;

use red_black::RedBlack;

use crate::Pos;

/// Ends a chain.
const END: u32 = u32::MAX;
const FIRST_BUCKETS: usize = 16;
/// A longer chain gets a tree, or doubles a table with fewer than [`BUCKETS_FOR_TREES`].
const LONGEST_CHAIN: usize = 8;
const BUCKETS_FOR_TREES: usize = 64;
/// When the table doubles, a shorter chain loses its tree.
const SHORTEST_TREE: usize = 7;

/// The order in which features go through a set of positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SetOrder {
    /// That of Java's `HashSet`, as in the game.
    #[default]
    Hashed,
    /// That in which they were added, as in the altered game that made the published hashes.
    Inserted,
}

#[derive(Clone, Copy, Debug)]
struct Member {
    at: Pos,
    /// In its bucket's chain.
    next: u32,
}

#[derive(Clone, Debug)]
pub struct PosSet {
    order: SetOrder,
    /// In the order of insertion, with those that were taken.
    members: Vec<Member>,
    taken: usize,
    /// By bucket, the first of its chain. There are none until something is inserted.
    heads: Vec<u32>,
    /// All buckets below it are empty.
    lowest: usize,
    /// By bucket. Nearly always there are none.
    trees: Vec<(usize, RedBlack)>,
}

impl PosSet {
    pub fn new(order: SetOrder) -> Self {
        let members = Vec::new();
        Self { order, members, taken: 0, heads: Vec::new(), lowest: 0, trees: Vec::new() }
    }

    /// Whether it is new.
    pub fn insert(&mut self, at: Pos) -> bool {
        if self.heads.is_empty() {
            self.members.reserve(BUCKETS_FOR_TREES);
            self.heads.reserve(BUCKETS_FOR_TREES);
            self.heads.resize(FIRST_BUCKETS, END);
        }
        let bucket = self.bucket(at);
        let mut last = END;
        let mut length = 1;
        for member in self.chain(bucket) {
            if self.at(member) == at {
                return false;
            }
            last = member;
            length += 1;
        }
        let new = self.members.len() as u32;
        self.members.push(Member { at, next: END });
        self.lowest = self.lowest.min(bucket);
        if let Some(tree) = self.tree(bucket) {
            let parent = tree.insert(spread_hash(at), new);
            let root = tree.root();
            self.link(bucket, parent, new);
            self.move_to_front(bucket, root);
        } else {
            self.link(bucket, last, new);
            if length > LONGEST_CHAIN && self.order == SetOrder::Hashed {
                match self.heads.len() < BUCKETS_FOR_TREES {
                    true => self.double(),
                    false => self.build_tree(bucket),
                }
            }
        }
        if 4 * self.len() > 3 * self.heads.len() {
            self.double();
        }
        true
    }

    pub fn contains(&self, at: Pos) -> bool {
        !self.is_empty() && self.chain(self.bucket(at)).any(|member| self.at(member) == at)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Its members, in its order.
    pub fn to_vec(&self) -> Vec<Pos> {
        let mut all = Vec::with_capacity(self.len());
        match self.order {
            SetOrder::Hashed => {
                let members = (self.lowest..self.heads.len()).flat_map(|bucket| self.chain(bucket));
                members.for_each(|member| all.push(self.at(member)));
            }
            SetOrder::Inserted => {
                all.extend(self.members[self.taken..].iter().map(|member| member.at));
            }
        }
        all
    }

    /// Removes the first in its order, as a fresh Java iterator does.
    pub fn take_first(&mut self) -> Option<Pos> {
        if self.is_empty() {
            return None;
        }
        let bucket = match self.order {
            SetOrder::Hashed => {
                self.lowest += self.heads[self.lowest..].iter().position(|head| *head != END)?;
                self.lowest
            }
            // Without trees, the oldest of all is the first of its chain.
            SetOrder::Inserted => self.bucket(self.members[self.taken].at),
        };
        let first = self.heads[bucket];
        self.heads[bucket] = self.members[first as usize].next;
        self.taken += 1;
        if let Some(tree) = self.tree(bucket) {
            tree.remove(first);
            if self.heads[bucket] == END {
                self.trees.retain(|(known, _)| *known != bucket);
            }
        }
        Some(self.at(first))
    }

    #[inline]
    fn len(&self) -> usize {
        self.members.len() - self.taken
    }

    #[inline]
    fn at(&self, member: u32) -> Pos {
        self.members[member as usize].at
    }

    #[inline]
    fn bucket(&self, at: Pos) -> usize {
        spread_hash(at) as usize & (self.heads.len() - 1)
    }

    #[inline]
    fn chain(&self, bucket: usize) -> impl Iterator<Item = u32> {
        let mut next = self.heads[bucket];
        std::iter::from_fn(move || {
            let member = self.members.get(next as usize)?;
            Some(std::mem::replace(&mut next, member.next))
        })
    }

    #[inline]
    fn tree(&mut self, bucket: usize) -> Option<&mut RedBlack> {
        self.trees.iter_mut().find(|(known, _)| *known == bucket).map(|(_, tree)| tree)
    }

    /// Puts a member into a chain after another, or after [`END`] for the front.
    #[inline]
    fn link(&mut self, bucket: usize, after: u32, member: u32) {
        let link = match after {
            END => &mut self.heads[bucket],
            _ => &mut self.members[after as usize].next,
        };
        self.members[member as usize].next = std::mem::replace(link, member);
    }

    fn move_to_front(&mut self, bucket: usize, member: u32) {
        let before = self.chain(bucket).find(|other| self.members[*other as usize].next == member);
        if let Some(before) = before {
            self.members[before as usize].next = self.members[member as usize].next;
            self.link(bucket, END, member);
        }
    }

    #[cold]
    fn build_tree(&mut self, bucket: usize) {
        let mut tree = RedBlack::new();
        for member in self.chain(bucket) {
            tree.insert(spread_hash(self.at(member)), member);
        }
        self.move_to_front(bucket, tree.root());
        self.trees.push((bucket, tree));
    }

    /// Each chain is parted between its bucket and a new one, and keeps its order.
    fn double(&mut self) {
        let old = self.heads.len();
        self.heads.resize(2 * old, END);
        for low in self.lowest..old {
            let mut lasts = [END; 2];
            let mut member = std::mem::replace(&mut self.heads[low], END);
            while let Some(&Member { at, next }) = self.members.get(member as usize) {
                let bucket = self.bucket(at);
                let last = std::mem::replace(&mut lasts[usize::from(bucket != low)], member);
                self.link(bucket, last, member);
                member = next;
            }
        }
        for (low, tree) in std::mem::take(&mut self.trees) {
            let halves = [low, low + old];
            let is_parted = halves.iter().all(|half| self.heads[*half] != END);
            for half in halves {
                if self.chain(half).count() < SHORTEST_TREE {
                    continue;
                }
                match is_parted {
                    true => self.build_tree(half),
                    false => self.trees.push((half, tree.clone())),
                }
            }
        }
    }
}

impl Extend<Pos> for PosSet {
    fn extend<T: IntoIterator<Item = Pos>>(&mut self, all: T) {
        for at in all {
            self.insert(at);
        }
    }
}

#[inline]
fn spread_hash(at: Pos) -> i32 {
    let hash = at.z.wrapping_mul(31).wrapping_add(at.y).wrapping_mul(31).wrapping_add(at.x) as u32;
    (hash ^ hash >> 16) as i32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_that_is_taken_and_inserted_again_goes_to_the_back() {
        let mut set = PosSet::new(SetOrder::Inserted);
        let mut all: Vec<_> = (0..100).map(|nth| Pos::new(-nth, 0, nth)).collect();
        set.extend(all.iter().chain(&all).copied());
        assert_eq!(set.take_first(), Some(all[0]));
        assert!(!set.contains(all[0]) && set.insert(all[0]));
        all.rotate_left(1);
        assert_eq!(set.to_vec(), all);
    }

    /// Diagonal lines crowd their buckets, so trees are built, shrunk and parted.
    #[test]
    fn the_order_is_that_of_a_java_hash_set() {
        let mut state = 1_u32;
        let mut below = |bound: i32| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (state >> 8) as i32 % bound
        };
        let mut sum = 0_i32;
        let mut note = |at: Pos| sum = sum.wrapping_mul(1_000_003).wrapping_add(spread_hash(at));
        for round in 0..300 {
            let mut set = PosSet::new(SetOrder::Hashed);
            for _ in 0..round {
                if below(10) < round % 5 {
                    set.take_first().into_iter().for_each(&mut note);
                } else {
                    let z = below(60) - 30;
                    set.insert(Pos::new(below(1 + round % 7) - z, 70, z));
                }
            }
            set.to_vec().into_iter().for_each(&mut note);
        }
        // What the same steps give in Java.
        assert_eq!(sum, -1_872_188_273);
    }
}
