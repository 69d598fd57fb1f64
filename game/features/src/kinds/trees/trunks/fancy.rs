//! A large oak's trunk, with straight branches to clusters of leaves. From the top down, each layer
//! of the crown draws the distance and the angle of one cluster. Only then are logs placed.

use super::placer::{Spread, TrunkPlacer};
use crate::kinds::trees::growth::{Anchor, Growth};
use crate::prelude::*;

/// The share of the tree's height that the trunk has.
const TRUNK_SHARE: f64 = 0.618;
/// How far a branch rises for each block outwards.
const SLOPE: f64 = 0.381;
/// Is added to the draw that scales a branch.
const SHORTEST_BRANCH: f64 = 0.328;
const CLUSTER_HEIGHT: i32 = 5;

pub struct Fancy;

struct Branch {
    /// On the trunk.
    foot: Pos,
    tip: Pos,
}

/// Both ends are included.
fn line(from: Pos, to: Pos) -> impl Iterator<Item = Pos> {
    let way = <[i32; 3]>::from(to - from);
    let steps = way.iter().fold(0, |most, along| along.abs().max(most));
    let step = way.map(|along| along as f32 / steps.max(1) as f32);
    (0..=steps)
        .map(move |nth| from + step.map(|along| (0.5 + nth as f32 * along).floor() as i32).into())
}

fn is_open(growth: &Growth<'_, '_>, from: Pos, to: Pos) -> bool {
    from == to || line(from, to).all(|at| growth.materials.is_clear(growth.level.get(at)))
}

fn build(growth: &mut Growth<'_, '_>, from: Pos, to: Pos) {
    for at in line(from, to) {
        let axis = match [(at.x - from.x).abs(), (at.z - from.z).abs()] {
            [0, 0] => Axis::Y,
            [x, z] if x >= z => Axis::X,
            _ => Axis::Z,
        };
        growth.log_along(at, axis);
    }
}

/// Half the radius, at `y`, of a ball as high as the tree.
fn width(height: i32, y: i32) -> f64 {
    let radius = height as f32 / 2.0;
    let rise = radius - y as f32;
    f64::from((radius * radius - rise * rise).max(0.0).sqrt() * 0.5)
}

impl TrunkPlacer for Fancy {
    fn place(&self, growth: &mut Growth<'_, '_>, base: Pos, height: i32) -> Vec<Anchor> {
        let height = height + 2;
        let top = base.up((f64::from(height) * TRUNK_SHARE) as i32);
        growth.soil_under(base);

        let highest = height - CLUSTER_HEIGHT;
        let mut branches = vec![Branch { foot: top, tip: base.up(highest) }];
        for y in (0..=highest).rev().take_while(|y| *y as f32 >= height as f32 * 0.3) {
            let length = width(height, y) * (f64::from(growth.random.float()) + SHORTEST_BRANCH);
            let angle = f64::from(growth.random.float() * 2.0) * std::f64::consts::PI;
            let [x, z] = [libm::sin(angle), libm::cos(angle)]
                .map(|share| (length * share + 0.5).floor() as i32);
            let tip = base.offset(x, y - 1, z);
            // The game rounds the world's y towards zero.
            let foot_y = (f64::from(tip.y) - f64::from(x * x + z * z).sqrt() * SLOPE) as i32;
            let foot = base.at_y(foot_y.min(top.y));
            if is_open(growth, tip, tip.up(CLUSTER_HEIGHT)) && is_open(growth, foot, tip) {
                branches.push(Branch { foot, tip });
            }
        }

        build(growth, base, top);
        branches.retain(|branch| f64::from(branch.foot.y - base.y) >= f64::from(height) * 0.2);
        for branch in branches.iter().filter(|branch| branch.foot != branch.tip) {
            build(growth, branch.foot, branch.tip);
        }
        branches.iter().map(|branch| Anchor::narrow(branch.tip)).collect()
    }

    fn spread(&self, height: i32) -> Spread {
        let longest = f64::from(height + 2) / 4.0 * (1.0 + SHORTEST_BRANCH);
        Spread { reach: (longest + 0.5) as i32, anchors: height + 1 }
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn logs_off_the_trunk_lie_on_their_sides() {
        for run in grown("tree_fancy") {
            assert!(logs(&run).iter().any(|at| aside(*at) > 0));
            for at in logs(&run) {
                assert_eq!(run.writes[&at].value("axis") == Some(Axis::Y), aside(at) == 0);
            }
        }
    }
}
