//! Checks that no pack makes a panic, or takes over 512 MiB or 5 CPU-seconds to load. Linux only.
//!
//! ```sh
//! cargo run -p chunkboard-density --example limits -- extremes [WORD]
//! cargo run -p chunkboard-density --example limits -- mutations [COUNT [FIRST_SEED]]
//! ```
//!
//! Without `--release`, overflows panic too, which is what this should find.

mod extremes;
mod mutations;
mod trial;

use std::path::PathBuf;
use std::process::{Command, ExitCode};

use self::mutations::Mutator;

const MAX_MIB: u64 = 512;
const MAX_SECONDS: f64 = 5.0;

fn cpu_seconds() -> f64 {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
    let ticks = stat.rsplit(')').next().unwrap().split_whitespace().skip(11).take(2);
    ticks.map(|it| it.parse::<f64>().unwrap()).sum::<f64>() / 100.0
}

fn peak_mib() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|it| it.starts_with("VmHWM")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() >> 10
}

fn is_within_bounds(seconds: f64) -> bool {
    seconds <= MAX_SECONDS && peak_mib() <= MAX_MIB
}

/// In a process of its own, so that its memory is its own. The memory includes making a chunk.
fn load(packs: &[PathBuf]) -> bool {
    let loaded = trial::load(packs, "overworld");
    let seconds = cpu_seconds();
    let outcome = loaded.map_or_else(
        |error| {
            let words = error.to_string();
            format!("refused: {}", words.rsplit(": ").next().unwrap_or_default())
        },
        |generator| {
            trial::generate(&generator, 1);
            format!("loads; a chunk takes {:.2} s", cpu_seconds() - seconds)
        },
    );
    println!("{seconds:5.2} s {:4} MiB  {outcome:.130}", peak_mib());
    is_within_bounds(seconds)
}

/// Whether this program passes with these arguments, and what it prints.
fn again(arguments: &[&str]) -> (bool, String) {
    let output = Command::new(std::env::current_exe().unwrap()).args(arguments).output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into();
    (output.status.success(), printed)
}

fn extremes(word: &str) -> bool {
    for fault in ["planted-panic", "planted-memory"] {
        assert!(!again(&[fault]).0, "{fault} was not caught");
    }
    let mut failures = 0;
    for case in extremes::ALL.iter().filter(|it| it.name.contains(word)) {
        let folder = tempfile::tempdir().unwrap();
        let pack = case.write(folder.path());
        let (passes, printed) = again(&["load", trial::EXAMPLE, pack.to_str().unwrap()]);
        let is_right = passes && printed.contains(case.outcome);
        println!(
            "{:4} {:28} {}",
            if is_right { "ok" } else { "FAIL" },
            case.name,
            printed.trim_end()
        );
        failures += usize::from(!is_right);
    }
    failures == 0
}

fn mutations(count: u64, first: u64) -> bool {
    let mutator = Mutator::new();
    let (mut loaded, mut panics, mut slowest) = (0, 0, 0f64);
    for seed in first..first + count {
        let start = cpu_seconds();
        let outcome = std::panic::catch_unwind(|| {
            let generator = mutator.load(seed);
            let seconds = cpu_seconds() - start;
            (generator.inspect(|it| trial::generate(it, seed as i64)).is_ok(), seconds)
        });
        match outcome {
            Ok((loads, seconds)) => {
                loaded += u64::from(loads);
                slowest = slowest.max(seconds);
            }
            Err(_) => {
                println!("seed {seed} made a panic");
                panics += 1;
            }
        }
    }
    println!(
        "{count} packs: {loaded} loaded and made a chunk, {panics} panics; the slowest load took {slowest:.2} s, and the peak was {} MiB",
        peak_mib()
    );
    panics == 0 && is_within_bounds(slowest)
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let number = |nth: usize, usual| arguments.get(nth).map_or(usual, |it| it.parse().unwrap());
    let passes = match arguments.first().map(String::as_str) {
        Some("extremes") => extremes(arguments.get(1).map_or("", String::as_str)),
        Some("mutations") => mutations(number(1, 20_000), number(2, 0)),
        Some("load") => {
            // A worker's stack is smaller than the main thread's.
            let packs: Vec<_> = arguments[1..].iter().map(PathBuf::from).collect();
            std::thread::spawn(move || load(&packs)).join().unwrap()
        }
        Some("planted-panic") => panic!("planted"),
        Some("planted-memory") => {
            std::hint::black_box(vec![1u8; (MAX_MIB as usize) << 20]);
            is_within_bounds(0.0)
        }
        _ => {
            eprintln!("usage: limits extremes [WORD] | mutations [COUNT [FIRST_SEED]]");
            return ExitCode::from(2);
        }
    };
    if passes { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
