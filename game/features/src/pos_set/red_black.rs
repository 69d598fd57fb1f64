//! The red-black tree that Java keeps for a crowded bucket. Nothing is looked up in it here. Its shape
//! matters because the bucket's chain starts with the root, and has a new member after its parent.

/// The place of a black node that stands for every missing one.
const NIL: usize = 0;

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    key: i32,
    member: u32,
    parent: usize,
    /// The lower and the higher.
    children: [usize; 2],
    is_red: bool,
}

#[derive(Clone, Debug)]
pub struct RedBlack {
    nodes: Vec<Node>,
    root: usize,
}

impl RedBlack {
    pub fn new() -> Self {
        Self { nodes: vec![Node::default()], root: NIL }
    }

    /// The member at the root.
    pub fn root(&self) -> u32 {
        self.nodes[self.root].member
    }

    /// Returns the member under which it was hung, before balancing. Java orders equal keys by
    /// their objects' identities, which nothing can reproduce; here the later is higher.
    pub fn insert(&mut self, key: i32, member: u32) -> u32 {
        let mut parent = NIL;
        let mut side = 0;
        let mut next = self.root;
        while next != NIL {
            parent = next;
            side = usize::from(key >= self.nodes[parent].key);
            next = self.nodes[parent].children[side];
        }
        let new = self.nodes.len();
        self.nodes.push(Node { key, member, is_red: true, ..Node::default() });
        self.hang(new, parent, side);
        self.part_reds(new);
        self.nodes[parent].member
    }

    pub fn remove(&mut self, member: u32) {
        // A node that was cut out is its own parent.
        let holds = |nth: &usize| self.nodes[*nth].member == member && self.parent(*nth) != *nth;
        let Some(found) = (1..self.nodes.len()).find(holds) else { return };
        let mut cut = found;
        if !self.nodes[found].children.contains(&NIL) {
            cut = self.nodes[found].children[1];
            while self.nodes[cut].children[0] != NIL {
                cut = self.nodes[cut].children[0];
            }
            self.nodes[found].key = self.nodes[cut].key;
            self.nodes[found].member = self.nodes[cut].member;
        }
        let [lower, higher] = self.nodes[cut].children;
        let heir = if lower == NIL { higher } else { lower };
        self.hang(heir, self.parent(cut), self.side(cut));
        self.nodes[cut].parent = cut;
        if !self.nodes[cut].is_red {
            self.restore_black(heir);
        }
    }

    fn parent(&self, node: usize) -> usize {
        self.nodes[node].parent
    }

    /// Which of its parent's children it is.
    fn side(&self, node: usize) -> usize {
        usize::from(self.nodes[self.parent(node)].children[0] != node)
    }

    fn hang(&mut self, node: usize, parent: usize, side: usize) {
        self.nodes[node].parent = parent;
        match parent {
            NIL => self.root = node,
            _ => self.nodes[parent].children[side] = node,
        }
    }

    /// Rotates a node into its parent's place, and the two swap colours.
    fn raise(&mut self, node: usize) {
        let parent = self.parent(node);
        let side = self.side(node);
        let inner = self.nodes[node].children[1 - side];
        self.hang(node, self.parent(parent), self.side(parent));
        self.hang(parent, node, 1 - side);
        self.nodes[parent].children[side] = inner;
        if inner != NIL {
            self.nodes[inner].parent = parent;
        }
        let was_red = self.nodes[node].is_red;
        self.nodes[node].is_red = std::mem::replace(&mut self.nodes[parent].is_red, was_red);
    }

    /// For a red node whose parent may be red too.
    fn part_reds(&mut self, mut node: usize) {
        while self.nodes[self.parent(node)].is_red {
            let parent = self.parent(node);
            let elder = self.parent(parent);
            let uncle = self.nodes[elder].children[1 - self.side(parent)];
            if !self.nodes[uncle].is_red {
                if self.side(node) == self.side(parent) {
                    self.raise(parent);
                } else {
                    self.raise(node);
                    self.raise(node);
                }
                break;
            }
            self.nodes[parent].is_red = false;
            self.nodes[uncle].is_red = false;
            self.nodes[elder].is_red = true;
            node = elder;
        }
        self.nodes[self.root].is_red = false;
    }

    /// For a node whose paths have one black node too few.
    fn restore_black(&mut self, mut node: usize) {
        while node != self.root && !self.nodes[node].is_red {
            let parent = self.parent(node);
            let far = 1 - self.side(node);
            let sibling = self.nodes[parent].children[far];
            let nephews = self.nodes[sibling].children;
            if self.nodes[sibling].is_red {
                self.raise(sibling);
            } else if self.nodes[nephews[far]].is_red {
                self.raise(sibling);
                node = nephews[far];
            } else if self.nodes[nephews[1 - far]].is_red {
                self.raise(nephews[1 - far]);
            } else {
                self.nodes[sibling].is_red = true;
                node = parent;
            }
        }
        self.nodes[node].is_red = false;
    }
}
