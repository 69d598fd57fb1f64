//! What Java keeps in a block's state, and Bedrock in a block entity.

use std::sync::LazyLock;

use chunkboard_voxel::nbt::{Tag, Value, Writer};
use chunkboard_voxel::{Block, Column, SectionView};
use rustc_hash::FxHashSet;

use super::Form;

/// In the order of Bedrock's numbers.
const DYES: &str = "white orange magenta light_blue yellow lime pink gray light_gray cyan purple blue brown green red black";
const FACES: &str = "down up north south west east";
const SKULLS: &str = "skeleton wither_skeleton zombie player creeper dragon piglin";
const PLANTS: &str = include_str!("../../data/bedrock-plants.tsv");

/// The type of block entity that Bedrock draws a block by, where a Java chunk may have none.
fn needed(block: Block) -> Option<&'static str> {
    match block.name() {
        "piston" | "sticky_piston" => Some("piston"),
        name if name == "flower_pot" || name.starts_with("potted_") => Some("flower_pot"),
        name if name.ends_with("cauldron") => Some("cauldron"),
        _ => block
            .entity_type()
            .filter(|it| matches!(*it, "bed" | "lectern" | "chest" | "trapped_chest")),
    }
}

/// By id, whether a state is such a block.
static IS_NEEDY: LazyLock<Vec<bool>> = LazyLock::new(|| {
    (0..=u16::MAX).map(|id| Block::from_any_id(id).and_then(needed).is_some()).collect()
});

/// The blocks of one column that need a block entity and have none.
#[derive(Default)]
pub(super) struct Implied(Vec<([i32; 3], &'static str)>);

impl Implied {
    pub fn find(&mut self, column: &Column) {
        self.0.clear();
        let table = &IS_NEEDY[..];
        let is_needy = |block: &Block| table[usize::from(block.id())];
        for index in 0..column.height().sections() {
            let blocks = match column.section(index) {
                SectionView::Uniform(block) if is_needy(&block) => &[block; 4096],
                SectionView::Uniform(_) => continue,
                SectionView::Mixed(blocks) => blocks,
            };
            let floor = column.height().min_y() + 16 * index as i32;
            for (at, &block) in (0..).zip(blocks).filter(|(_, block)| is_needy(block)) {
                self.0.extend(
                    needed(block).map(|id| ([at & 15, floor + (at >> 8), at >> 4 & 15], id)),
                );
            }
        }
        if !self.0.is_empty() {
            let taken: FxHashSet<_> = column.block_entities().map(|it| it.at).collect();
            self.0.retain(|(at, _)| !taken.contains(at));
        }
    }

    /// Each one's place in the column, and its entity's type.
    pub fn missing(&self) -> impl Iterator<Item = ([i32; 3], &'static str)> {
        self.0.iter().copied()
    }
}

/// The payload of a compound: `data`, and the tags that the block at a place in the world implies.
pub(super) fn with_state(data: &[u8], form: Form, block: Block, at: [i32; 3]) -> Vec<u8> {
    let mut out = Writer::default();
    match needed(block).or(block.entity_type()) {
        Some("bed") => _ = place_in(DYES, block.name()).map(|dye| out.byte("color", dye)),
        Some("banner") => {
            _ = place_in(DYES, block.name()).map(|dye| out.int("Base", (15 - dye).into()))
        }
        Some("flower_pot") => flower_pot(&mut out, form, block),
        Some("piston") if block.name() != "moving_piston" => piston(&mut out, block),
        Some("cauldron") => cauldron(&mut out),
        Some("lectern") if block.property("has_book") == Some("true") => lectern(&mut out),
        Some("chest" | "trapped_chest") => chest(&mut out, block, at),
        Some("shulker_box") => {
            block
                .property("facing")
                .and_then(|it| place_in(FACES, it))
                .map(|face| out.byte("facing", face));
        }
        Some("skull") => skull(&mut out, form, block),
        _ => {}
    }
    let implied = out.end().0.clone();
    let (Ok(own), Ok(implied)) = (Value::compound(data), Value::compound(&implied)) else {
        return implied;
    };
    out.0.clear();
    let others = implied.entries().filter(|(name, _)| own.entries().all(|it| it.0 != *name));
    own.entries().chain(others).fold(&mut out, |out, (name, value)| out.copy(name, value)).end();
    out.0
}

/// The place of the first of these words that a name starts with.
fn place_in(words: &str, name: &str) -> Option<i8> {
    words.split(' ').position(|it| name.starts_with(it)).map(|it| it as i8)
}

fn float<'a>(out: &'a mut Writer, name: &str, value: f32) -> &'a mut Writer {
    out.entry(Tag::Float, name).raw(&value.to_be_bytes())
}

fn short<'a>(out: &'a mut Writer, name: &str, value: i16) -> &'a mut Writer {
    out.entry(Tag::Short, name).raw(&value.to_be_bytes())
}

fn flower_pot(out: &mut Writer, form: Form, block: Block) {
    out.byte("isMovable", 1);
    let row = PLANTS.lines().find_map(|it| it.strip_prefix(block.name())?.strip_prefix('\t'));
    let state = row.and_then(|it| it.split('\t').nth(usize::from(form != Form::RuntimeIds)));
    let mut words = state.unwrap_or_default().split_whitespace();
    let Some(name) = words.next() else { return };
    out.compound("PlantBlock").string("name", &format!("minecraft:{name}")).compound("states");
    for word in words {
        let (typed, value) = word.split_once('=').expect("the table is valid");
        let number = value.parse().unwrap_or(0);
        match typed.rsplit_once(':').expect("the table is valid") {
            (key, "byte") => out.byte(key, number as i8),
            (key, "int") => out.int(key, number),
            (key, _) => out.string(key, value),
        };
    }
    out.end().end();
}

fn piston(out: &mut Writer, block: Block) {
    let extended = i8::from(block.property("extended") == Some("true"));
    float(float(out, "Progress", extended.into()), "LastProgress", extended.into());
    out.byte("State", 2 * extended).byte("NewState", 2 * extended);
    out.byte("Sticky", (block.name() == "sticky_piston").into()).byte("isMovable", 0);
}

fn cauldron(out: &mut Writer) {
    short(short(out, "PotionId", -1), "PotionType", -1).byte("isMovable", 0).list(
        "Items",
        Tag::End,
        0,
    );
}

/// An empty book stands for the real one, which is not for players to see yet.
fn lectern(out: &mut Writer) {
    out.byte("hasBook", 1).int("page", 0).int("totalPages", 0).compound("book");
    short(out.string("Name", "minecraft:writable_book").byte("Count", 1), "Damage", 0).end();
}

/// The other half of a left chest lies clockwise from where it faces.
fn chest(out: &mut Writer, block: Block, [x, _, z]: [i32; 3]) {
    let turn = match block.property("type") {
        Some("left") => 1,
        Some("right") => -1,
        _ => return,
    };
    let [dx, dz] = match block.property("facing") {
        Some("north") => [1, 0],
        Some("east") => [0, 1],
        Some("south") => [-1, 0],
        _ => [0, -1],
    };
    out.int("pairx", x + turn * dx).int("pairz", z + turn * dz).byte("pairlead", (turn < 0).into());
}

fn skull(out: &mut Writer, form: Form, block: Block) {
    if let Some(rotation) = block.property("rotation").and_then(|it| it.parse::<f32>().ok()) {
        float(out, "Rotation", 22.5 * rotation);
    }
    if block.property("powered") == Some("true") {
        out.byte("MouthMoving", 1);
    }
    // Later versions have a block for each kind.
    if let Some(kind) = place_in(SKULLS, block.name()).filter(|_| form == Form::RuntimeIds) {
        out.byte("SkullType", kind);
    }
}
