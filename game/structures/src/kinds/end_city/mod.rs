//! `end_city`: towers, bridges and houses that grow from each other, and at most one ship.
//!
//! It is built in *sections*. Each makes its pieces in a list of its own, with the sections that it tries
//! in turn, and is dropped if that list collides with the one around it. No draw is undone.

mod part;

use std::sync::Arc;

use chunkboard_pack::At;
use chunkboard_pack::random::{Bits, Legacy};
use chunkboard_voxel::Rotation;
use rustc_hash::FxHashMap;

use self::part::Part;
use crate::Piece;
use crate::attempt::Attempt;
use crate::bounds::plus;
use crate::plan::{Outcome, Plan};
use crate::random::Draws;
use crate::reader::Reader;
use crate::template::{Stamp, Template};

const TEMPLATES: &str = "base_floor base_roof bridge_end bridge_gentle_stairs bridge_piece \
    bridge_steep_stairs fat_tower_base fat_tower_middle fat_tower_top second_floor_1 second_floor_2 \
    second_roof ship third_floor_1 third_floor_2 third_roof tower_base tower_piece tower_top";
/// Of sections within each other.
const MAX_DEPTH: i32 = 8;

/// Where bridges may leave a tower: their turn, and their offset.
type Exits = [(Rotation, [i32; 3]); 4];

const THIN_EXITS: Exits = [
    (Rotation::None, [1, -1, 0]),
    (Rotation::Clockwise, [6, -1, 1]),
    (Rotation::Counterclockwise, [0, -1, 5]),
    (Rotation::Half, [5, -1, 6]),
];
const FAT_EXITS: Exits = [
    (Rotation::None, [4, -1, 0]),
    (Rotation::Clockwise, [12, -1, 4]),
    (Rotation::Counterclockwise, [0, -1, 8]),
    (Rotation::Half, [8, -1, 12]),
];

pub(crate) struct Settings {
    templates: FxHashMap<&'static str, Arc<Template>>,
}

#[derive(Clone, Copy)]
enum Section {
    Tower,
    FatTower,
    Bridge,
    /// At this offset.
    House([i32; 3]),
}

/// Where a piece lies, for others to be put beside it.
#[derive(Clone, Copy)]
struct Base {
    position: [i32; 3],
    rotation: Rotation,
}

impl Base {
    fn offset(self, by: [i32; 3]) -> Self {
        Self { position: plus(self.position, self.rotation.apply(by)), ..self }
    }

    fn turned(self, by: Rotation) -> Self {
        Self { rotation: self.rotation.then(by), ..self }
    }
}

struct City<'a> {
    settings: &'a Settings,
    random: &'a mut Legacy,
    /// The list of the section that is being built.
    parts: Vec<Part>,
    depth: i32,
    has_had_ship: bool,
}

impl City<'_> {
    fn add(&mut self, name: &'static str, at: Base) -> Base {
        let stamp = Stamp::new(&self.settings.templates[name], at.position, at.rotation);
        self.parts.push(Part { name, stamp, label: 0 });
        at
    }

    /// Each at an offset from the one before. Returns the last.
    fn stack(&mut self, base: Base, floors: &[(&'static str, [i32; 3])]) -> Base {
        floors.iter().fold(base, |below, (name, offset)| self.add(name, below.offset(*offset)))
    }

    fn try_section(&mut self, section: Section, parent: Base) -> bool {
        if self.depth == MAX_DEPTH {
            return false;
        }
        let around = std::mem::take(&mut self.parts);
        self.depth += 1;
        let is_built = match section {
            Section::Tower => self.tower(parent),
            Section::FatTower => self.fat_tower(parent),
            Section::Bridge => self.bridge(parent),
            Section::House(offset) => self.house(parent.offset(offset)),
        };
        self.depth -= 1;
        let own = std::mem::replace(&mut self.parts, around);
        if !is_built {
            return false;
        }
        let label = self.random.next_u32() as i32;
        let collides = |part: &Part| {
            let bounds = part.stamp.bounds();
            let first = self.parts.iter().find(|other| other.stamp.bounds().meets(bounds));
            first.is_some_and(|other| other.label != 0)
        };
        if own.iter().any(collides) {
            return false;
        }
        self.parts.extend(own.into_iter().map(|part| Part { label, ..part }));
        true
    }

    fn exits(&mut self, floor: Base, exits: Exits) {
        for (turn, offset) in exits {
            if self.random.flag() {
                let end = self.add("bridge_end", floor.offset(offset).turned(turn));
                self.try_section(Section::Bridge, end);
            }
        }
    }

    fn tower(&mut self, parent: Base) -> bool {
        let offset = [self.random.between(3, 4), -3, self.random.between(3, 4)];
        let mut last = self.stack(parent, &[("tower_base", offset), ("tower_piece", [0, 7, 0])]);
        let mut with_exits = (self.random.below(3) == 0).then_some(last);
        for left in (0..self.random.between(1, 3)).rev() {
            last = self.add("tower_piece", last.offset([0, 4, 0]));
            if left > 0 && self.random.flag() {
                with_exits = Some(last);
            }
        }
        match with_exits {
            Some(floor) => self.exits(floor, THIN_EXITS),
            None if self.depth == MAX_DEPTH - 1 => {}
            None => return self.try_section(Section::FatTower, last),
        }
        self.add("tower_top", last.offset([-1, 4, -1]));
        true
    }

    fn fat_tower(&mut self, parent: Base) -> bool {
        let mut last =
            self.stack(parent, &[("fat_tower_base", [-3, 4, -3]), ("fat_tower_middle", [0, 4, 0])]);
        for _ in 0..2 {
            if self.random.below(3) == 0 {
                break;
            }
            last = self.add("fat_tower_middle", last.offset([0, 8, 0]));
            self.exits(last, FAT_EXITS);
        }
        self.add("fat_tower_top", last.offset([-2, 8, -2]));
        true
    }

    fn bridge(&mut self, parent: Base) -> bool {
        let length = self.random.between(1, 4);
        let (mut last, mut rise) = (self.add("bridge_piece", parent.offset([0, 0, -4])), 0);
        self.parts[0].label = -1;
        for _ in 0..length {
            let (name, run, next_rise) = if self.random.flag() {
                ("bridge_piece", 4, 0)
            } else if self.random.flag() {
                ("bridge_steep_stairs", 4, 4)
            } else {
                ("bridge_gentle_stairs", 8, 4)
            };
            (last, rise) = (self.add(name, last.offset([0, rise, -run])), next_rise);
        }
        if !self.has_had_ship && self.random.below(10 - self.depth) == 0 {
            let offset = [self.random.between(-8, -1), rise, self.random.between(-70, -61)];
            self.add("ship", last.offset(offset));
            self.has_had_ship = true;
        } else if !self.try_section(Section::House([-3, rise + 1, -11]), last) {
            return false;
        }
        self.add("bridge_end", last.offset([4, rise, 0]).turned(Rotation::Half));
        true
    }

    fn house(&mut self, at: Base) -> bool {
        let floor = self.add("base_floor", at);
        let second = ("second_floor_2", [-1, 0, -1]);
        let roof = match self.random.below(3) {
            0 => {
                self.add("base_roof", floor.offset([-1, 4, -1]));
                return true;
            }
            1 => self.stack(floor, &[second, ("second_roof", [-1, 8, -1])]),
            _ => self.stack(
                floor,
                &[second, ("third_floor_2", [-1, 4, -1]), ("third_roof", [-1, 8, -1])],
            ),
        };
        self.try_section(Section::Tower, roof);
        true
    }
}

impl Settings {
    pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Self {
        let template = |name| (name, reader.template(&format!("end_city/{name}"), at));
        Self { templates: TEMPLATES.split(' ').map(template).collect() }
    }

    pub fn attempt(&self, attempt: &mut Attempt<'_>) -> Option<Outcome> {
        let rotation = attempt.random.rotation();
        let anchor = attempt.low_corner_anchor(rotation)?;
        let random = &mut attempt.random;
        let mut city =
            City { settings: self, random, parts: Vec::new(), depth: 0, has_had_ship: false };
        let floors = [
            ("base_floor", [0; 3]),
            ("second_floor_1", [-1, 0, -1]),
            ("third_floor_1", [-1, 4, -1]),
            ("third_roof", [-1, 8, -1]),
        ];
        let roof = city.stack(Base { position: anchor, rotation }, &floors);
        city.try_section(Section::Tower, roof);
        let piece = |part: Part| Piece::new(part.stamp.bounds(), part);
        Some(Outcome { anchor, plan: Plan::Pieces(city.parts.into_iter().map(piece).collect()) })
    }
}
