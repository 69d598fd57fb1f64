//! What a run shows and leaves behind.

use std::fs::File;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use chunkboard::{Area, ChunkPos};
use chunkboard_formats::map::Map;
use chunkboard_voxel::Digest;
use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressState, ProgressStyle};

use crate::BadInput;
use crate::output::{folder_of, replace, say};
use crate::product::Summary;

/// The sum of the chunks seen so far.
#[derive(Default)]
pub struct Totals {
    pub chunks: u64,
    pub digest: Digest,
    map: Option<(Map, PathBuf)>,
}

impl Totals {
    /// Refuses a picture that could not be written, before any work is spent on it.
    pub fn new(map: Option<&Path>, area: Area) -> Result<Self, BadInput> {
        map.map_or(Ok(()), |path| Self::probe(path, None))?;
        Ok(Self::unchecked(map, area))
    }

    /// The picture may be meant for the folder of a `new` world, which does not exist yet.
    pub fn probe(path: &Path, new: Option<&Path>) -> Result<(), BadInput> {
        let absolute = |it| std::path::absolute(it).ok();
        if new.is_some_and(|it| !it.exists() && absolute(it) == absolute(folder_of(path))) {
            return Ok(());
        }
        let existed = path.exists();
        let probe = File::options().append(true).create(true).open(path);
        probe.map_err(|error| BadInput(format!("cannot write {}: {error}", path.display())))?;
        if !existed {
            let _ = std::fs::remove_file(path);
        }
        Ok(())
    }

    pub fn unchecked(map: Option<&Path>, area: Area) -> Self {
        Self { map: map.map(|path| (Map::new(area), path.into())), ..Self::default() }
    }

    pub fn draws(&self) -> bool {
        self.map.is_some()
    }

    pub fn add(&mut self, pos: ChunkPos, summary: &Summary) {
        self.chunks += 1;
        self.digest += summary.digest;
        self.map.iter_mut().for_each(|(map, _)| map.add(pos, &summary.tile));
    }

    pub fn mark(&mut self, block: [i32; 2], colour: [u8; 3]) {
        self.map.iter_mut().for_each(|(map, _)| map.mark(block, colour));
    }

    pub fn write_map(&self) -> anyhow::Result<()> {
        let Some((map, path)) = &self.map else { return Ok(()) };
        replace(path, |out| map.write_png(out))
    }
}

/// Its width and its ends, in words.
pub fn extent_in_blocks(area: Area) -> String {
    let (min, max) = (area.min(), area.max());
    let [width, depth] =
        [max.x - min.x + 1, max.z - min.z + 1].map(|it| HumanCount(16 * it as u64));
    let [west, east, north, south] = [16 * min.x, 16 * max.x + 15, 16 * min.z, 16 * max.z + 15];
    format!("{width} by {depth} blocks, x {west} to {east}, z {north} to {south}")
}

/// A bar on a terminal; elsewhere, a line now and then.
pub struct Progress {
    bar: ProgressBar,
    next_line: Option<Instant>,
}

impl Progress {
    const LINE_EVERY: Duration = Duration::from_secs(5);

    pub fn new(chunks: u64) -> Self {
        let style = ProgressStyle::with_template(
            "{wide_bar} {human_pos}/{human_len} chunks, {rate} a second, {eta} left",
        );
        let rate = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
            _ = write!(out, "{}", HumanCount(state.per_sec() as u64))
        };
        let bar = ProgressBar::new(chunks)
            .with_style(style.expect("the template is valid").with_key("rate", rate));
        Self {
            bar,
            next_line: (!std::io::stderr().is_terminal())
                .then(|| Instant::now() + Self::LINE_EVERY),
        }
    }

    pub fn advance(&mut self, chunks: u64) {
        let bar = &self.bar;
        bar.inc(chunks);
        if let Some(due) = self.next_line.as_mut().filter(|due| Instant::now() >= **due) {
            *due += Self::LINE_EVERY;
            let [done, all, rate] =
                [bar.position(), bar.length().unwrap_or(0), bar.per_sec() as u64].map(HumanCount);
            say!("{done}/{all} chunks, {rate} a second, {} left", HumanDuration(bar.eta()));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
