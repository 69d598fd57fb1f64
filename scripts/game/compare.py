"""Generates parts of each real world again, and compares the two tag by tag.

usage: compare.py CHUNKBOARD PACK BIOME_PARAMETERS WORLDS
"""

import copy
import fnmatch
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from anvil import Position, Tag, parse, read_file, read_region
from differences import Chunk, of_carved, of_finished, of_tags

DIMENSIONS = ["overworld", "the_nether", "the_end"]
DATA_VERSION = 4903
GENERATORS = "data/minecraft/world_gen_settings.dat"
FULL, CARVED = "minecraft:full", "minecraft:carvers"
UNDECORATED = {f"minecraft:{it}" for it in ["structure_starts", "structure_references", "biomes"]}
UNDECORATED |= {"minecraft:noise", "minecraft:surface", CARVED}
# Structures that reshape the ground around them.
BENDING = ("village", "outpost", "ancient_city", "trail_", "trial_", "stronghold", "fossil")
# How far features reach out of their chunk, in blocks.
REACH = 12
BIOMES = "/sections/*/biomes"
# How far the game blends new overworld into older chunks, in chunks.
BLENDING = 7
# For each world and dimension: how many squares of each status are compared, and their side.
SQUARES, SIDE = 6, 8

# Every difference that is not a fault, and why.
EXPECTED = {
    "chunk /LastUpdate": "the game's clock when it saved the chunk; ours have 0",
    "chunk /structures/*": "these chunks of ours have terrain alone",
    "chunk /block_entities": "they come from features and structures",
    "chunk /block_ticks": "features schedule them",
    "chunk /fluid_ticks": "features and running fluids schedule them",
    "chunk * where older chunks may be near": "the game copies their biomes into new ones",
    "level /Data/LastPlayed": "the time of saving",
    "level /Data/Time": "the game has not run our world",
    "level /Data/LevelName": "the folder's name",
    "level /Data/difficulty_settings/difficulty": "the owner's choice",
    "level /Data/spawn/pos": "ours lies in the area that was generated",
    "level /Data/DataPacks/*": "the server's mods and packs, and experiments that are off unasked",
    "level /Data/ServerBrands": "the game adds it",
    "level /Data/WasModded": "the game adds it",
    "level /Data/singleplayer_uuid": "the game adds it",
}


Chunks = dict[Position, bytes]


@dataclass
class Findings:
    """How often each path differed, and how much was compared."""

    differences: Counter[str] = field(default_factory=Counter)
    compared: Counter[str] = field(default_factory=Counter)
    our_shape: set[str] = field(default_factory=set)
    their_shape: set[str] = field(default_factory=set)
    # A pair of finished chunks, for the planted fault.
    pair: tuple[Chunk, Chunk] | None = None


def is_pristine(root: Tag, status: str) -> bool:
    """Whether this version of the game took the chunk to this status, and no player has been near."""
    is_current = root["DataVersion"].value == DATA_VERSION and "blending_data" not in root.value
    return is_current and root["Status"].value == status and root["InhabitedTime"].value == 0


def may_be_blended(pos: Position, chunks: Chunks) -> bool:
    """Whether a chunk of an older version is near, or could be in another region file."""
    offsets = range(-BLENDING, BLENDING + 1)
    near = (chunks.get((pos[0] + dx, pos[1] + dz), b"") for dx in offsets for dz in offsets)
    is_inside = all(BLENDING <= axis % 32 < 32 - BLENDING for axis in pos)
    return not is_inside or any(b"blending_data" in nbt for nbt in near)


def squares(folder: Path, status: str) -> Iterator[tuple[Position, list[Position], Chunks]]:
    """For each region that has such chunks: a square's corner, those in it, and all the region's."""
    for path in sorted(folder.glob("r.*.mca"), key=lambda it: -it.stat().st_size):
        chunks = dict(read_region(path))
        likely = (pos for pos, nbt in chunks.items() if status.encode() in nbt)
        found = [pos for pos in likely if is_pristine(parse(chunks[pos]), status)]
        corners = Counter((x - x % SIDE, z - z % SIDE) for x, z in found)
        for corner, _ in corners.most_common(1):
            yield (
                corner,
                [
                    pos
                    for pos in found
                    if (pos[0] - pos[0] % SIDE, pos[1] - pos[1] % SIDE) == corner
                ],
                chunks,
            )


def untouched_columns(pos: Position, chunks: Chunks) -> set[int]:
    """Those of a carved chunk that no structure has bent, and no neighbour's feature can reach."""
    references = parse(chunks[pos])["structures"]["References"].value
    if any(word in name for name in references for word in BENDING):
        return set()
    columns = set(range(256))
    for dx, dz in [(dx, dz) for dx in (-1, 0, 1) for dz in (-1, 0, 1)]:
        nbt = chunks.get((pos[0] + dx, pos[1] + dz))
        if not nbt or parse(nbt)["Status"].value not in UNDECORATED:
            xs, zs = (range(16 * it - REACH, 16 * it + 16 + REACH) for it in (dx, dz))
            columns -= {at for at in range(256) if at % 16 in xs and at // 16 in zs}
    return columns


def compare_chunks(generate: list[str], real: Path, ours: Path, dimension: str) -> Findings:
    """Some squares of finished chunks, and some of carved ones."""
    found, regions = Findings(), f"dimensions/minecraft/{dimension}/region"
    for status in [FULL, CARVED]:
        for (x, z), places, chunks in islice(squares(real / regions, status), SQUARES):
            area = f"--area={x},{z},{x + SIDE - 1},{z + SIDE - 1}"
            subprocess.run(
                [*generate, "--dimension", dimension, area], check=True, capture_output=True
            )
            for pos, nbt in read_region(ours / regions / f"r.{x >> 5}.{z >> 5}.mca"):
                if pos not in places:
                    continue
                own, theirs = Chunk(parse(nbt)), Chunk(parse(chunks[pos]))
                found.our_shape |= own.shape()
                found.their_shape |= theirs.shape()
                before = found.compared["columns' heights"]
                if status == FULL:
                    paths = set(of_finished(own, theirs, found.compared))
                else:
                    paths = set(
                        of_carved(own, theirs, untouched_columns(pos, chunks), found.compared)
                    )
                if dimension == "overworld" and BIOMES in paths and may_be_blended(pos, chunks):
                    paths ^= {BIOMES, f"{BIOMES} where older chunks may be near"}
                found.differences.update(f"chunk {path}" for path in paths)
                if found.compared["columns' heights"] > before:
                    found.pair = own, theirs
    found.differences.update(f"only ours have {it}" for it in found.our_shape - found.their_shape)
    return found


def catches_a_wrong_heightmap(ours: Chunk, theirs: Chunk) -> bool:
    """The fault of counting from the wrong bottom, planted in one map."""
    spoilt = copy.deepcopy(ours)
    tag = spoilt.root["Heightmaps"]["OCEAN_FLOOR"]
    tag.value = tuple(long ^ sum(64 << 9 * nth for nth in range(7)) for long in tag.value)
    return "/Heightmaps/OCEAN_FLOOR" in of_finished(spoilt, theirs, Counter())


def report(name: str, differences: Counter[str]) -> int:
    """Prints them, and returns how many are faults."""
    faults = 0
    for path, count in sorted(differences.items()):
        reasons = (why for pattern, why in EXPECTED.items() if fnmatch.fnmatchcase(path, pattern))
        reason = next(reasons, None)
        faults += reason is None
        print(f"  {name}: {count} differ in {path}: {reason or 'NOT EXPECTED'}")
    return faults


def main(program: str, pack: str, parameters: str, worlds: str) -> int:
    """Returns the number of faults."""
    faults, totals = 0, Counter[tuple[str, str]]()
    for real in sorted(it.parent for it in Path(worlds).glob("*/level.dat")):
        seed = read_file(real / GENERATORS)["data"]["seed"].value
        with tempfile.TemporaryDirectory() as ours:
            generate = [program, "generate", "--pack", pack, "--biome-parameters", parameters]
            generate += [
                f"--seed={seed}",
                "--out",
                ours,
                "--priority=normal",
                "--transport=threads",
            ]
            for dimension in DIMENSIONS:
                found = compare_chunks(generate, real, Path(ours), dimension)
                print(f"{real.name}, {dimension}: {dict(found.compared)}")
                faults += report(dimension, found.differences)
                totals.update({(dimension, what): count for what, count in found.compared.items()})
                if found.pair:
                    is_caught = catches_a_wrong_heightmap(*found.pair)
                    print(f"  a planted wrong heightmap is {'caught' if is_caught else 'MISSED'}")
                    faults += not is_caught
            for name in ["level.dat", GENERATORS]:
                paths = of_tags(read_file(Path(ours, name)), read_file(real / name))
                faults += report(name, Counter(f"level {path}" for path in paths))
    for dimension in DIMENSIONS:
        for what in ["finished chunks", "columns' heights", "carved columns"]:
            if not totals[dimension, what]:
                print(f"{worlds} has no {what} of {dimension} to compare")
                faults += 1
    print(f"{faults} faults")
    return faults


if __name__ == "__main__":
    sys.exit(1 if main(*sys.argv[1:]) else 0)
