//! Fields that can be spelt in more than one way.

use serde::{Deserialize, Deserializer, de};

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a whole number of up to 64 bits, or text")]
enum Scalar {
    Number(i64),
    Text(String),
}

pub(super) fn seed<'a, D: Deserializer<'a>>(input: D) -> Result<Option<i64>, D::Error> {
    Ok(Option::deserialize(input)?.map(|seed| match seed {
        Scalar::Number(seed) => seed,
        Scalar::Text(text) => chunkboard_stepper::parse_seed(&text),
    }))
}

pub(super) fn level<'a, D: Deserializer<'a>>(input: D) -> Result<Option<i32>, D::Error> {
    match Option::deserialize(input)? {
        None => Ok(None),
        Some(Scalar::Text(text)) if text == "none" => Ok(None),
        Some(Scalar::Number(y @ -4096..=4096)) => Ok(Some(y as i32)),
        Some(_) => Err(de::Error::custom("lava_level must be from -4096 to 4096, or \"none\"")),
    }
}

pub(super) fn one() -> u16 {
    1
}
