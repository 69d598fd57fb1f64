//! The built-in templates. Each stands on y = 0, centred on the origin.

use chunkboard_voxel::Block;

use super::Template;
use crate::position_hash;

fn block(name: &str) -> Block {
    name.parse().expect("presets use known blocks")
}

/// Old masonry, a fixed mix of whole, mossy and cracked bricks.
fn masonry() -> impl Fn([i32; 3]) -> Block {
    let bricks =
        ["stone_bricks", "stone_bricks", "mossy_stone_bricks", "cracked_stone_bricks"].map(block);
    move |at| bricks[position_hash(1, at) as usize % 4]
}

impl Template {
    pub(crate) const PRESETS: [&'static str; 5] = ["boulder", "ruin", "cabin", "well", "hall"];

    /// The built-in template of this name, at its usual size.
    pub fn preset(name: &str) -> Option<Self> {
        Some(match name {
            "boulder" => Self::boulder(2),
            "ruin" => Self::ruin(9, 5),
            "cabin" => Self::cabin(7, 9),
            "well" => Self::well(2),
            "hall" => Self::hall(37, 9),
            _ => return None,
        })
    }

    /// A mossy dome.
    pub fn boulder(radius: u16) -> Self {
        let (radius, stones) = (i32::from(radius), ["cobblestone", "mossy_cobblestone"].map(block));
        Self::new().shape([-radius, 0, -radius], [radius; 3], |at| {
            let inside = at.iter().map(|axis| axis * axis).sum::<i32>() <= radius * (radius + 1);
            inside.then(|| stones[position_hash(2, at) as usize % 2])
        })
    }

    /// A square floor with broken walls and a chest. Sizes are rounded up to odd, at least 5.
    pub fn ruin(size: u16, height: u16) -> Self {
        let (half, height, masonry) =
            (i32::from(size / 2).max(2), i32::from(height).max(2), masonry());
        let walls = Self::new().shape([-half, 0, -half], [half, height, half], |[x, y, z]| {
            let standing = 1 + position_hash(3, [x / 2, 0, z / 2]) % height as u64;
            let wall = x.abs().max(z.abs()) == half && x != 0 && y as u64 <= standing;
            Some(if y == 0 || wall { masonry([x, y, z]) } else { Block::AIR })
        });
        walls.chest(
            [1 - half, 1, 1 - half],
            block("chest[facing=south]"),
            "chests/underwater_ruin_small",
        )
    }

    /// A wooden house with its door to the south. Sizes are rounded up to odd, at least 5.
    pub fn cabin(width: u16, depth: u16) -> Self {
        let [w, d] = [width, depth].map(|size| i32::from(size / 2).max(2));
        let [planks, log, glass] = ["oak_planks", "spruce_log", "glass"].map(block);
        let [west, east, ridge] =
            ["spruce_stairs[facing=east]", "spruce_stairs[facing=west]", "spruce_planks"]
                .map(block);
        let shell = Self::new().shape([-w, 0, -d], [w, 4 + w, d], |[x, y, z]| {
            let (roof, side, end) = (4 + w - x.abs(), x.abs() == w, z.abs() == d);
            Some(match () {
                () if y > roof => return None,
                () if y == roof => [west, ridge, east][(x.signum() + 1) as usize],
                () if y == 0 => Block::COBBLESTONE,
                () if side && end => log,
                () if side && y == 2 && z % 2 != 0 => glass,
                () if side || end => planks,
                () => Block::AIR,
            })
        });
        shell
            .set([0, 1, d], block("oak_door[facing=north,half=lower]"))
            .set([0, 2, d], block("oak_door[facing=north,half=upper]"))
            .set([0, 3, 1 - d], block("wall_torch[facing=south]"))
            .set([w - 1, 1, 1 - d], block("crafting_table"))
            .chest(
                [1 - w, 1, 1 - d],
                block("chest[facing=south]"),
                "chests/village/village_plains_house",
            )
    }

    /// A roofed basin of water; `radius` is at least 2.
    pub fn well(radius: u16) -> Self {
        let (r, [fence, slab]) =
            (i32::from(radius).max(2), ["oak_fence", "cobblestone_slab"].map(block));
        Self::new().shape([-r, 0, -r], [r, 4, r], |[x, y, z]| {
            Some(match y {
                1 if x.abs().max(z.abs()) < r => Block::WATER,
                0 | 1 => Block::COBBLESTONE,
                4 => slab,
                _ if x.abs().min(z.abs()) == r => fence,
                _ => Block::AIR,
            })
        })
    }

    /// A pillared, lamplit room to bury. `size` is rounded up to odd, at least 9; `height` is at
    /// least 5.
    pub fn hall(size: u16, height: u16) -> Self {
        let (half, top, masonry) =
            (i32::from(size / 2).max(4), i32::from(height).max(5) - 1, masonry());
        let lamp = block("lantern[hanging=true]");
        let room = Self::new().shape([-half, 0, -half], [half, top, half], |[x, y, z]| {
            let bay = [x.rem_euclid(6), z.rem_euclid(6)];
            let solid = y == 0 || y == top || x.abs().max(z.abs()) == half || bay == [3, 3];
            Some(if solid {
                masonry([x, y, z])
            } else if bay == [0, 0] && y == top - 1 {
                lamp
            } else {
                Block::AIR
            })
        });
        room.chest([0, 1, 0], block("chest"), "chests/stronghold_corridor")
    }
}
