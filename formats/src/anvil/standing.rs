//! How far a stored chunk has come, and whose it is.

use chunkboard_voxel::nbt::Value;

use super::extras::{STAMP, Status};

/// The statuses before the carvers.
const BEGUN: [&str; 6] =
    ["empty", "structure_starts", "structure_references", "biomes", "noise", "surface"];

/// What a stored chunk says of itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Standing {
    /// That of the game that last saved it; 0 if it is too old to say.
    pub data_version: i32,
    /// Whether it has its terrain. If not, the game has only begun it.
    pub is_carved: bool,
    /// Whether its blocks and its light are final.
    pub is_finished: bool,
    /// Whether the game blends newer terrain into it.
    pub is_blended: bool,
    /// Whether a structure starts in it.
    pub has_starts: bool,
    /// For how many ticks players have been near it.
    pub inhabited: i64,
    /// Its [`Extras::stamp`](super::Extras::stamp), unless the game has saved it since.
    pub stamp: Option<u64>,
}

impl Standing {
    /// A chunk whose status is not known counts as carved, so that it is kept.
    pub(super) fn of(root: Value<'_>) -> Self {
        let [version, status, blending, retrogen, structures, inhabited, stamp] = root.get_all([
            "DataVersion",
            "Status",
            "blending_data",
            "below_zero_retrogen",
            "structures",
            "InhabitedTime",
            STAMP,
        ]);
        let status = status.and_then(Value::text).unwrap_or_default();
        let plain = status.strip_prefix("minecraft:").unwrap_or(&status);
        let stamp = stamp.and_then(Value::int).map(|stamp| stamp as u64);
        let starts =
            structures.and_then(|it| it.get("starts")).into_iter().flat_map(Value::entries);
        Self {
            data_version: version.and_then(Value::int).unwrap_or(0) as i32,
            is_carved: !BEGUN.contains(&plain) || retrogen.is_some() || blending.is_some(),
            is_finished: plain == "full" || stamp.is_some() && status == Status::Light.name(),
            is_blended: blending.is_some() || retrogen.is_some(),
            has_starts: starts.into_iter().any(|(_, start)| start.get("Children").is_some()),
            inhabited: inhabited.and_then(Value::int).unwrap_or(0),
            stamp,
        }
    }
}
