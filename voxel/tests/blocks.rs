//! Block states, columns, digests and NBT.

use chunkboard_voxel::nbt::{Tag, Value, Writer};
use chunkboard_voxel::*;

fn block(text: &str) -> Block {
    text.parse().unwrap()
}

#[test]
fn every_state_reads_back_from_its_name() {
    let states: Vec<Block> = (0..).map_while(Block::from_id).collect();
    assert_eq!(states.len(), 26684);
    assert!(states.iter().all(|&state| block(&state.to_string()) == state));
    let constants = [
        Block::STONE,
        Block::GRASS_BLOCK,
        Block::DIRT,
        Block::COBBLESTONE,
        Block::BEDROCK,
        Block::WATER,
        Block::LAVA,
        Block::SAND,
    ];
    assert_eq!(
        constants,
        ["stone", "grass_block", "dirt", "cobblestone", "bedrock", "water", "lava", "sand"]
            .map(block)
    );
    assert_eq!(
        (block(" Minecraft:OAK_LOG[ Axis = X ]"), "PLAINS".parse()),
        (block("130"), Ok(Biome::PLAINS))
    );
}

#[test]
fn a_wrong_name_gets_a_suggestion() {
    let error = |text: &str| text.parse::<Block>().unwrap_err().to_string();
    assert_eq!(error("stoen"), r#"unknown block "stoen"; did you mean "stone"?"#);
    assert_eq!(
        error("oak_log[axes=x]"),
        r#"unknown oak_log property "axes"; did you mean "axis"?"#
    );
    assert!(error("oak_log[axis=w]").contains("unknown oak_log axis"));
    assert!(error("oak_log[axis=x").contains("closing"));
    assert!(error("26684").contains("0 to 26683"));
}

#[test]
fn light_depends_on_the_state() {
    let emission = [
        "furnace[lit=true]",
        "furnace",
        "glow_lichen[up=true]",
        "cave_vines[berries=true]",
        "candle[candles=4,lit=true]",
    ];
    assert_eq!(emission.map(|it| block(it).emission()), [13, 0, 7, 14, 12]);
    assert!(block("oak_slab[type=double]").is_opaque() && !block("oak_slab").shades());
    assert!(block("oak_slab[waterlogged=true]").shades());
}

#[test]
fn blocks_turn_and_mirror() {
    let turn = Transform { turns: 1, ..Transform::default() };
    let mirror = Transform { mirror_x: true, ..Transform::default() };
    for (transform, from, to) in [
        (
            turn,
            "oak_stairs[facing=north,shape=inner_left]",
            "oak_stairs[facing=east,shape=inner_left]",
        ),
        (
            mirror,
            "oak_stairs[facing=east,shape=inner_left]",
            "oak_stairs[facing=west,shape=inner_right]",
        ),
        (mirror, "oak_door[facing=north,hinge=left]", "oak_door[facing=north,hinge=right]"),
        (turn, "oak_log[axis=x]", "oak_log[axis=z]"),
        (turn, "oak_fence[north=true,east=true]", "oak_fence[east=true,south=true]"),
        (turn, "rail[shape=north_east]", "rail[shape=south_east]"),
        (turn, "oak_sign[rotation=14]", "oak_sign[rotation=2]"),
        (Transform { turns: 1, ..mirror }, "chest[facing=east]", "chest[facing=north]"),
    ] {
        assert_eq!(transform.block(block(from)), block(to));
        assert_eq!(transform.undo(transform.apply([3, -7])), [3, -7]);
    }
}

#[test]
fn a_column_gives_back_what_was_put_in_and_packs_alike_however_it_was_built() {
    let mut buf = ColumnBuf::new(Height::OVERWORLD);
    let empty = buf.to_column();
    buf.paint(-60, &[0b101; 16], Block::LAVA);
    buf.set([-1, 319, -16], Block::STONE);
    let entity = BlockEntity { at: [15, -3, 0], id: "minecraft:chest", data: BlockEntity::NO_DATA };
    assert!(buf.add_entity(BlockEntity { at: [-1, -3, -16], ..entity }));
    buf.add_fluid_tick([2, -60, 9]);
    let column = buf.to_column();
    assert_eq!(
        [[2, -60, 9], [1, -60, 9], [15, 319, 0]].map(|at| column.block(at)),
        [Block::LAVA, Block::AIR, Block::STONE]
    );
    assert_eq!(column.mask(0, Mask::Bright)[4], [0b101; 16]);
    assert_eq!(column.heightmap(|it| !it.is_air())[0][..3], [-59, -64, -59]);
    assert_eq!(column.block_entities().collect::<Vec<_>>(), [entity]);
    assert_eq!(column.fluid_ticks().collect::<Vec<_>>(), [[2, -60, 9]]);

    let mut copy = ColumnBuf::from(&*column);
    let SectionView::Mixed(blocks) = column.section(0) else { panic!("it has lava and air") };
    copy.set_section(0, blocks);
    copy.set([0, 100, 0], Block::AIR);
    assert_eq!(copy.to_column(), column);
    buf.reset(Height::OVERWORLD);
    assert_eq!(buf.to_column(), empty);
}

#[test]
fn a_digest_notices_one_block_one_level_and_the_position() {
    let (mut buf, mut light) = (ColumnBuf::new(Height::OVERWORLD), LightBuf::default());
    light.reset(Height::OVERWORLD);
    let mut seen = vec![Digest::of([1, 0], &buf.to_column(), light.as_light())];
    seen.push(Digest::of([0, 1], &buf.to_column(), light.as_light()));
    buf.set([3, 3, 3], block("oak_log[axis=x]"));
    seen.push(Digest::of([0, 1], &buf.to_column(), light.as_light()));
    buf.set([3, 3, 3], block("oak_log[axis=z]"));
    seen.push(Digest::of([0, 1], &buf.to_column(), light.as_light()));
    light.set(
        LightKind::Block,
        23,
        LightSection::Mixed(&std::array::from_fn(|it| u8::from(it == 2047))),
    );
    seen.push(Digest::of([0, 1], &buf.to_column(), light.as_light()));
    assert_eq!(seen.iter().collect::<std::collections::HashSet<_>>().len(), 5);
    assert_eq!(seen.iter().copied().sum::<Digest>(), seen.into_iter().rev().sum());
}

#[test]
fn grouping_keeps_order_and_duplicates_at_negative_coordinates() {
    let items = [([-1, 0, -16], 'a'), ([0, 0, -17], 'b'), ([-16, 9, -1], 'c'), ([-1, 0, -16], 'a')];
    let groups = group_by_chunk(items, |item| item.0);
    assert_eq!(groups, [([-1, -1], vec![items[0], items[2], items[3]]), ([0, -2], vec![items[1]])]);
}

#[test]
fn nbt_agrees_with_another_library_in_both_directions() {
    let name = "Schatz \u{0} ä 😀";
    let mut out = Writer::default();
    out.compound("").string("name", name).int("n", -7).long_array("longs", &[1, u64::MAX]);
    out.list("list", Tag::Compound, 1).byte("b", -2).end().end();
    let theirs = fastnbt::nbt!({"name": name, "n": -7, "longs": [L; 1, -1], "list": [{"b": -2i8}]});
    assert_eq!(fastnbt::from_bytes::<fastnbt::Value>(&out.0).unwrap(), theirs);

    let bytes = fastnbt::to_bytes(&theirs).unwrap();
    let [text, n, list] =
        Value::root(&bytes).unwrap().get_all(["name", "n", "list"]).map(Option::unwrap);
    assert_eq!((text.text().unwrap(), n.int()), (name.into(), Some(-7)));
    assert_eq!(list.items().map(|it| it.get("b")?.int()).collect::<Vec<_>>(), [Some(-2)]);
    assert!((0..bytes.len()).all(|len| Value::root(&bytes[..len]).is_err()));
}

#[test]
fn nbt_that_nests_without_end_or_counts_without_content_is_refused() {
    assert!(Value::root(&[10, 0, 0].repeat(100_000)).unwrap_err().to_string().contains("512"));
    assert!(Value::root(&[10, 0, 0, 9, 0, 0, 0, 127, 255, 255, 255, 0]).is_err());
}

#[test]
fn a_column_keeps_its_marks_and_the_names_of_its_custom_biomes() {
    let mut chunk = ColumnBuf::new(Height::OVERWORLD);
    let names = ["isles:dunes", "minecraft:desert", "isles:reef", "isles:dunes"];
    let biomes = names.map(|it| chunk.biome_named(it));
    chunk.set_biomes(3, &std::array::from_fn(|at| biomes[at % 4]));
    [[17, 5, 2], [3, -64, 4], [1, 5, 2], [0, 320, 0]].into_iter().for_each(|at| chunk.add_mark(at));
    chunk.add_mark([9, 9, 9]);
    chunk.add_fluid_tick([1, 2, 3]);
    let column = ColumnBuf::from(&*chunk.to_column()).to_column();
    assert_eq!(column, chunk.to_column());
    assert!(column.marks().eq([[3, -64, 4], [1, 5, 2], [9, 9, 9]]));
    assert!(column.fluid_ticks().eq([[1, 2, 3]]));
    assert_eq!(biomes.map(|it| column.biome_name(it)), names);
    assert_eq!(Release::default().check(&column), Ok(()));
    let more = (0..200).map(|it| chunk.biome_named(&format!("a:{it}")));
    assert_eq!(more.filter(|&it| it == Biome::PLAINS).count(), 200 - 126);
}

#[test]
fn a_pots_sherds_are_named_by_side_from_26_3_and_listed_before() {
    let mut listed = Writer::default();
    let sherds = ["minecraft:angler_pottery_sherd", "minecraft:brick", "b", "c"];
    sherds.iter().fold(listed.list("sherds", Tag::String, 4), |out, it| out.text(it)).end();
    let convert = |data: &[u8], from, to| {
        BlockEntity { at: [0; 3], id: "minecraft:decorated_pot", data }.converted(from, to).data
    };
    let named = convert(&listed.0, 3955, 5023);
    let sides = Value::compound(&named).unwrap().get("sherds").unwrap();
    let sides = sides.get_all(["back", "left", "right", "front"]);
    assert_eq!(sides.map(|it| it.unwrap().get("id").unwrap().text().unwrap()), sherds);
    assert_eq!([convert(&named, 5023, 4903), convert(&listed.0, 3955, 4903)], [&listed.0[..]; 2]);
}
