//! Mirroring and turning positions and blocks.

use crate::Block;

/// Clockwise from above.
const COMPASS: [(&str, [i32; 2]); 4] =
    [("north", [0, -1]), ("east", [1, 0]), ("south", [0, 1]), ("west", [-1, 0])];

/// A mirroring and then a rotation, about the origin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Transform {
    /// Whether x is negated.
    pub mirror_x: bool,
    /// Whether z is negated.
    pub mirror_z: bool,
    /// Quarter turns, clockwise from above: north becomes east.
    pub turns: u8,
}

impl Transform {
    /// Where `[x, z]` goes.
    pub fn apply(self, [x, z]: [i32; 2]) -> [i32; 2] {
        (0..self.turns % 4).fold(self.mirror([x, z]), |[x, z], _| [-z, x])
    }

    /// Where `[x, z]` came from.
    pub fn undo(self, at: [i32; 2]) -> [i32; 2] {
        self.mirror((0..self.turns % 4).fold(at, |[x, z], _| [z, -x]))
    }

    fn mirror(self, [x, z]: [i32; 2]) -> [i32; 2] {
        [if self.mirror_x { -x } else { x }, if self.mirror_z { -z } else { z }]
    }

    /// The state that looks the same from the transformed side: stairs, doors, logs, fences,
    /// rails and signs turn with it.
    pub fn block(self, block: Block) -> Block {
        block.properties().fold(block, |turned, (name, value)| {
            let value = match (name, value.parse::<i32>()) {
                ("rotation", Ok(sixteenths)) => {
                    // 0 is south, 4 west.
                    let x = if self.mirror_x { -sixteenths } else { sixteenths };
                    let z = if self.mirror_z { 8 - x } else { x };
                    (z + 4 * i32::from(self.turns)).rem_euclid(16).to_string()
                }
                _ => value.split('_').map(|word| self.word(word)).collect::<Vec<_>>().join("_"),
            };
            // A rail's shape names its two ends in one fixed order.
            let reversed = || value.rsplit('_').collect::<Vec<_>>().join("_");
            let name = self.word(name);
            turned.with(name, &value).or_else(|| turned.with(name, &reversed())).unwrap_or(turned)
        })
    }

    fn word(self, word: &str) -> &str {
        let (flips, sideways) = (self.mirror_x != self.mirror_z, self.turns % 2 == 1);
        match word {
            "left" if flips => "right",
            "right" if flips => "left",
            "x" if sideways => "z",
            "z" if sideways => "x",
            _ => {
                let moved = COMPASS.iter().find(|it| it.0 == word).map(|it| self.apply(it.1));
                COMPASS.iter().find(|it| Some(it.1) == moved).map_or(word, |it| it.0)
            }
        }
    }
}
