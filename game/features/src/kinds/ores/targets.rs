//! What an ore replaces, and with what.

use crate::prelude::*;

/// The game's limit on an ore's `size`.
pub const MAX_SIZE: usize = 64;

pub struct Target {
    pub test: RuleTest,
    pub state: Block,
}

impl Target {
    pub fn read_all(reader: &mut Reader<'_>, config: At<'_>) -> Result<Vec<Self>> {
        let read = |target: At<'_>| {
            let test = RuleTest::read(reader, target.get("target")?)?;
            Ok(Self { test, state: reader.state(target.get("state")?)? })
        };
        config.get("targets")?.list()?.map(read).collect()
    }
}

/// The settings of `ore` and `scattered_ore`.
pub struct Deposit {
    pub size: i32,
    targets: Vec<Target>,
    /// That a block beside air is left out.
    discard_chance: f32,
}

impl Deposit {
    pub fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Self> {
        Ok(Self {
            size: config.get("size")?.int_in(0..=MAX_SIZE as i32)?,
            targets: Target::read_all(reader, config)?,
            discard_chance: config.get("discard_chance_on_air_exposure")?.float_in(0.0..=1.0)?,
        })
    }

    /// The state of the first target that takes the block there. Each that matches it draws whether
    /// air matters, unless that is certain.
    #[inline]
    pub fn state(&self, level: &Level<'_>, random: &mut Random, at: Pos) -> Option<Block> {
        let old = level.get(at);
        let takes = |target: &&Target| {
            target.test.test(old, random) && !(self.shuns_air(random) && is_exposed(level, at))
        };
        self.targets.iter().find(takes).map(|target| target.state)
    }

    /// Whether a block's own state decides what it becomes.
    pub fn is_plain(&self) -> bool {
        self.discard_chance == 0.0 && self.targets.iter().all(|it| it.test.probability.is_none())
    }

    /// What a block becomes, if it [is plain](Self::is_plain).
    #[inline]
    pub fn plain(&self, old: Block) -> Option<Block> {
        self.targets.iter().find(|target| target.test.matches(old)).map(|target| target.state)
    }

    #[inline]
    fn shuns_air(&self, random: &mut Random) -> bool {
        let chance = self.discard_chance;
        chance > 0.0 && (chance >= 1.0 || random.float() < chance)
    }
}

fn is_exposed(level: &Level<'_>, at: Pos) -> bool {
    Direction::ALL.into_iter().any(|side| level.is_air(at.beside(side)))
}
