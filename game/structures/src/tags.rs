//! The forms in which the game saves parts of pieces.

use chunkboard_pack::At;
use chunkboard_voxel::nbt::{Tag, Writer};
use chunkboard_voxel::{Direction, Rotation};

use crate::Bounds;

pub(crate) trait Tags {
    fn flag(&mut self, name: &str, value: bool) -> &mut Self;
    fn float(&mut self, name: &str, value: f32) -> &mut Self;
    fn rotation(&mut self, name: &str, value: Rotation) -> &mut Self;
    /// The payload of an array of six ints.
    fn bounds(&mut self, bounds: Bounds) -> &mut Self;
    /// A pack's JSON as an entry. The game reads any type of number where it expects one.
    fn json(&mut self, name: &str, at: At<'_>) -> &mut Self;
}

impl Tags for Writer {
    fn flag(&mut self, name: &str, value: bool) -> &mut Self {
        self.byte(name, value.into())
    }

    fn float(&mut self, name: &str, value: f32) -> &mut Self {
        self.entry(Tag::Float, name).raw(&value.to_be_bytes())
    }

    fn rotation(&mut self, name: &str, value: Rotation) -> &mut Self {
        let names = ["NONE", "CLOCKWISE_90", "CLOCKWISE_180", "COUNTERCLOCKWISE_90"];
        self.string(name, names[value as usize])
    }

    fn bounds(&mut self, Bounds { min, max }: Bounds) -> &mut Self {
        let numbers = [6].into_iter().chain(min).chain(max);
        numbers.fold(self, |out, number| out.raw(&number.to_be_bytes()))
    }

    fn json(&mut self, name: &str, at: At<'_>) -> &mut Self {
        if let Some((tag, payload)) = payload(at) {
            self.entry(tag, name).raw(&payload.0);
        }
        self
    }
}

/// `None` for `null`.
fn payload(at: At<'_>) -> Option<(Tag, Writer)> {
    let mut out = Writer::default();
    let tag = if at.is_object() {
        at.entries().fold(&mut out, |out, (key, value)| out.json(key, value)).end();
        Tag::Compound
    } else if at.is_list() {
        write_list(&mut out, at.one_or_more().filter_map(payload).collect());
        Tag::List
    } else if let Some(text) = at.as_text() {
        out.text(text);
        Tag::String
    } else {
        let (tag, bytes) = match &*at.to_string() {
            "true" => (Tag::Byte, vec![1]),
            "false" => (Tag::Byte, vec![0]),
            number => match number.parse::<i32>() {
                Ok(whole) => (Tag::Int, whole.to_be_bytes().into()),
                Err(_) => (Tag::Double, number.parse::<f64>().ok()?.to_be_bytes().into()),
            },
        };
        out.raw(&bytes);
        tag
    };
    Some((tag, out))
}

/// In a list of several types, the game wraps each item that is no compound in one, under no name.
fn write_list(out: &mut Writer, items: Vec<(Tag, Writer)>) {
    let first = items.first().map_or(Tag::End, |(tag, _)| *tag);
    let common = if items.iter().all(|(tag, _)| *tag == first) { first } else { Tag::Compound };
    out.raw(&[common as u8]).raw(&(items.len() as u32).to_be_bytes());
    for (tag, item) in items {
        match tag == common {
            true => out.raw(&item.0),
            false => out.entry(tag, "").raw(&item.0).end(),
        };
    }
}

/// The number that stands for a piece's heading.
pub(crate) fn heading(direction: Option<Direction>) -> i32 {
    match direction {
        Some(Direction::South) => 0,
        Some(Direction::West) => 1,
        Some(Direction::North) => 2,
        Some(Direction::East) => 3,
        Some(Direction::Down | Direction::Up) | None => -1,
    }
}
