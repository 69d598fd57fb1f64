//! A vein: spheres along a short line, which are widest in its middle. It draws the line's bearing
//! and the heights of its two ends. Unless it lies above all the ground, it then draws each sphere's
//! size, and goes through the spheres' blocks by x, y and z, trying each block once. Where a try draws
//! nothing and looks at no other block, that order does not matter, and whole rows are written at once.

use std::f32::consts::PI;

use chunkboard_density::ground::turn;

use super::targets::{Deposit, MAX_SIZE};
use crate::prelude::*;
use crate::section::ones;

/// The most blocks that a sphere spans along an axis.
const MAX_SPAN: usize = 10;
/// The most that a vein spans along x or z.
const MAX_WIDTH: usize = 27;
/// And along y.
const MAX_HEIGHT: usize = 13;

struct Ore {
    deposit: Deposit,
    /// One for each sphere.
    stations: Vec<Station>,
    /// No block is further from the origin, along x or z.
    reach: i32,
    /// Nor further below it.
    depth: i32,
}

/// A place on the line.
struct Station {
    /// From 0 at its start to 1 at its end.
    share: f64,
    /// From 1 at the ends to 2 in the middle.
    swell: f64,
}

#[derive(Clone, Copy, Default)]
struct Sphere {
    centre: [f64; 3],
    /// Zero once it is known to lie within another.
    radius: f64,
}

/// A sphere's blocks along one axis.
struct Span {
    first: i32,
    /// Of each block's distance from the centre, in radii. Only those below 1 can be in the sphere.
    squares: [f64; MAX_SPAN],
}

/// The blocks that a vein has tried.
struct Tried {
    /// The lowest of the box that holds the vein.
    corner: Pos,
    /// By x and y, a bit for each z.
    rows: [[u32; MAX_HEIGHT]; MAX_WIDTH],
}

pub(super) fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Box<dyn Feature>> {
    let deposit = Deposit::read(reader, config)?;
    let size = deposit.size;
    let station = |nth: i32| {
        let share = nth as f32 / size as f32;
        let [sine, _] = turn(PI * share);
        Station { share: share.into(), swell: (sine + 1.0).into() }
    };
    // Both are rounded up.
    let half_length = (size + 7) / 8;
    let radius = (size + 8 + 15) / 16;
    let stations = (0..size).map(station).collect();
    Ok(Box::new(Ore { deposit, stations, reach: half_length + radius, depth: 2 + radius }))
}

impl Feature for Ore {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let bearing = random.float() * PI;
        let end_ys = [(); 2].map(|()| origin.y + random.below(3) - 2);
        if !has_ground_up_to(level, origin.up(-self.depth), self.reach) {
            return false;
        }
        let mut spheres = [Sphere::default(); MAX_SIZE];
        let spheres = &mut spheres[..self.stations.len()];
        self.draw_spheres(random, self.ends(origin, bearing, end_ys), spheres);
        drop_enclosed(spheres);

        let corner = origin.offset(-self.reach, -self.depth, -self.reach);
        let spheres = spheres.iter().filter(|sphere| sphere.radius > 0.0);
        if self.deposit.is_plain() {
            return self.fill_rows(level, spheres, corner);
        }
        let mut tried = Tried { corner, rows: [[0; MAX_HEIGHT]; MAX_WIDTH] };
        let mut has_written = false;
        for sphere in spheres {
            has_written |= self.fill(level, random, sphere, &mut tried);
        }
        has_written
    }

    fn footprint(&self) -> Footprint {
        Footprint::square(self.reach, 2 * self.depth)
    }
}

impl Ore {
    fn ends(&self, origin: Pos, bearing: f32, ys: [i32; 2]) -> [[f64; 3]; 2] {
        let half_length = f64::from(self.deposit.size) / 8.0;
        let (sine, cosine) = libm::sincos(bearing.into());
        let end = |length: f64, y: i32| {
            [f64::from(origin.x) + sine * length, y.into(), f64::from(origin.z) + cosine * length]
        };
        [end(half_length, ys[0]), end(-half_length, ys[1])]
    }

    fn draw_spheres(&self, random: &mut Random, ends: [[f64; 3]; 2], spheres: &mut [Sphere]) {
        let [start, end] = ends;
        for (sphere, station) in spheres.iter_mut().zip(&self.stations) {
            let girth = random.double() * f64::from(self.deposit.size) / 16.0;
            sphere.radius = (station.swell * girth + 1.0) / 2.0;
            sphere.centre =
                std::array::from_fn(|axis| start[axis] + station.share * (end[axis] - start[axis]));
        }
    }

    /// Tries the blocks of all spheres, in any order. Returns whether it wrote any.
    fn fill_rows<'a>(
        &self,
        level: &mut Level<'_>,
        spheres: impl Iterator<Item = &'a Sphere>,
        corner: Pos,
    ) -> bool {
        // By y and z, a bit for each x; and by y, a bit for each z that may have any.
        let (mut rows, mut used) = ([[0; MAX_WIDTH]; MAX_HEIGHT], [0; MAX_HEIGHT]);
        for sphere in spheres {
            let [xs, ys, zs] = sphere.spans(corner);
            for (y, y_square) in ys.blocks() {
                let y = (y - corner.y) as usize;
                let squares = xs.squares.map(|x_square| x_square + y_square);
                used[y] |= inside(&zs.squares, y_square) << (zs.first - corner.z);
                for (z, z_square) in zs.blocks() {
                    rows[y][(z - corner.z) as usize] |=
                        inside(&squares, z_square) << (xs.first - corner.x);
                }
            }
        }
        let mut has_written = false;
        for (y, (rows, used)) in (0..).zip(rows.iter().zip(used)) {
            for z in ones(used) {
                let start = corner.offset(0, y, z as i32);
                has_written |= level.replace_in_row(start, rows[z], |old| self.deposit.plain(old));
            }
        }
        has_written
    }

    /// Tries those of a sphere's blocks that no earlier one had. Returns whether it wrote any.
    fn fill(
        &self,
        level: &mut Level<'_>,
        random: &mut Random,
        sphere: &Sphere,
        tried: &mut Tried,
    ) -> bool {
        let corner = tried.corner;
        let [xs, ys, zs] = sphere.spans(corner);
        let mut has_written = false;
        for (x, x_square) in xs.blocks() {
            let rows = &mut tried.rows[(x - corner.x) as usize];
            for (y, y_square) in ys.blocks() {
                let row = &mut rows[(y - corner.y) as usize];
                let covered = inside(&zs.squares, x_square + y_square) << (zs.first - corner.z);
                let fresh = covered & !*row;
                *row |= fresh;
                for at in ones(fresh).map(|z| Pos::new(x, y, corner.z + z as i32)) {
                    if level.has_y(y)
                        && level.reaches(at)
                        && let Some(state) = self.deposit.state(level, random, at)
                    {
                        has_written |= level.set_unmarked(at, state);
                    }
                }
            }
        }
        has_written
    }
}

/// Whether the carvers left any column within `reach` of `middle` at least as high as that.
fn has_ground_up_to(level: &Level<'_>, middle: Pos, reach: i32) -> bool {
    let is_high = |x, z| level.height(Heightmap::OceanFloorWg, x, z) >= middle.y;
    if is_high(middle.x, middle.z) {
        return true;
    }
    // Most tries that get here are far up in the air, where whole chunks can be passed over.
    let by_chunk = |centre: i32| {
        let (least, most) = (centre - reach, centre + reach);
        (least >> 4..=most >> 4)
            .map(move |chunk| least.max(16 * chunk)..most.min(16 * chunk + 15) + 1)
    };
    by_chunk(middle.z).any(|zs| {
        by_chunk(middle.x).any(|xs| {
            level.terrain_ceiling(xs.start, zs.start) >= middle.y
                && zs.clone().any(|z| xs.clone().any(|x| is_high(x, z)))
        })
    })
}

/// Takes away the radius of each sphere that lies within another.
fn drop_enclosed(mut spheres: &mut [Sphere]) {
    let largest = spheres.iter().map(|sphere| sphere.radius).fold(0.0, f64::max);
    while let [first, later @ ..] = spheres {
        if first.radius > 0.0 {
            for other in later.iter_mut() {
                let excess = first.radius - other.radius;
                let [x, y, z] = [0, 1, 2].map(|axis| first.centre[axis] - other.centre[axis]);
                let square = x * x + y * y + z * z;
                // They lie along a line, so the rest are further still.
                if square > (largest + 0.01) * (largest + 0.01) {
                    break;
                }
                if excess * excess > square {
                    // One that was dropped is the smaller here, so it drops no other.
                    if excess <= 0.0 {
                        first.radius = 0.0;
                        break;
                    }
                    other.radius = 0.0;
                }
            }
        }
        spheres = later;
    }
}

impl Sphere {
    /// Along x, y and z, without the blocks below `least`.
    #[inline]
    fn spans(&self, least: Pos) -> [Span; 3] {
        let span = |centre: f64, least: i32| {
            let first = floor(centre - self.radius).max(least);
            let mut squares = [0.0; MAX_SPAN];
            for (nth, square) in (0..).zip(&mut squares) {
                let distance = (f64::from(first + nth) + 0.5 - centre) / self.radius;
                *square = distance * distance;
            }
            Span { first, squares }
        };
        let [x, y, z] = self.centre;
        [span(x, least.x), span(y, least.y), span(z, least.z)]
    }
}

impl Span {
    #[inline]
    fn blocks(&self) -> impl Iterator<Item = (i32, f64)> {
        ones(inside(&self.squares, 0.0)).map(|nth| (self.first + nth as i32, self.squares[nth]))
    }
}

/// A bit for each block that is in the sphere, if the squares along the other axes add up to `rest`.
#[inline(always)]
fn inside(squares: &[f64; MAX_SPAN], rest: f64) -> u32 {
    (0..MAX_SPAN).fold(0, |bits, nth| bits | u32::from(rest + squares[nth] < 1.0) << nth)
}

/// `f64::floor` is a call into the maths library on plain x86-64.
#[inline]
fn floor(value: f64) -> i32 {
    let whole = value as i32;
    whole - i32::from(value < f64::from(whole))
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    fn vein(size: i32, discard_chance: f32) -> Value {
        let target =
            json!({"target": {"predicate_type": "always_true"}, "state": {"Name": "tuff"}});
        let config = json!({"size": size, "discard_chance_on_air_exposure": discard_chance, "targets": [target]});
        json!({"type": "ore", "config": config})
    }

    #[test]
    fn a_vein_takes_only_its_targets_and_shuns_air() {
        let bed = Bed::new(&[("stone", 61), ("dirt", 1), ("stone", 2)]);
        for run in bed.runs("sample:ore", ORIGIN.up(-2)) {
            assert!(run.succeeded && run.count("copper_ore") > 0);
            assert!(run.writes.keys().all(|at| at.y == -2 || at.y < -3), "{:?}", run.writes);
        }
    }

    #[test]
    fn a_vein_needs_one_column_of_ground_that_is_high_enough() {
        let origin = Pos::new(8, 40, 8);
        let succeeds = |peak: [i32; 3]| {
            let runs = Bed::new(&[("stone", 64)]).block(peak, "stone").runs(vein(64, 0.0), origin);
            runs.iter().all(|run| run.succeeded)
        };
        assert!(succeeds([-5, 32, 21]));
        assert!(!succeeds([-5, 31, 21]) && !succeeds([-6, 32, 21]));
    }

    #[test]
    fn veins_of_any_size_fit_their_box() {
        for size in [0, 1, 8, 9, 24, 40, 56, 64] {
            let runs = Bed::new(&[("stone", 64)]).runs(vein(size, 0.5), Pos::new(0, -60, 15));
            assert!(runs.iter().all(|run| run.succeeded == (run.count("tuff") > 0)));
        }
    }
}
