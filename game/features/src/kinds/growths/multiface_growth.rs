//! Glow lichen or a sculk vein, at the origin or one step from it. It shuffles the sides that it may lie
//! against, and again for each step that it tries. Once placed it draws whether it spreads, and if so
//! shuffles the six directions.

use super::film::Film;
use crate::kinds::caves::gap::is_open;
use crate::prelude::*;

struct MultifaceGrowth {
    film: Film,
    sides: Vec<Direction>,
    spread_chance: f32,
    ground: Blocks,
}

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    let film = match at.or("block", block!("glow_lichen"), At::block)?.name() {
        "glow_lichen" => Film::lichen(),
        "sculk_vein" => Film::vein(reader, at)?,
        _ => return Err(at.get("block")?.expected("glow_lichen or sculk_vein")),
    };
    // The game only tries the same block so many times, which changes nothing.
    at.or("search_range", 10, |at| at.int_in(1..=64))?;
    let mut sides = Vec::new();
    for (key, more) in [
        ("can_place_on_ceiling", &[Direction::Up][..]),
        ("can_place_on_floor", &[Direction::Down]),
        ("can_place_on_wall", &Direction::COMPASS),
    ] {
        if at.or(key, false, At::flag)? {
            sides.extend(more);
        }
    }
    Ok(Box::new(MultifaceGrowth {
        film,
        sides,
        spread_chance: at.or("chance_of_spreading", 0.5, |at| at.float_in(0.0..=1.0))?,
        ground: reader.blocks(at.get("can_be_placed_on")?)?,
    }))
}

impl MultifaceGrowth {
    fn shuffled_sides<'a>(
        &self,
        random: &mut Random,
        except: Option<Direction>,
        buffer: &'a mut [Direction; 6],
    ) -> &'a [Direction] {
        let mut len = 0;
        for &side in self.sides.iter().filter(|&&side| Some(side) != except) {
            buffer[len] = side;
            len += 1;
        }
        random.shuffle(&mut buffer[..len]);
        &buffer[..len]
    }

    /// Only the first side that has the right ground is tried.
    fn grow(
        &self,
        level: &mut Level<'_>,
        random: &mut Random,
        at: Pos,
        sides: &[Direction],
    ) -> bool {
        let has_ground = |side: &&Direction| self.ground.contains(level.get(at.beside(**side)));
        let Some(&face) = sides.iter().find(has_ground) else { return false };
        let Some(faces) = self.film.added(level.get(at), face, level.get(at.beside(face))) else {
            return false;
        };
        level.set_unmarked(at, self.film.state(faces));
        level.mark(at);
        if random.float() < self.spread_chance {
            let mut ways = Direction::ALL;
            random.shuffle(&mut ways);
            for way in ways {
                if way.axis() != face.axis()
                    && !faces.has(way)
                    && self.film.spread(level, at, face, way)
                {
                    break;
                }
            }
        }
        true
    }
}

impl Feature for MultifaceGrowth {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        if !is_open(level.get(origin)) {
            return false;
        }
        let [mut first, mut later] = [Direction::ALL; 2];
        let steps = self.shuffled_sides(random, None, &mut first);
        self.grow(level, random, origin, steps)
            || steps.iter().any(|&step| {
                let sides = self.shuffled_sides(random, Some(step.opposite()), &mut later);
                let at = origin.beside(step);
                let old = level.get(at);
                (is_open(old) || self.film.faces(old).is_some())
                    && self.grow(level, random, at, sides)
            })
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(2, 3, 64)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn lichen_lies_on_the_floor_from_at_most_one_step_away() {
        let bed = Bed::new(&[("stone", 64)]);
        for run in bed.runs("sample:multiface_growth", ORIGIN.above()) {
            assert!((1..=2).contains(&run.count("glow_lichen")));
            assert!(run.writes.iter().all(|(at, lichen)| at.y == 0 && lichen.flag("down")));
        }
        assert!(bed.runs("sample:multiface_growth", ORIGIN.up(2)).iter().all(|run| !run.succeeded));
    }
}
