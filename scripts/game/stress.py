"""Kills `pregenerate` and fills its disk, and checks what it leaves. See scripts/stress-pregenerate."""

import json
import math
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from anvil import SECTOR, Position, parse, read_region

REGIONS = "dimensions/minecraft/overworld/region"
OWN_PACKS = ["game/density/example-pack", "game/features/sample-pack", "frontends/cli/tests/grove"]
BEGUN = {"empty", "structure_starts", "structure_references", "biomes", "noise", "surface"}
DATA_VERSION = 4903
# So far from the game's carved chunks lies the middle of an area, whose radius is the same.
GAP = 4
# What a disk has left when it is about to fill up.
ROOM = 96 << 10

Records = dict[Position, bytes]


def require(condition: bool, fault: str) -> None:
    if not condition:
        sys.exit(f"error: {fault}")


def records(world: Path) -> Records:
    """The overworld's chunks as they are stored."""
    found = {}
    for path in (world / REGIONS).glob("*.mca"):
        data = path.read_bytes()
        x, z = (32 * int(axis) for axis in path.name.split(".")[1:3])
        for place in range(1024 if data else 0):
            if start := SECTOR * int.from_bytes(data[4 * place : 4 * place + 3], "big"):
                end = start + 4 + int.from_bytes(data[start : start + 4], "big")
                require(end <= len(data), f"{path}: entry {place} points past the end")
                found[x + place % 32, z + place // 32] = data[start:end]
    return found


def changed(before: Records, after: Records) -> list[Position]:
    return sorted(pos for pos, record in before.items() if after.get(pos) != record)


def require_equal(world: Path, unbroken: Records) -> None:
    ours = records(world)
    differing = changed(unbroken, ours) + changed(ours, unbroken)
    require(not differing, f"{world}: chunks {differing[:9]} are not those of an unbroken run")


@dataclass
class Run:
    """One command, for any world."""

    program: str
    flags: list[str]

    def command(self, world: Path) -> list[str]:
        return [self.program, "pregenerate", str(world), "--json", *self.flags]

    def finish(self, world: Path) -> Any:
        done = subprocess.run(self.command(world), capture_output=True, text=True, check=False)
        require(done.returncode == 0, done.stderr)
        return json.loads(done.stdout)

    def kill(self, world: Path, rng: random.Random) -> bool:
        """Mostly just after a write, and sometimes before any. False if it has ended by itself."""

        def written() -> set[tuple[Path, int]]:
            return {(path, path.stat().st_mtime_ns) for path in (world / REGIONS).glob("*.mca")}

        before = written()
        deadline = time.monotonic() + (rng.uniform(0, 0.5) if rng.random() < 0.25 else math.inf)
        with tempfile.TemporaryFile("w+") as log:
            with subprocess.Popen(self.command(world), stdout=log, stderr=log) as run:
                while run.poll() is None and written() == before and time.monotonic() < deadline:
                    time.sleep(0.002)
                time.sleep(rng.uniform(0, 0.05))
                run.kill()
            log.seek(0)
            require(run.returncode in (0, -signal.SIGKILL), log.read())
        return run.returncode != 0

    def starve(self, world: Path, ballast: Path | None) -> None:
        """Takes the room away once the run has checked it: with a file, or else with a limit."""
        command = [*self.command(world), "--transport", "threads"]
        # Python ignores SIGXFSZ, and so the run gets an error in place of that.
        with subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            restore_signals=False,
        ) as run:
            assert run.stderr
            require(any("Expecting to write" in line for line in run.stderr), "the run was refused")
            run.send_signal(signal.SIGSTOP)
            try:
                if ballast:
                    with ballast.open("wb") as file:
                        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(world).free - ROOM)
                else:
                    resource.prlimit(run.pid, resource.RLIMIT_FSIZE, (ROOM, ROOM))
            finally:
                run.send_signal(signal.SIGCONT)
            said = run.stderr.read()
        cause = "No space left" if ballast else "File too large"
        require(run.returncode == 1 and cause in said, f"a full disk gave {run.returncode}: {said}")
        if ballast:
            ballast.unlink()


def kill_new_worlds(program: str, goal: int, folder: Path) -> None:
    radius = 4 * math.isqrt(goal)
    packs = [f"--pack={pack}" for pack in OWN_PACKS]
    run = Run(program, [*packs, "--seed=7", f"--radius={radius}", "--workers=1"])
    run.finish(folder / "unbroken")
    unbroken = records(folder / "unbroken")
    rng = random.Random(1)
    kills = partial = worlds = 0
    while kills < goal:
        worlds += 1
        world = folder / f"killed-{worlds}"
        while kills < goal and run.kill(world, rng):
            kills += 1
            partial += 0 < len(records(world)) < len(unbroken)
        run.finish(world)
        require_equal(world, unbroken)
    print(f"{kills} kills in {worlds} new worlds, {partial} of them with a part saved:", end=" ")
    print(f"each world ended with the {len(unbroken)} chunks of an unbroken run.")


def is_carved(chunk: Any) -> bool:
    return str(chunk.get("Status")).removeprefix("minecraft:") not in BEGUN


def survey(region: Path) -> dict[Position, Any]:
    """Each chunk's version, status and structures."""
    roots = ((pos, parse(nbt).value) for pos, nbt in read_region(region))
    keys = ("DataVersion", "Status", "structures")
    return {pos: {key: root[key].plain() for key in keys if key in root} for pos, root in roots}


def at_the_edge(world: Path) -> tuple[Path, Position]:
    """A small region of this version, and a place in it that is near the game's carved chunks."""
    for region in sorted((world / REGIONS).glob("*.mca"), key=lambda path: path.stat().st_size):
        chunks = survey(region)
        carved = [pos for pos, chunk in chunks.items() if is_carved(chunk)]
        if len(carved) < 24 or any(it.get("DataVersion") != DATA_VERSION for it in chunks.values()):
            continue
        for x, z in sorted(chunks):
            gap = min(max(abs(x - other[0]), abs(z - other[1])) for other in carved)
            if gap == GAP and all(GAP <= axis % 32 < 32 - GAP for axis in (x, z)):
                return region, (x, z)
    sys.exit(f"error: {world} has no region of 26.2 with the edge of its carved chunks")


@contextmanager
def small_disk(folder: Path) -> Iterator[Path | None]:
    """A file system of its own, if this user may mount one. Yields a name for a file that fills it."""
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", str(folder)]
    is_mounted = subprocess.run(mount, capture_output=True, check=False).returncode == 0
    try:
        yield folder / "ballast" if is_mounted else None
    finally:
        if is_mounted:
            subprocess.run(["umount", str(folder)], check=True)


def other_files(world: Path) -> dict[Path, bytes]:
    files = [world / "level.dat", *(world / "data").rglob("*.dat")]
    return {path.relative_to(world): path.read_bytes() for path in files}


def strain_a_copy(program: str, goal: int, game: Path, real: Path, folder: Path) -> None:
    region, (x, z) = at_the_edge(real)
    original = folder / real.name
    shutil.copytree(real / "data", original / "data")
    shutil.copy(real / "level.dat", original)
    (original / REGIONS).mkdir(parents=True)
    for dx, dz in ((dx, dz) for dx in (-1, 0, 1) for dz in (-1, 0, 1)):
        path = region.with_name(f"r.{x // 32 + dx}.{z // 32 + dz}.mca")
        if path.exists():
            shutil.copy(path, original / REGIONS)

    def surveyed(world: Path) -> dict[Position, Any]:
        return {pos: it for path in (world / REGIONS).iterdir() for pos, it in survey(path).items()}

    chunks = surveyed(original)
    begun = {pos: chunk for pos, chunk in chunks.items() if not is_carved(chunk)}
    games = {pos: record for pos, record in records(original).items() if pos not in begun}
    first = min(games)
    require(changed(games, games | {first: b""}) == [first], "a planted change was not noticed")

    def require_unharmed(world: Path) -> None:
        now = records(world)
        require(not changed(games, now), f"{world}: the game's {changed(games, now)[:9]} changed")
        require(begun.keys() <= now.keys(), f"{world}: a chunk that the game had begun is gone")
        require(other_files(world) == other_files(original), f"{world}: a level file changed")

    report = next(game.rglob("multi_noise_biome_source_parameters.json"))
    flags = [f"--pack={game / 'pack'}", f"--biome-parameters={report}"]
    run = Run(program, [*flags, f"--center={x},{z}", f"--radius={GAP}"])
    unbroken = shutil.copytree(original, folder / f"{real.name}-unbroken")
    finished = run.finish(unbroken)["chunks"]
    require(finished > 0, f"{unbroken}: no chunk was finished")
    require_unharmed(unbroken)
    replaced = [pos for pos in changed(records(original), records(unbroken)) if pos in begun]
    after = surveyed(unbroken)
    starts = {pos: begun[pos]["structures"]["starts"] for pos in replaced}
    lost = [pos for pos in replaced if starts[pos] != after[pos]["structures"]["starts"]]
    require(not lost, f"{unbroken}: chunks {lost[:9]} have other starts than the game gave them")

    rng = random.Random(1)
    kills = 0
    with small_disk(folder / f"{real.name}-disk") as ballast:
        world = shutil.copytree(original, folder / f"{real.name}-disk/world")
        run.starve(world, ballast)
        require_unharmed(world)
        while kills < goal and run.kill(world, rng):
            kills += 1
            require_unharmed(world)
        run.finish(world)
        require_unharmed(world)
        require_equal(world, records(unbroken))
    disk = "a full disk" if ballast else "a limit on files' size"
    print(f"{real.name}, around chunk {x}, {z}: after {disk} and {kills} kills,", end=" ")
    print(
        f"the game's {len(games)} carved chunks are unchanged. {finished} were finished;", end=" "
    )
    with_starts = sum(map(bool, starts.values()))
    print(
        f"{len(replaced)} begun ones were replaced, and kept their starts ({with_starts} have any)."
    )


def main(program: str, kills: str, game: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        kill_new_worlds(program, int(kills), Path(folder))
        if game:
            for real in sorted(Path(game, "worlds").iterdir()):
                strain_a_copy(program, math.ceil(int(kills) / 10), Path(game), real, Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
