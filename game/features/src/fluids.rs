//! Sets of fluids.

use chunkboard_pack::{At, Library, Registry, Result, full_name};
use chunkboard_voxel::Block;

const NAMES: [&str; 5] = ["empty", "water", "flowing_water", "lava", "flowing_lava"];

/// Some fluids, a bit for each of [`NAMES`].
#[derive(Clone, Copy)]
pub struct Fluids(u8);

fn number(name: &str) -> Option<usize> {
    NAMES.iter().position(|known| name.strip_prefix("minecraft:") == Some(known))
}

fn registry() -> Registry {
    Registry::new("fluid", |name| number(name).is_some())
}

impl Fluids {
    /// From a name, a list of names, or a `#tag`.
    pub fn read(library: &mut Library<'_>, at: At<'_>) -> Result<Self> {
        let mut bits = 0;
        for member in registry().set(library, at)? {
            let found = member.name.as_deref().and_then(number);
            bits |= 1 << found.ok_or_else(|| member.at.unknown("fluid", NAMES.into_iter()))?;
        }
        Ok(Self(bits))
    }

    /// The tag of this name, which has no `#`. It is empty if no pack has it. Errors name `from`.
    pub fn tagged(library: &mut Library<'_>, name: &str, from: At<'_>) -> Result<Self> {
        let name = full_name(name);
        if !library.has("tags/fluid", &name) {
            return Ok(Self(0));
        }
        let members = registry().tagged(library, &name, from)?;
        let numbers = members.iter().filter_map(|member| number(member.name.as_deref()?));
        Ok(Self(numbers.fold(0, |bits, number| bits | 1 << number)))
    }

    /// Whether it has the fluid that a block is or holds.
    #[inline]
    pub fn holds(self, block: Block) -> bool {
        let number = block
            .fluid()
            .map_or(0, |fluid| 1 + 2 * u8::from(fluid.is_lava) + u8::from(!fluid.is_source));
        self.0 >> number & 1 == 1
    }
}
