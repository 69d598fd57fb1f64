//! `igloo`: a dome, and half of the time a ladder down to a cellar.
//!
//! It draws its rotation, whether it has a cellar, and then how deep that lies.

use std::sync::Arc;

use chunkboard_pack::At;
use chunkboard_pack::random::Bits;
use chunkboard_voxel::nbt::Writer;

use crate::Piece;
use crate::attempt::{Attempt, Heightmap};
use crate::piece;
use crate::piece::UNPLACED_Y;
use crate::plan::{Outcome, Plan};
use crate::random::Draws;
use crate::reader::Reader;
use crate::tags::Tags;
use crate::template::{Stamp, Template};

/// The height of one piece of the ladder.
const RUNG: i32 = 3;

pub(crate) struct Settings {
    dome: Arc<Template>,
    ladder: Arc<Template>,
    cellar: Arc<Template>,
}

impl Settings {
    pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Self {
        let [dome, ladder, cellar] =
            ["igloo/top", "igloo/middle", "igloo/bottom"].map(|it| reader.template(it, at));
        Self { dome, ladder, cellar }
    }

    pub fn attempt(&self, attempt: &mut Attempt<'_>) -> Option<Outcome> {
        let anchor = attempt.center_anchor(Heightmap::Surface)?;
        let rotation = attempt.random.rotation();
        let depth = (attempt.random.double() < 0.5).then(|| attempt.random.between(4, 11));
        let mut pieces = Vec::new();
        let mut add = |template, [x, below, z]: [i32; 3], pivot| {
            let position = attempt.at([x, UNPLACED_Y - below, z]);
            let stamp = Stamp { pivot, ..Stamp::new(template, position, rotation) };
            pieces.push(Piece::new(stamp.bounds(), Part(stamp)));
        };
        if let Some(depth) = depth {
            add(&self.cellar, [0, RUNG * (depth + 1), -2], [3, 7]);
            (1..depth).for_each(|nth| add(&self.ladder, [2, RUNG * nth, 4], [1, 1]));
        }
        add(&self.dome, [0; 3], [3, 5]);
        Some(Outcome { anchor, plan: Plan::Pieces(pieces) })
    }
}

struct Part(Stamp);

impl piece::Part for Part {
    fn id(&self) -> &'static str {
        "minecraft:iglu"
    }

    fn write(&self, out: &mut Writer) {
        self.0.write(out).rotation("Rot", self.0.rotation);
    }
}
