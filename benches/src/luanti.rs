//! Luanti's mapgen v7, timed from inside by a small mod.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Context;

const PROGRAMS: [&str; 4] = [
    "/usr/games/luantiserver",
    "/usr/games/minetestserver",
    "/usr/bin/luantiserver",
    "/usr/bin/minetestserver",
];

pub fn program() -> Option<&'static Path> {
    PROGRAMS.into_iter().map(Path::new).find(|it| it.exists())
}

/// Generates `side`×400×`side` nodes, a whole number of its 80-node chunks. Returns chunks of
/// 16×384×16 per CPU-second, start-up and shutdown not counted.
pub fn chunks_per_cpu_second(program: &Path, side: u32) -> anyhow::Result<f64> {
    let home = tempfile::tempdir()?;
    let (world, config) = (home.path().join("world"), home.path().join("server.conf"));
    let timer = world.join("worldmods/timer");
    fs::create_dir_all(&timer)?;
    fs::write(
        world.join("world.mt"),
        "gameid = minetest\nbackend = dummy\nplayer_backend = dummy\nauth_backend = files\n",
    )?;
    let port = std::net::UdpSocket::bind("127.0.0.1:0")?.local_addr()?.port();
    let settings = "mg_name = v7\nfixed_map_seed = 42\nnum_emerge_threads = 1\nmg_flags = caves,dungeons,light,decorations,biomes,ores";
    fs::write(
        &config,
        format!(
            "{settings}\nbind_address = 127.0.0.1\nport = {port}\nipv6_server = false\nserver_announce = false\n"
        ),
    )?;
    let end = side as i32 - 33;
    let script = format!(
        r#"minetest.after(0, function()
          local start = os.clock()
          minetest.emerge_area({{x = -32, y = -112, z = -32}}, {{x = {end}, y = 287, z = {end}}}, function(_, _, left)
            if left == 0 then
              minetest.safe_file_write(minetest.get_worldpath() .. "/seconds", tostring(os.clock() - start))
              minetest.request_shutdown()
            end
          end)
        end)"#
    );
    fs::write(timer.join("init.lua"), script)?;
    let output = Command::new(program)
        .env("HOME", home.path())
        .arg("--world")
        .arg(&world)
        .arg("--config")
        .arg(config)
        .output()?;
    let seconds = fs::read_to_string(world.join("seconds"))
        .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
    Ok(f64::from(side * side * 400) / f64::from(16 * 384 * 16) / seconds.parse::<f64>()?)
}
