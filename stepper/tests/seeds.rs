//! Seeds and generators against vectors from elsewhere.

use chunkboard_stepper::{
    ChunkPos, DecorationSeed, FeatureIndex, FeatureRng, RngKind, Step, parse_seed,
};

type Derive = fn(DecorationSeed, Step, FeatureIndex) -> i64;

/// Rows of the Java vectors that `derive` gets wrong, or `None` without the file.
fn wrong_rows(derive: Derive) -> Option<usize> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/java-seeds.tsv");
    let Ok(table) = std::fs::read_to_string(path) else {
        eprintln!("skipped: {path} is absent");
        return None;
    };
    assert_eq!(table.lines().count(), 133);
    let wrong = table.lines().skip(1).filter(|line| {
        let (source, numbers) = line.split_once('\t').unwrap();
        let row: Vec<i64> = numbers.split('\t').map(|cell| cell.parse().unwrap()).collect();
        let kind = if source == "legacy" { RngKind::JavaLegacy } else { RngKind::JavaXoroshiro };
        let seed = DecorationSeed::new(kind, row[0], ChunkPos::new(row[1] as i32, row[2] as i32));
        let index = FeatureIndex::new(row[4] as u16).unwrap();
        let feature = derive(seed, Step::ALL[row[3] as usize], index);
        let mut rng = FeatureRng::new(kind, feature);
        let draws = [rng.next_int(16), rng.next_int(1000), rng.next_float().to_bits() as i32];
        let [a, b, c] = draws.map(i64::from);
        [seed.get(), feature, a, b, c, rng.next_long()] != row[5..]
    });
    Some(wrong.count())
}

#[test]
fn java_generators_match_every_vector() {
    if let Some(wrong) = wrong_rows(DecorationSeed::feature_seed) {
        assert_eq!(wrong, 0);
    }
}

/// Distinct first draws among 11 steps × 20 features of one chunk.
fn distinct_streams(derive: Derive) -> usize {
    let seed = DecorationSeed::new(RngKind::ChaCha8, 42, ChunkPos::new(-3, 9));
    let features = Step::ALL.into_iter().flat_map(|step| (0..20).map(move |index| (step, index)));
    let draws = features.map(|(step, index)| {
        let feature = derive(seed, step, FeatureIndex::new(index).unwrap());
        FeatureRng::new(RngKind::ChaCha8, feature).next_long()
    });
    draws.collect::<std::collections::HashSet<_>>().len()
}

#[test]
fn every_feature_of_every_step_has_its_own_stream() {
    assert_eq!(distinct_streams(DecorationSeed::feature_seed), 220);
}

#[test]
fn planted_seed_that_ignores_the_step_is_caught() {
    let faulty: Derive = |seed, _, index| seed.feature_seed(Step::RawGeneration, index);
    assert_eq!(distinct_streams(faulty), 20);
    assert_ne!(wrong_rows(faulty), Some(0));
}

#[test]
fn chacha8_gives_the_published_keystream_for_a_zero_key() {
    let mut rng = FeatureRng::new(RngKind::ChaCha8, 0);
    let stream = [(); 4].map(|()| rng.next_u32().swap_bytes());
    assert_eq!(stream, [0x3e00_ef2f, 0x895f_40d6, 0x7f5b_b8e8, 0x1f09_a5a1]);
}

#[test]
fn legacy_doubles_are_javas() {
    assert_eq!(FeatureRng::new(RngKind::JavaLegacy, 0).next_double(), 0.730967787376657);
}

#[test]
fn text_seeds_hash_as_in_java() {
    assert_eq!(parse_seed("chunkboard"), -1522906983);
    assert_eq!(parse_seed("naïve 🌍"), 1285307718);
    assert_eq!(parse_seed("-9223372036854775808"), i64::MIN);
}

#[test]
fn a_step_holds_fewer_than_ten_thousand_features() {
    assert!(FeatureIndex::new(9_999).is_some());
    assert!(FeatureIndex::new(10_000).is_none());
}
