//! Compares one chunk of a world that the game made with ours, and names what wrote each block that
//! differs. Nobody knows in which order the game decorated the chunks around it, so it takes the closest
//! of several. What remains is the work of a rare order, of the game's ticks, or a fault.
//!
//! ```text
//! blame PACK BIOME_PARAMETERS WORLD DIMENSION SEED X Z
//! ```

use std::collections::{BTreeMap, HashMap};

use chunkboard::{Area, ChunkPos};
use chunkboard_dimension::{Dimension, Journal, Pos, Serial, open_packs};
use chunkboard_formats::anvil::AnvilWorld;
use chunkboard_voxel::Column;

const ORDERS: u64 = 24;

fn places(chunk: ChunkPos, column: &Column) -> impl Iterator<Item = Pos> {
    let corner = Pos::new(16 * chunk.x, column.height().min_y(), 16 * chunk.z);
    corner.between(corner.offset(15, 0, 15).at_y(column.height().max_y()))
}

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
    let mut order = dimension.in_order(Area::square(chunk, 2));
    let mut closest: Option<(Vec<Pos>, Box<Column>, Journal)> = None;
    for nth in 0..ORDERS {
        let mut serial = Serial::new(&dimension, seed.parse()?);
        let mut journal = Journal::default();
        for pos in &order {
            serial.decorate(*pos, Some(&mut journal))?;
        }
        let ours = serial.column(chunk)?;
        let differs = |at: &Pos| theirs.block((*at).into()) != ours.block((*at).into());
        let differing: Vec<_> = places(chunk, theirs).filter(differs).collect();
        if closest.as_ref().is_none_or(|(fewest, ..)| differing.len() < fewest.len()) {
            eprintln!("order {nth}: {} blocks differ", differing.len());
            closest = Some((differing, ours, journal));
        }
        fastrand::Rng::with_seed(nth).shuffle(&mut order);
    }

    let (differing, ours, journal) = closest.ok_or("no order was tried")?;
    let authors: HashMap<_, _> =
        journal.writes.iter().map(|(at, _, author)| (*at, &**author)).collect();
    let mut counts = BTreeMap::<_, u32>::new();
    for at in differing {
        let (their, our) = (theirs.block(at.into()), ours.block(at.into()));
        let author = authors.get(&at).copied().unwrap_or("the terrain");
        println!("{} {} {}: the game has {their}, and we {our}, from {author}", at.x, at.y, at.z);
        *counts.entry(author).or_default() += 1;
    }
    counts.iter().for_each(|(author, count)| println!("{count:6} from {author}"));
    Ok(())
}
