//! What the game knows of each block state: its shapes, its sturdy sides, its fluid and its flags.
//!
//! States that agree in all of that share a *form*. The tables are read when first needed.

use std::sync::LazyLock;

use crate::names::rows;
use crate::{Block, Direction, Release};

/// The release whose state ids the table follows. It has every block of the earlier ones.
const TABLE_RELEASE: &str = "26.3";
/// The place of the whole cube among the shapes.
const CUBE: usize = 1;

static TABLES: LazyLock<Tables> = LazyLock::new(Tables::load);

/// One of the shapes that a state has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// What a player's aim finds.
    Outline,
    /// What stops things that move.
    Collision,
    /// What hides the faces beside it.
    Occlusion,
    /// What other blocks can stand on or hang from.
    Support,
}

/// How much of a side must be there to hold something up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Support {
    /// All of it.
    Full,
    /// Its middle, as for a torch.
    Center,
    /// Its rim, as for a rail.
    Rigid,
}

/// The water or lava in a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fluid {
    /// Otherwise it is water.
    pub is_lava: bool,
    /// From 1 to 8, which is full.
    pub amount: u8,
    /// Otherwise it is flowing.
    pub is_source: bool,
    /// Whether it comes from above.
    pub is_falling: bool,
}

/// A bit for each sixteenth of a side. Opposite sides have theirs in the same order.
pub(crate) type Face = [u16; 16];

pub(crate) struct Form {
    is_solid: bool,
    is_opaque_cube: bool,
    is_replaceable: bool,
    is_liquid: bool,
    has_dynamic_shape: bool,
    pub emission: u8,
    /// 0, 1 or 15.
    pub dampening: u8,
    fluid: Option<Fluid>,
    /// By side, a bit for each [`Support`].
    sturdy: [u8; 6],
    shapes: [usize; 4],
    /// By side, where its shape stops light.
    pub light_faces: Option<Box<[Face; 6]>>,
}

struct Tables {
    shapes: Vec<Vec<[f32; 6]>>,
    forms: Vec<Form>,
    /// By id. Those of no state have the form of stone.
    by_state: Box<[u16; 1 << 16]>,
}

fn numbers<T: std::str::FromStr, const N: usize>(text: &str) -> [T; N] {
    let mut numbers = text.split(',').filter_map(|it| it.parse().ok());
    std::array::from_fn(|_| numbers.next().expect("the table is valid"))
}

impl Tables {
    fn load() -> Self {
        let boxes = |row: &str| row.split(' ').filter(|it| *it != "-").map(numbers).collect();
        let shapes: Vec<_> = rows(include_str!("../data/shapes.tsv")).map(boxes).collect();
        let forms = rows(include_str!("../data/forms.tsv")).map(|it| Form::read(it, &shapes));
        let forms = forms.collect();

        let mut in_order: Vec<u16> = Vec::new();
        for row in rows(include_str!("../data/state-forms.tsv")) {
            let fields: Vec<_> = row.split('\t').collect();
            let [count] = numbers(fields[1]);
            in_order.extend(fields[2].split(' ').flat_map(numbers::<u16, 1>).cycle().take(count));
        }
        let release: Release = TABLE_RELEASE.parse().expect("it is a release");
        assert_eq!(in_order.len(), release.states().len());
        let mut by_state = vec![in_order[usize::from(Block::STONE.id())]; 1 << 16];
        for (state, form) in release.states().iter().zip(in_order) {
            by_state[usize::from(state.id())] = form;
        }
        Self { shapes, forms, by_state: by_state.try_into().expect("it has that length") }
    }
}

impl Form {
    fn read(row: &str, all_shapes: &[Vec<[f32; 6]>]) -> Self {
        let fields: Vec<_> = row.split('\t').collect();
        let has = |letter| fields[0].contains(letter);
        let shapes: [usize; 4] = numbers(fields[5]);
        let occlusion = &all_shapes[shapes[Shape::Occlusion as usize]];
        Self {
            is_solid: has('s'),
            is_opaque_cube: has('o'),
            is_replaceable: has('r'),
            is_liquid: has('l'),
            has_dynamic_shape: has('d'),
            emission: numbers::<_, 1>(fields[1])[0],
            dampening: numbers::<_, 1>(fields[2])[0],
            fluid: fields[3].split_once(',').map(|(kind, rest)| {
                let [amount, source, falling] = numbers(rest);
                Fluid {
                    is_lava: kind == "lava",
                    amount,
                    is_source: source == 1,
                    is_falling: falling == 1,
                }
            }),
            sturdy: std::array::from_fn(|side| fields[4].as_bytes()[side] - b'0'),
            shapes,
            light_faces: has('f').then(|| Direction::ALL.map(|it| face(occlusion, it)).into()),
        }
    }
}

/// Of a shape whose corners are whole sixteenths.
fn face(boxes: &[[f32; 6]], side: Direction) -> Face {
    let axis = side.axis() as usize;
    let [across, along] = [(axis + 1) % 3, (axis + 2) % 3];
    let depth = if side.step()[axis] > 0 { 15.5 } else { 0.5 };
    let spans = |it: &[f32; 6], axis: usize, at: f32| it[axis] < at && at < it[axis + 3];
    let mut face = [0; 16];
    for it in boxes.iter().filter(|it| spans(it, axis, depth)) {
        let bits = (0..16).filter(|&bit| spans(it, across, bit as f32 + 0.5));
        let bits = bits.fold(0, |all, bit| all | 1 << bit);
        for row in (0..16).filter(|&row| spans(it, along, row as f32 + 0.5)) {
            face[row] |= bits;
        }
    }
    face
}

impl Block {
    #[inline]
    pub(crate) fn form(self) -> &'static Form {
        let tables = &*TABLES;
        &tables.forms[usize::from(tables.by_state[usize::from(self.id())])]
    }

    /// What the game calls solid: most blocks that fill much of their space, and signs.
    #[inline]
    pub fn is_solid(self) -> bool {
        self.form().is_solid
    }

    /// Whether it is a whole cube that hides all its neighbours' faces, as stone is and glass is not.
    #[inline]
    pub fn is_opaque_cube(self) -> bool {
        self.form().is_opaque_cube
    }

    /// Whether a block that is placed there simply takes its place, as with air, fluids and grass.
    /// This is not the tag `#replaceable`, which packs can change.
    #[inline]
    pub fn is_replaceable(self) -> bool {
        self.form().is_replaceable
    }

    /// Whether it is water, lava or a bubble column, and does not merely hold water.
    #[inline]
    pub fn is_liquid(self) -> bool {
        self.form().is_liquid
    }

    /// The fluid that it is or holds.
    #[inline]
    pub fn fluid(self) -> Option<Fluid> {
        self.form().fluid
    }

    /// A shape's boxes, each the least x, y and z and then the most, in sixteenths of a block. Of a
    /// shape that depends on the block's position or surroundings, such as bamboo's, it is one sample.
    pub fn boxes(self, shape: Shape) -> &'static [[f32; 6]] {
        &TABLES.shapes[self.form().shapes[shape as usize]]
    }

    /// Whether its collision shape is the whole cube, wherever it stands.
    #[inline]
    pub fn is_full_cube(self) -> bool {
        let form = self.form();
        form.shapes[Shape::Collision as usize] == CUBE && !form.has_dynamic_shape
    }

    /// Whether one of its sides can hold something up.
    #[inline]
    pub fn is_sturdy(self, side: Direction, support: Support) -> bool {
        self.form().sturdy[side as usize] >> support as u8 & 1 == 1
    }
}
