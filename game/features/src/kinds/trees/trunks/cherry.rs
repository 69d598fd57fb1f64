//! A stem with one or two branches that bend upwards, and with three its own crown too. It draws
//! the heights of two branches, their count, and after the stem's logs their heading. A branch
//! draws its end's height, its length, and for each step whether that is upright.

use super::placer::{Spread, TrunkPlacer};
use crate::kinds::trees::growth::{Anchor, Growth};
use crate::prelude::*;

pub struct Cherry {
    count: Ints,
    length: Ints,
    /// The least and the most, from the top. They differ.
    start: [i32; 2],
    end: Ints,
}

struct Branch {
    foot: Pos,
    heading: Direction,
    /// Whether the stem goes on above its foot.
    is_low: bool,
}

impl Cherry {
    pub(super) fn read(at: At<'_>) -> Result<Self> {
        let start = at.get("branch_start_offset_from_top")?;
        let least = start.get("min_inclusive")?.int_in(-16..=-1)?;
        Ok(Self {
            count: Ints::read_in(at.get("branch_count")?, 1..=3)?,
            length: Ints::read_in(at.get("branch_horizontal_length")?, 2..=16)?,
            start: [least, start.get("max_inclusive")?.int_in(least + 1..=0)?],
            end: Ints::read_in(at.get("branch_end_offset_from_top")?, -16..=16)?,
        })
    }

    /// `top` is the y of the tree's full height.
    fn branch(&self, growth: &mut Growth<'_, '_>, branch: Branch, top: i32) -> Anchor {
        let Branch { foot, heading, is_low } = branch;
        let end_y = top + self.end.draw(growth.random);
        let extra = i32::from(is_low || end_y < foot.y);
        let end = foot.towards(heading, self.length.draw(growth.random) + extra).at_y(end_y);
        let mut at = foot;
        for _ in 0..=extra {
            at = at.beside(heading);
            growth.log_along(at, heading.axis());
        }
        while at != end {
            let rise = end.y - at.y;
            if growth.random.float() < rise.abs() as f32 / at.manhattan(end) as f32 {
                at = at.up(rise.signum());
                growth.log(at);
            } else {
                at = at.beside(heading);
                growth.log_along(at, heading.axis());
            }
        }
        Anchor::narrow(end.above())
    }
}

impl TrunkPlacer for Cherry {
    fn place(&self, growth: &mut Growth<'_, '_>, base: Pos, height: i32) -> Vec<Anchor> {
        growth.soil_under(base);
        let [least, most] = self.start;
        let first = (height - 1 + growth.random.between(least, most)).max(0);
        let second = (height - 1 + growth.random.between(least, most - 1)).max(0);
        let second = second + i32::from(second >= first);
        let count = self.count.draw(growth.random);
        let stem = match count {
            1 => first + 1,
            2 => first.max(second) + 1,
            _ => height,
        };
        for y in 0..stem {
            growth.log(base.up(y));
        }

        let mut anchors = Vec::with_capacity(3);
        anchors.extend((count == 3).then(|| Anchor::narrow(base.up(stem))));
        let heading = growth.heading();
        for (y, heading) in
            [(first, heading), (second, heading.opposite())].into_iter().take(count as usize)
        {
            let branch = Branch { foot: base.up(y), heading, is_low: y < stem - 1 };
            anchors.push(self.branch(growth, branch, base.y + height - 1));
        }
        anchors
    }

    fn spread(&self, _: i32) -> Spread {
        Spread { reach: self.length.most() + 1, anchors: 3 }
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn its_logs_are_joined_and_in_one_plane() {
        for logs in grown("tree_cherry").iter().map(logs) {
            assert!(logs.iter().any(|at| aside(*at) >= 2));
            assert!(
                logs.iter().all(|at| at.x == ORIGIN.x) || logs.iter().all(|at| at.z == ORIGIN.z)
            );
            assert!(logs.iter().all(|at| logs.iter().any(|other| other.manhattan(*at) == 1)));
        }
    }
}
