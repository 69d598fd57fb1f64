//! The `mesh` command.

use std::time::Instant;

use anyhow::{anyhow, bail};
use chunkboard::{Band, ChunkPos};
use chunkboard_builtin::Choices;
use chunkboard_formats::gltf::Writer;
use chunkboard_voxel::Digest;
use indicatif::{HumanBytes, HumanCount};
use serde_json::json;

use crate::output::{folder_of, print, replace, say};
use crate::product::Product;
use crate::report::Progress;
use crate::{BadInput, args, interrupted};

/// Far more than a file can hold of real terrain. It catches a radius given in blocks.
const MAX_CHUNKS: u64 = 1 << 20;

pub fn run(options: &args::Mesh, json: bool) -> anyhow::Result<()> {
    let (start, path) = (Instant::now(), &options.out);
    let (seed, recipe) = options.world.resolve(Choices::default())?;
    let source = args::source(&recipe)?;
    let (pipeline, pieces) = Product::Meshes.pipeline(&recipe, &source)?;
    let area = options.world.part.area(pipeline.limit())?;
    let chunks = area.count();
    if chunks > MAX_CHUNKS {
        let chunks = HumanCount(chunks);
        bail!(BadInput(format!(
            "{chunks} chunks do not fit in a glTF file; a radius counts chunks of 16 blocks, not blocks"
        )));
    }
    let cannot = |error: std::io::Error| format!("cannot write {}: {error}", path.display());
    if path.is_dir() {
        bail!(BadInput(cannot(std::io::ErrorKind::IsADirectory.into())));
    }
    let scratch =
        tempfile::tempfile_in(folder_of(path)).map_err(|error| BadInput(cannot(error)))?;
    let (min, max) = (area.min(), area.max());
    let mut writer =
        Writer::new(scratch, ChunkPos::new(min.x.midpoint(max.x), min.z.midpoint(max.z)));

    let pool = options.pool.builder(pipeline, &source).start()?;
    say!("Seed {seed}: {} chunks, {area}.", HumanCount(chunks));
    let (mut digest, mut progress) = (Digest::default(), Progress::new(chunks));
    for piece in pool.world(seed).stream(pieces, area, Band::Idle)? {
        if interrupted() {
            say!("Interrupted; {} was not written.", path.display());
            return Ok(());
        }
        let piece = piece?;
        let pos @ ChunkPos { x, z, .. } = piece.pos();
        digest += Digest::default().and(bytemuck::bytes_of(&[x, z])).and(&piece);
        writer.add(pos, &piece).map_err(|error| anyhow!(cannot(error)))?;
        progress.advance(1);
    }
    drop(progress);
    pool.shutdown()?;

    let quads = writer.quads();
    replace(path, |out| writer.finish(out))?;
    let bytes = path.metadata()?.len();
    if json {
        let (digest, seconds) = (digest.to_string(), start.elapsed().as_secs_f64());
        print(
            &json!({ "digest": digest, "chunks": chunks, "quads": quads, "bytes": bytes, "seconds": seconds }),
        )?;
    } else {
        say!("Wrote {} quads, {}, to {}.", HumanCount(quads), HumanBytes(bytes), path.display());
        print(&format_args!("{chunks} chunks, mesh digest {digest}"))?;
    }
    Ok(())
}
