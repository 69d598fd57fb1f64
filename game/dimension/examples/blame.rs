//! Compares one chunk of a world that the game made with ours, and names what wrote each block that
//! differs.
//!
//! ```text
//! blame PACK BIOME_PARAMETERS WORLD DIMENSION SEED X Z
//! ```

use std::collections::{BTreeMap, HashMap};

use chunkboard::{Area, ChunkPos};
use chunkboard_dimension::{Dimension, Journal, Pos, Serial, open_packs};
use chunkboard_formats::anvil::AnvilWorld;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [pack, parameters, world, name, seed, x, z] = &arguments[..] else {
        return Err("usage: blame PACK BIOME_PARAMETERS WORLD DIMENSION SEED X Z".into());
    };
    let chunk = ChunkPos::new(x.parse()?, z.parse()?);
    let saved = AnvilWorld::open_named(world, &name.parse()?)?.read(chunk)?;
    let theirs = saved.ok_or("the world has not finished that chunk")?;
    let theirs = theirs.column();

    let dimension = Dimension::new(&open_packs([pack])?.biome_parameters(parameters)?, name)?;
    let mut serial = Serial::new(&dimension, seed.parse()?);
    let mut journal = Journal::default();
    for pos in dimension.in_order(Area::square(chunk, 3)) {
        serial.decorate(pos, Some(&mut journal))?;
    }
    let authors: HashMap<_, _> =
        journal.writes.iter().map(|(at, _, author)| (*at, &**author)).collect();

    let ours = serial.column(chunk)?;
    let corner = Pos::new(16 * chunk.x, ours.height().min_y(), 16 * chunk.z);
    let mut counts = BTreeMap::<_, u32>::new();
    for at in corner.between(corner.offset(15, 0, 15).at_y(ours.height().max_y())) {
        let (their, our) = (theirs.block(at.into()), ours.block(at.into()));
        if their != our {
            let author = authors.get(&at).copied().unwrap_or("the terrain");
            println!(
                "{} {} {}: the game has {their}, and we {our}, from {author}",
                at.x, at.y, at.z
            );
            *counts.entry(author).or_default() += 1;
        }
    }
    counts.iter().for_each(|(author, count)| println!("{count:6} from {author}"));
    Ok(())
}
