//! A spike, as of ice, that is mirrored into the ground and stands on roots. It draws its lift, height
//! and width, and if it is wide whether it stands on a high stalk. Then it draws for each block at the
//! edge of a layer whether that is left out, and last the gaps in the roots.

use super::ground::ground_under;
use crate::prelude::*;

/// Roots end above this y.
const ROOT_FLOOR: i32 = 50;

struct Spike {
    state: Block,
    can_place_on: Predicate,
    can_replace: Predicate,
}

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(Spike {
        state: reader.state(at.get("state")?)?,
        can_place_on: Predicate::read(reader, at.get("can_place_on")?)?,
        can_replace: Predicate::read(reader, at.get("can_replace")?)?,
    }))
}

impl Spike {
    /// Whether there was room.
    fn put(&self, level: &mut Level<'_>, at: Pos) -> bool {
        let has_room = level.is_air(at) || self.can_replace.test(level, at);
        if has_room {
            level.set(at, self.state);
        }
        has_room
    }

    /// The disc `y` above the middle, and the one as far below.
    fn put_layer(
        &self,
        level: &mut Level<'_>,
        random: &mut Random,
        middle: Pos,
        y: i32,
        radius: f32,
    ) {
        let reach = radius.ceil() as i32;
        let square = |offset: i32| (offset.abs() as f32 - 0.25) * (offset.abs() as f32 - 0.25);
        for x in -reach..=reach {
            for z in -reach..=reach {
                let is_inside = x == 0 && z == 0 || square(x) + square(z) <= radius * radius;
                let is_edge = x.abs() == reach || z.abs() == reach;
                if !is_inside || is_edge && random.float() > 0.75 {
                    continue;
                }
                self.put(level, middle.offset(x, y, z));
                if y != 0 && reach > 1 {
                    self.put(level, middle.offset(x, -y, z));
                }
            }
        }
    }

    /// Its first gap comes after `unbroken` blocks.
    fn sink_root(
        &self,
        level: &mut Level<'_>,
        random: &mut Random,
        mut at: Pos,
        mut unbroken: i32,
    ) {
        while at.y > ROOT_FLOOR && (self.put(level, at) || level.get(at) == self.state) {
            at = at.below();
            unbroken -= 1;
            if unbroken <= 0 {
                at = at.up(-1 - random.below(5));
                unbroken = random.below(5);
            }
        }
    }
}

impl Feature for Spike {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let ground = ground_under(level, origin);
        if !self.can_place_on.test(level, ground) {
            return false;
        }
        let mut middle = ground.up(random.below(4));
        let height = 7 + random.below(4);
        let width = height / 4 + random.below(2);
        if width > 1 && random.below(60) == 0 {
            middle = middle.up(10 + random.below(30));
        }
        for y in 0..height {
            self.put_layer(
                level,
                random,
                middle,
                y,
                (1.0 - y as f32 / height as f32) * width as f32,
            );
        }
        let reach = i32::from(width > 1);
        for x in -reach..=reach {
            for z in -reach..=reach {
                let unbroken = if x != 0 && z != 0 { random.below(5) } else { 50 };
                self.sink_root(level, random, middle.offset(x, -1, z), unbroken);
            }
        }
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(3, self.can_place_on.reach().max(3 + self.can_replace.reach()), 2000)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_spike_is_rooted_in_what_it_may_replace() {
        let bed = Bed::new(&[("stone", 124), ("snow_block", 10)]);
        for run in bed.runs("sample:spike", ORIGIN.at_y(90)) {
            assert!((60..76).all(|y| run.writes.contains_key(&ORIGIN.at_y(y))));
            assert!(run.writes.keys().all(|at| at.y >= 60));
        }
    }
}
