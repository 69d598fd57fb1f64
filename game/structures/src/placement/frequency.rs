//! The share of its places that a set keeps.

use chunkboard_pack::random::{Bits, Legacy};
use chunkboard_pack::{At, Result};

use crate::name::one_of;
use crate::random::Seed;

/// The three old ones keep structures where earlier releases of the game had them.
#[derive(Clone, Copy)]
enum Method {
    Usual,
    Outposts,
    Treasure,
    Mineshafts,
}

const METHODS: [(&str, Method); 4] = [
    ("default", Method::Usual),
    ("legacy_type_1", Method::Outposts),
    ("legacy_type_2", Method::Treasure),
    ("legacy_type_3", Method::Mineshafts),
];
const TREASURE_SALT: i32 = 10_387_320;

pub(super) struct Frequency {
    share: f32,
    method: Method,
    salt: i32,
}

impl Frequency {
    pub fn read(at: At<'_>, salt: i32) -> Result<Self> {
        let share = at.maybe("frequency").map_or(Ok(1.0), |it| it.float_in(0.0..=1.0))?;
        let method = at.maybe("frequency_reduction_method");
        Ok(Self {
            share,
            method: method.map_or(Ok(Method::Usual), |it| one_of(it, &METHODS))?,
            salt,
        })
    }

    #[inline]
    pub fn passes(&self, seed: Seed, chunk @ [x, z]: [i32; 2]) -> bool {
        self.share >= 1.0
            || match self.method {
                // The game has the salt where x belongs.
                Method::Usual => seed.salted([self.salt, x], z).float() < self.share,
                Method::Outposts => {
                    let mut random = Legacy::new(i64::from((x >> 4) ^ (z >> 4 << 4)) ^ seed.world);
                    random.next_u32();
                    random.below(((1.0 / self.share) as i32).max(1)) == 0
                }
                Method::Treasure => seed.salted(chunk, TREASURE_SALT).float() < self.share,
                Method::Mineshafts => seed.of_chunk(chunk).double() < self.share.into(),
            }
    }
}
