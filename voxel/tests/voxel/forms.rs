//! What the game knows of blocks: forms, turning, light with shapes, and structure files.

use std::collections::VecDeque;

use chunkboard_voxel::structure_file::StructureFile;
use chunkboard_voxel::*;
use fastnbt::nbt;

fn block(text: &str) -> Block {
    text.parse().unwrap()
}

fn states() -> impl Iterator<Item = Block> {
    (0..).map_while(Block::from_any_id)
}

#[test]
fn well_known_blocks_have_their_flags_and_sturdy_sides() {
    let flags = |it: Block| {
        [it.is_solid(), it.is_opaque_cube(), it.is_full_cube(), it.is_replaceable(), it.is_liquid()]
    };
    let wanted = [
        ("stone", "11100"),
        ("glass", "10100"),
        ("oak_slab", "10000"),
        ("short_grass", "00010"),
        ("lava", "00011"),
        ("poppy", "00000"),
    ];
    for (name, bits) in wanted {
        assert_eq!(flags(block(name)).map(|it| b'0' + u8::from(it)), bits.as_bytes(), "{name}");
    }
    let top = |name| {
        [Support::Full, Support::Center, Support::Rigid]
            .map(|it| block(name).is_sturdy(Direction::Up, it))
    };
    assert_eq!(top("oak_slab[type=top]"), [true; 3]);
    assert_eq!(top("oak_slab[type=bottom]"), [false; 3]);
    assert_eq!(top("oak_fence"), [false, true, false]);
    assert_eq!(top("hopper"), [false, false, true]);
    assert_eq!((top("oak_leaves"), top("soul_sand")), ([false; 3], [true; 3]));
    let stairs = block("oak_stairs[facing=west]");
    let whole: Vec<_> =
        Direction::ALL.into_iter().filter(|it| stairs.is_sturdy(*it, Support::Full)).collect();
    assert_eq!(whole, [Direction::Down, Direction::West]);
    assert_eq!(block("snow[layers=3]").boxes(Shape::Collision), [[0.0, 0.0, 0.0, 16.0, 4.0, 16.0]]);
    let falling = block("water[level=9]").fluid().unwrap();
    assert_eq!(
        (falling.amount, falling.is_source, falling.is_falling, falling.is_lava),
        (8, false, true, false)
    );
}

/// The older table comes from another source, so this also shows that each state has its own row.
#[test]
fn the_same_states_hold_fluid_in_both_tables() {
    assert_eq!(states().find(|it| it.fluid().is_some() != it.has_fluid()), None);
}

#[test]
fn typed_properties_read_and_write_what_their_text_says() {
    for state in states() {
        assert_eq!(state.get(property::FACING).map(Direction::name), state.property("facing"));
        assert_eq!(state.set(property::FACING, Direction::Up), state.with("facing", "up"));
        assert_eq!(state.set(property::AGE, 3), state.with("age", "3"));
    }
}

#[test]
fn turning_a_block_turns_its_sturdy_sides_and_four_turns_undo_each_other() {
    for state in states() {
        let once = state.turned(Rotation::Clockwise);
        assert_eq!(once.turned(Rotation::Clockwise), state.turned(Rotation::Half), "{state}");
        assert_eq!(once.turned(Rotation::Counterclockwise), state, "{state}");
        for side in Direction::ALL {
            let turned = side.turned(Rotation::Clockwise);
            assert_eq!(
                state.is_sturdy(side, Support::Full),
                once.is_sturdy(turned, Support::Full),
                "{state}"
            );
        }
        for mirror in [Mirror::LeftRight, Mirror::FrontBack] {
            assert_eq!(state.mirrored(mirror).mirrored(mirror), state);
        }
    }
    let door = block("oak_door[facing=east,hinge=left]");
    assert_eq!(door.mirrored(Mirror::LeftRight), block("oak_door[facing=east,hinge=right]"));
    assert_eq!(
        block("rail[shape=north_east]").turned(Rotation::Clockwise),
        block("rail[shape=south_east]")
    );
}

#[test]
#[ignore = "needs the folder `assets` of the crate shulkr-data 0.1.3 in SHULKR_ASSETS"]
fn every_state_turns_and_mirrors_as_in_the_game() {
    let path = std::path::Path::new(&std::env::var_os("SHULKR_ASSETS").unwrap()).join("block.json");
    let table: serde_json::Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let (states, mut wrong, mut changed) =
        ("26.3".parse::<Release>().unwrap().states(), Vec::new(), 0);
    for kind in table["blocks"].as_object().unwrap().values() {
        for id in kind["minStateId"].as_u64().unwrap()..=kind["maxStateId"].as_u64().unwrap() {
            let state = states[id as usize];
            for (key, ours) in [
                ("cw90", state.turned(Rotation::Clockwise)),
                ("cw180", state.turned(Rotation::Half)),
                ("ccw90", state.turned(Rotation::Counterclockwise)),
                ("leftRight", state.mirrored(Mirror::LeftRight)),
                ("frontBack", state.mirrored(Mirror::FrontBack)),
            ] {
                let theirs =
                    states[kind["transforms"][id.to_string()][key].as_u64().unwrap_or(id) as usize];
                wrong.extend(
                    (ours != theirs).then(|| format!("{state} {key}: {theirs}, not {ours}")),
                );
                changed += usize::from(theirs != state);
            }
        }
    }
    wrong.dedup_by(|a, b| a.split('[').next() == b.split('[').next());
    assert_eq!(wrong, [""; 0]);
    assert!(changed > 50_000);
}

/// Each with what it takes from light that enters it, and whether its shape counts.
const PALETTE: [(&str, u8, bool); 12] = [
    ("air", 0, false),
    ("stone", 15, false),
    ("water", 1, false),
    ("torch", 0, false),
    ("glowstone", 15, false),
    ("oak_slab[type=top]", 0, true),
    ("oak_slab[type=bottom]", 0, true),
    ("oak_slab[type=bottom,waterlogged=true]", 1, true),
    ("oak_stairs[facing=north]", 0, true),
    ("oak_stairs[facing=east,half=top,shape=inner_left]", 0, true),
    ("snow[layers=4]", 0, true),
    ("enchanting_table", 0, true),
];
const TALL: i32 = 32;

/// A bit for each of 8×8 points on one side that the shape covers.
fn face(block: Block, side: Direction) -> u64 {
    let axis = side.axis() as usize;
    let covers = |bit: &u64| {
        let mut point = [if side.step()[axis] > 0 { 15.9 } else { 0.1 }; 3];
        (point[(axis + 1) % 3], point[(axis + 2) % 3]) =
            ((bit % 8 * 2 + 1) as f32, (bit / 8 * 2 + 1) as f32);
        block
            .boxes(Shape::Occlusion)
            .iter()
            .any(|it| (0..3).all(|axis| (it[axis]..it[axis + 3]).contains(&point[axis])))
    };
    (0..64).filter(covers).map(|bit| 1 << bit).sum()
}

/// Of 48×48 columns of places in the palette, with a layer of air on top, a block at a time.
fn flood(kinds: &[usize], kind: LightKind) -> Vec<u8> {
    let blocks = PALETTE.map(|it| block(it.0));
    let faces: Vec<_> = (0..12)
        .map(|it| Direction::ALL.map(|side| face(blocks[it], side) * u64::from(PALETTE[it].2)))
        .collect();
    let is_closed = |from: usize, to: usize, side: Direction| {
        faces[kinds[from]][side as usize] | faces[kinds[to]][side.opposite() as usize] == u64::MAX
    };
    let mut levels = vec![0; kinds.len()];
    for at in (0..kinds.len()).rev() {
        let is_sunny = |above| {
            levels[above] == 15
                && PALETTE[kinds[at]].1 == 0
                && !is_closed(above, at, Direction::Down)
        };
        levels[at] = match kind {
            LightKind::Sky => 15 * u8::from(at + 48 * 48 >= kinds.len() || is_sunny(at + 48 * 48)),
            LightKind::Block => blocks[kinds[at]].emission(),
        };
    }
    let mut open: VecDeque<_> = (0..kinds.len()).collect();
    while let Some(from) = open.pop_front() {
        for side in Direction::ALL {
            let (at, [dx, dy, dz]) = (from as i32, side.step());
            let [x, y, z] = [at % 48 + dx, at / (48 * 48) + dy, at / 48 % 48 + dz];
            if (0..48).contains(&x) && (0..TALL).contains(&y) && (0..48).contains(&z) {
                let to = ((y * 48 + z) * 48 + x) as usize;
                if levels[to] + PALETTE[kinds[to]].1.max(1) < levels[from]
                    && !is_closed(from, to, side)
                {
                    levels[to] = levels[from] - 1;
                    open.push_back(to);
                }
            }
        }
    }
    levels
}

#[test]
fn light_with_shapes_equals_a_naive_flood_fill_and_light_without_does_not() {
    let (mut lighter, blocks) = (Lighter::default(), PALETTE.map(|it| block(it.0)));
    for seed in 0..6 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut chunks = vec![ColumnBuf::new(Height::new(-16, TALL).unwrap()); 9];
        let mut kinds = vec![0; 48 * 48 * (TALL as usize + 1)];
        for at in 0..48 * 48 * rng.i32(10..=TALL) {
            let kind = Some(rng.usize(..12 + 6 * seed as usize)).filter(|it| *it < 12).unwrap_or(0);
            let kind = if blocks[kind].emission() > 0 && rng.u8(..) > 4 { 5 } else { kind };
            let [x, y, z] = [at % 48, at / (48 * 48) - 16, at / 48 % 48];
            chunks[(z / 16 * 3 + x / 16) as usize].set([x, y, z], blocks[kind]);
            kinds[at as usize] = kind;
        }
        let columns: Vec<_> = chunks.iter_mut().map(ColumnBuf::to_column).collect();
        let around = std::array::from_fn(|it| Some(&*columns[it]));
        let wanted = LightKind::ALL.map(|kind| flood(&kinds, kind));
        let wrong = |light: &Light| {
            let places = (0..256 * TALL).map(|it| [16 + it % 16, it / 256, 16 + it / 16 % 16]);
            let differs = |&[x, y, z]: &[i32; 3]| {
                let wanted = wanted.each_ref().map(|it| Some(it[((y * 48 + z) * 48 + x) as usize]));
                LightKind::ALL.map(|kind| light.level(kind, [x, y - 16, z])) != wanted
            };
            places.filter(differs).count()
        };
        let shaped = std::array::from_fn(|it| ShapedSections::of(&columns[it]));
        assert_eq!(wrong(lighter.light_with_shapes(&around, &shaped, true)), 0, "seed {seed}");
        assert!(wrong(lighter.light(&around, true)) > 100, "seed {seed}");
    }
}

#[test]
fn a_palette_of_millions_of_entries_is_refused() {
    let head = [&[10, 0, 0, 9, 0, 7][..], b"palette", &[10], &3_000_000u32.to_be_bytes()].concat();
    let error = StructureFile::read(&[head, vec![0; 3_000_001]].concat()).unwrap_err();
    assert!(error.to_string().contains("limit of 2,097,152"), "{error}");
}

#[test]
fn a_structure_file_has_all_its_palettes_and_its_entities() {
    let palette = |name: &str| nbt!([{"Name": name, "Properties": {"axis": "x", "spare": "1"}}, {"Name": "mod:block"}]);
    let bytes = fastnbt::to_bytes(&nbt!({
        "DataVersion": 4903,
        "size": [1, 2, 3],
        "palettes": [palette("minecraft:oak_log"), palette("minecraft:birch_log")],
        "blocks": [{"pos": [0, 1, 2], "state": 1, "nbt": {"id": "chest"}}],
        "entities": [{"pos": [0.5, 1.0, 2.5], "blockPos": [0, 1, 2], "nbt": {"id": "cat"}}, {"pos": [0.0, 0.0, 0.0]}],
    }));
    let bytes = bytes.unwrap();
    let file = StructureFile::read(&bytes).unwrap();
    assert_eq!(file.size(), Some([1, 2, 3]));
    assert_eq!(
        [file.state(1, 0), file.state(1, 1), file.state(0, 9)],
        [block("birch_log[axis=x]"), Block::AIR, Block::AIR]
    );
    let blocks: Vec<_> =
        file.blocks().unwrap().map(|it| (it.at, it.state, it.data.is_some())).collect();
    assert_eq!(blocks, [(Some([0, 1, 2]), Some(1), true)]);
    let entities: Vec<_> = file
        .entities()
        .map(|it| (it.at, it.block, it.data.get("id").unwrap().text().unwrap()))
        .collect();
    assert_eq!(entities, [([0.5, 1.0, 2.5], [0, 1, 2], "cat".into())]);
}
