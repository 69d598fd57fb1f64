//! The layers of terracotta in badlands.

use chunkboard_pack::random::Random;
use chunkboard_voxel::Block;

/// They repeat after so many blocks of height.
pub(crate) const COUNT: usize = 192;

pub(crate) fn draw(random: &mut Random) -> [Block; COUNT] {
    let block = |name: &str| Block::named(name).expect("it is a block");
    let mut bands = [block("terracotta"); COUNT];
    let mut stain = |at: i32, colour: &str| {
        bands
            .get_mut(at as usize)
            .into_iter()
            .for_each(|it| *it = block(&format!("{colour}_terracotta")));
    };
    let (count, mut at) = (COUNT as i32, 0);
    while at < count {
        at += 2 + random.below(5);
        stain(at - 1, "orange");
    }
    for (colour, thinnest) in [("yellow", 1), ("brown", 2), ("red", 1)] {
        for _ in 0..6 + random.below(10) {
            let (thickness, from) = (thinnest + random.below(3), random.below(count));
            (from..from + thickness).for_each(|at| stain(at, colour));
        }
    }
    at = 0;
    for _ in 0..9 + random.below(7) {
        if at >= count {
            break;
        }
        stain(at, "white");
        for beside in [at - 1, at + 1] {
            if (1..count).contains(&beside) && random.flag() {
                stain(beside, "light_gray");
            }
        }
        at += 4 + random.below(16);
    }
    bands
}

/// The band at `y` in a column whose offset noise is `noise`.
#[inline(always)]
pub(crate) fn at(bands: &[Block; COUNT], y: i32, noise: f64) -> Block {
    bands[y.wrapping_add((noise * 4.0 + 0.5).floor() as i32).rem_euclid(COUNT as i32) as usize]
}
