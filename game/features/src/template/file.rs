//! A template's file. It is checked when the packs are read, and its blocks are listed when it is first
//! placed.

use std::borrow::Cow;
use std::sync::OnceLock;

use chunkboard_pack::{At, Blob, Error, Library, Result};
use chunkboard_voxel::Block;
use chunkboard_voxel::nbt::Value;
use chunkboard_voxel::structure_file::{self, StructureFile};

use super::contents::Contents;
use super::data::{final_state, text_of};
use super::placing::{self, Settings};
use super::pose::Pose;
use super::processor::random_of_block;
use crate::{Bounds, Level, Pos, Random, block};

/// In blocks. A structure block saves up to 48.
const MAX_SIDE: i32 = 512;
const MAX_PALETTES: usize = 64;
/// In all its palettes together.
const MAX_BLOCKS: usize = 1 << 22;
const MAX_UNPACKED: u64 = 32 << 20;
/// A pool of the game's own pack names this, and the pack lacks it.
const NEVER_SHIPPED: &str = "minecraft:ancient_city/walls/intact_horizontal_wall_stairs_5";

pub struct Template {
    /// As in the game, a template that no pack has is empty.
    file: Option<Blob>,
    contents: OnceLock<Contents>,
}

/// What a check of a file finds.
#[derive(Clone, Copy, Debug)]
pub struct Survey {
    pub size: [i32; 3],
    /// It has the size, and all blocks: a file may list some beyond that.
    pub extent: Bounds,
    pub blocks: usize,
    pub unpacked_bytes: usize,
}

impl Template {
    /// The one of this full name, which the value `from` needs. Its file is not read yet.
    pub fn find(library: &mut Library<'_>, name: &str, from: At<'_>) -> Self {
        let file = library.blob("structure", name, "nbt").cloned();
        if file.is_none() && name != NEVER_SHIPPED {
            let path = name.replacen(':', "/structure/", 1);
            library.warn(from, format!("no pack has data/{path}.nbt; as in the game, it is empty"));
        }
        Self { file, contents: OnceLock::new() }
    }

    /// The path of its file, if it has one.
    pub fn origin(&self) -> Option<&str> {
        self.file.as_ref().map(|file| &*file.origin)
    }

    /// The error for a file that has too much of something.
    pub fn over(&self, limit: &str) -> Error {
        self.refuse(format_args!("is over the limit of {limit}"))
    }

    fn refuse(&self, cause: impl std::fmt::Display) -> Error {
        Error::unsupported(self.origin().unwrap_or_default(), format_args!("the template {cause}"))
    }

    /// Checks its file. `with_data` gets the position, the place in the palettes and the data of each
    /// block that has some.
    pub fn survey(
        &self,
        mut with_data: impl FnMut(&StructureFile<'_>, [i32; 3], usize, Value<'_>) -> Result<()>,
    ) -> Result<Survey> {
        let mut survey =
            Survey { size: [0; 3], extent: Bounds::of_block([0; 3]), blocks: 0, unpacked_bytes: 0 };
        let Some(blob) = &self.file else { return Ok(survey) };
        let nbt = structure_file::unpack(&blob.bytes, MAX_UNPACKED)
            .map_err(|cause| self.refuse(cause))?;
        let file = StructureFile::read(&nbt).map_err(|cause| self.refuse(cause))?;
        let size = file.size().filter(|size| size.iter().all(|side| *side >= 0));
        survey.size = size.ok_or_else(|| self.refuse(structure_file::Error::lacking("a size")))?;
        survey.extent.max = survey.size.map(|side| (side - 1).max(0));
        survey.unpacked_bytes = nbt.len();

        let room = Bounds::of_block([0; 3]).grown(MAX_SIDE);
        let check = |at: [i32; 3]| {
            room.has(at).then_some(at).ok_or_else(|| self.over("512 blocks on a side"))
        };
        check(survey.size)?;
        if file.palettes().len() > MAX_PALETTES {
            return Err(self.over("64 palettes"));
        }
        let most_blocks = MAX_BLOCKS / file.palettes().len().max(1);
        for block in file.blocks().into_iter().flatten() {
            let at = check(block.at.unwrap_or_default())?;
            survey.extent = survey.extent.union(Bounds::of_block(at));
            survey.blocks += 1;
            if survey.blocks > most_blocks {
                return Err(self.over("4,194,304 blocks in all its palettes"));
            }
            if let Some(data) = block.data {
                with_data(&file, at, block.state.unwrap_or(0), data)?;
            }
        }
        file.entities().try_for_each(|entity| check(entity.block).map(drop))?;
        Ok(survey)
    }

    fn contents(&self) -> &Contents {
        // Files that cannot be read were refused when the packs were opened.
        let read = || {
            let nbt = structure_file::unpack(&self.file.as_ref()?.bytes, MAX_UNPACKED).ok()?;
            Some(Contents::of(&StructureFile::read(&nbt).ok()?))
        };
        self.contents.get_or_init(|| read().unwrap_or_default())
    }

    /// False if it is empty. It succeeds even if nothing of it lies in the clip.
    pub fn place(
        &self,
        level: &mut Level<'_>,
        random: &mut Random,
        pose: Pose,
        settings: &Settings<'_>,
    ) -> bool {
        placing::place(self.contents(), level, random, pose, settings)
    }

    /// The place and the `metadata` of each structure block in the clip whose mode is `DATA`.
    pub fn markers(&self, pose: Pose, clip: Bounds) -> impl Iterator<Item = (Pos, Cow<'_, str>)> {
        self.data_of(block!("structure_block"), pose, clip)
            .filter(|(_, data)| text_of(data, "mode").as_deref() == Some("DATA"))
            .map(|(at, data)| (at, text_of(data, "metadata").unwrap_or_default()))
    }

    /// The place of each jigsaw in the clip, and the state that is to replace it.
    pub fn final_states(&self, pose: Pose, clip: Bounds) -> impl Iterator<Item = (Pos, Block)> {
        let jigsaws = self.data_of(block!("jigsaw"), pose, clip);
        jigsaws.map(|(at, data)| (at, final_state(data).unwrap_or(Block::AIR)))
    }

    fn data_of(
        &self,
        block: Block,
        pose: Pose,
        clip: Bounds,
    ) -> impl Iterator<Item = (Pos, &[u8])> {
        let contents = self.contents();
        let palette = contents.palette(&mut random_of_block(pose.position)).unwrap_or_default();
        let found = contents.data_of(palette, block);
        found
            .map(move |(within, data)| (pose.locate(within), data))
            .filter(move |(at, _)| clip.has(*at))
    }
}
