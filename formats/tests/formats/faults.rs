//! Full disks, files that cannot be opened or never answer, and more worlds than descriptors.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::Path;
use std::process::Command;

use chunkboard::{Area, ChunkPos};
use chunkboard_formats::anvil::{Access, AnvilWorld, WorldSpec};
use chunkboard_voxel::Height;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

const POS: ChunkPos = ChunkPos::new(1, 2);

/// Limits hold for a whole process. This runs a test in one of its own, and is true only there.
fn is_alone(test: &str) -> bool {
    if std::env::var_os("CHUNKBOARD_TEST_ALONE").is_some() {
        return true;
    }
    let mut shell = Command::new("sh");
    shell.args(["-c", "trap '' XFSZ; exec \"$0\" --exact \"$1\""]);
    shell.arg(std::env::current_exe().unwrap()).arg(format!("faults::{test}"));
    let output = shell.env("CHUNKBOARD_TEST_ALONE", "1").output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && said.contains("1 passed"), "{said}");
    false
}

fn limit(resource: Resource, current: Option<u64>) {
    let maximum = getrlimit(resource).maximum;
    setrlimit(resource, Rlimit { current: current.or(maximum), maximum }).unwrap();
}

fn create(folder: &Path, access: Access) -> Result<AnvilWorld, chunkboard_formats::anvil::Error> {
    AnvilWorld::create(folder, &WorldSpec::new(0, Height::OVERWORLD, ()), access, || [0; 3])
}

#[test]
fn a_failed_write_leaves_every_chunk_readable_and_can_be_tried_again() {
    if !is_alone("a_failed_write_leaves_every_chunk_readable_and_can_be_tried_again") {
        return;
    }
    // No room at all, and writes that are cut short within a sector and after several.
    for room in [0, 100, 3 * 4096, 300_000] {
        let folder = tempfile::tempdir().unwrap();
        let world = create(folder.path(), Access::Exclusive).unwrap();
        world.write(POS, b"saved").unwrap();
        world.commit().unwrap();

        limit(Resource::Fsize, Some(3 * 4096 + room));
        let record = |pos: ChunkPos| vec![pos.x as u8 + 1; 9000];
        let places = Area::between((0, 8), (31, 15)).positions();
        let accepted: Vec<_> = places.filter(|&it| world.write(it, &record(it)).is_ok()).collect();
        assert!(world.commit().is_err() && (1..256).contains(&accepted.len()));
        let has_all = |world: &AnvilWorld| {
            accepted.iter().all(|&it| world.read_record(it).unwrap() == Some(record(it)))
        };
        assert!(has_all(&world));
        // More regions than a world keeps the tables of: reading them commits nothing.
        assert!((1..300).all(|x| world.read_record(ChunkPos::new(32 * x, 0)).unwrap().is_none()));
        let reader = AnvilWorld::open(folder.path()).unwrap();
        assert_eq!(
            [&world, &reader].map(|it| it.read_record(POS).unwrap().unwrap()),
            [b"saved"; 2]
        );
        assert!(!has_all(&reader));

        limit(Resource::Fsize, None);
        world.commit().unwrap();
        assert!(has_all(&reader));
    }
}

#[test]
fn a_thousand_worlds_are_locked_written_and_read_with_64_descriptors() {
    if !is_alone("a_thousand_worlds_are_locked_written_and_read_with_64_descriptors") {
        return;
    }
    limit(Resource::Nofile, Some(64));
    // A thousand syncs take long on a disk.
    let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
    let path = |number: usize| folder.path().join(number.to_string());
    let access = |number: usize| [Access::Exclusive, Access::Shared][number % 2];
    let worlds: Vec<_> = (0..1000).map(|it| create(&path(it), access(it)).unwrap()).collect();
    (1usize..).zip(&worlds).for_each(|(number, it)| it.write(POS, &number.to_be_bytes()).unwrap());
    let locked = (0..1000).filter(|&it| create(&path(it), Access::Exclusive).is_err());
    assert_eq!(locked.count(), 1000);
    let other_shard = create(&path(1), Access::Shared).unwrap();
    assert!(other_shard.write(POS, b"2").unwrap_err().to_string().contains("another process"));

    // While nothing can be opened, calls fail and nothing is lost.
    limit(Resource::Nofile, Some(0));
    assert!(worlds[0].commit().is_err());
    limit(Resource::Nofile, Some(64));
    worlds.iter().for_each(|it| it.commit().unwrap());
    drop((worlds, other_shard));
    for number in 0..1000 {
        let record = create(&path(number), Access::Exclusive).unwrap().read_record(POS).unwrap();
        assert_eq!(record.unwrap(), (number + 1).to_be_bytes());
    }
}

#[test]
fn a_stalled_file_holds_up_no_other_region_or_world() {
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let worlds = folders.each_ref().map(|it| create(it.path(), Access::Exclusive).unwrap());
    let pipe = folders[0].path().join("region/r.9.9.mca");
    rustix::fs::mkfifoat(rustix::fs::CWD, &pipe, rustix::fs::Mode::RWXU).unwrap();
    std::thread::scope(|scope| {
        let stalled = scope.spawn(|| worlds[0].read_record(ChunkPos::new(288, 288)));
        for x in 0..100 {
            for world in &worlds {
                let pos = ChunkPos::new(x, 0);
                world.write(pos, b"chunk").unwrap();
                assert_eq!(world.read_record(pos).unwrap().unwrap(), b"chunk");
            }
        }
        worlds[1].commit().unwrap();
        assert!(!stalled.is_finished());
        fs::File::create(&pipe).unwrap();
    });
}
