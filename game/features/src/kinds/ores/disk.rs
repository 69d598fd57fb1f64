//! A flat round patch, such as the sand of a river's bed. It draws its radius, and then the states, by
//! z, by x, and from the top down.

use crate::kinds::marks::mark_above;
use crate::prelude::*;

struct Disk {
    provider: Provider,
    target: Predicate,
    radius: Ints,
    half_height: i32,
}

pub(super) fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(Disk {
        provider: Provider::read(reader, config.get("state_provider")?)?,
        target: Predicate::read(reader, config.get("target")?)?,
        radius: Ints::read_in(config.get("radius")?, 0..=8)?,
        half_height: config.get("half_height")?.int_in(0..=4)?,
    }))
}

impl Feature for Disk {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let radius = self.radius.draw(random);
        let mut has_written = false;
        for z in -radius..=radius {
            for x in (-radius..=radius).filter(|x| x * x + z * z <= radius * radius) {
                has_written |= self.column(level, random, origin.offset(x, 0, z));
            }
        }
        has_written
    }

    fn footprint(&self) -> Footprint {
        let radius = self.radius.most();
        let sight = self.target.reach().max(self.provider.reach());
        Footprint::new(
            radius,
            radius + sight,
            Footprint::square(radius, 2 * self.half_height + 1).work,
        )
    }
}

impl Disk {
    fn column(&self, level: &mut Level<'_>, random: &mut Random, middle: Pos) -> bool {
        let mut has_written = false;
        let mut is_covered = false;
        for at in (-self.half_height..=self.half_height).rev().map(|y| middle.up(y)) {
            if !self.target.test(level, at) {
                is_covered = false;
            } else if let Some(state) = self.provider.optional_state(level, random, at) {
                level.set(at, state);
                if !is_covered {
                    mark_above(level, at);
                }
                is_covered = true;
                has_written = true;
            }
        }
        has_written
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn it_is_round_and_marks_what_is_on_it() {
        for run in Bed::new(&[("dirt", 64), ("water", 1)]).runs("sample:disk", ORIGIN.below()) {
            let columns = run.events.len();
            assert!([13, 29].contains(&columns), "{columns}");
            assert_eq!(run.count("clay"), 2 * columns);
        }
    }
}
