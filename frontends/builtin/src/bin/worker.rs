//! The worker program of hosts that cannot be started as workers themselves.

fn main() -> std::process::ExitCode {
    chunkboard::worker_main(chunkboard_builtin::Recipe::worker_pipeline);
    eprintln!("This program is started by a chunkboard pool, as a worker.");
    2.into()
}
