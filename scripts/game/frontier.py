"""Pre-generates pieces of each real world's frontier again, and compares the chunks of each status.

usage: frontier.py CHUNKBOARD PACK BIOME_PARAMETERS WORLDS
"""

import copy
import fnmatch
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from anvil import Position, Tag, parse, read_file, read_region
from compare import DIMENSIONS, GENERATORS
from contents import Shares, of_entering_light, of_finished, of_header, of_starts, of_unticked
from differences import Chunk
from statuses import Census, around, breaches, catches_missing_rings, census_of, has_reached

SAVED = ["carvers", "initialize_light", "light", "full"]
# For each world and dimension: the statuses of the chunks around which it is made again.
PLACES = ["light", "full", "initialize_light", "initialize_light", "full", "initialize_light"]
# So many chunks are finished beside an unlit one.
ROW = 5
# The ids of entities, block entities and pieces.
ID = re.compile(rb"\x08\x00\x02id\x00.(minecraft:[a-z_]+)", re.DOTALL)

# Every difference that is not a fault: its reason, and the patterns for it.
EXPECTED = {
    "the game's clock when it saved the chunk; ours have 0": "* /LastUpdate",
    "our stamp, by which a later run knows its own chunks": "* /chunkboard",
    "only carvers read the mask, and they have run": "* /carving_mask",
    "the game makes them when a feature first writes there": "carvers have /Heightmaps",
    "ours ends after the last section that has marks": "* have a shorter /PostProcessing",
    "the game moves them to its files of entities when it loads the chunk": "full /entities",
    "starts are saved as planned, without the note that a corridor has its spawner": (
        "piece of mineshaft* /hps"
    ),
    "it is empty, or has its usual value": (
        "block_entities: * lack {components,keepPacked}; "
        "block_entities: vault lack {server_data,shared_data}"
    ),
    "the template names the usual loot table, which the game leaves out": (
        "block_entities: vault differ in config"
    ),
    "the leaves of another tree stood there first": "block_ticks: *_leaves differ in i",
    "it is chosen when the spawner first ticks": "block_entities: trial_spawner lack spawn_data",
    "the game gives one to an entity that has none": "entities: * lack UUID",
    "the game gives it the usual value": (
        "entities: * lack {Air,Fire,Invulnerable,Motion,OnGround,PortalCooldown,Rotation}; "
        "entities: * lack {fall_distance,current_impulse_context_reset_grace_time}; "
        "entities: * lack {AgeLocked,IsBaby,IsImmuneToZombification}; "
        "entities: chest_minecart lack {FlippedRotation,HasTicked}; "
        "entities: item_frame lack {Fixed,Invisible,ItemDropChance,ItemRotation}; "
        "entities: shulker lack {AbsorptionAmount,AttachFace,Brain,CanPickUpLoot,Color,DeathTime}; "
        "entities: shulker lack {FallFlying,Health,HurtTime,LeftHanded,Peek}; "
        "entities: shulker lack {PersistenceRequired,attributes}"
    ),
    "the template has it from an older version, and the game ignores it": (
        "entities: * add {ArmorItems,HandItems,Dimension,HurtByTimestamp}; "
        "entities: piglin_brute add CannotHunt"
    ),
    "residents are as their templates have them, without the game's dice for age, armour and mood": (
        "entities: * differ in {Age,Brain,attributes}; entities: piglin differ in equipment"
    ),
}
# The least share that must be in both, of the game's and of ours. Order moves minecarts, and the
# runs that the game has yet to make add marks and ticks to ours.
LEAST_SHARES = {
    "starts": 1.0,
    "references": 1.0,
    "block_entities": 0.95,
    "entities": 0.7,
    "block_ticks": 0.95,
    "fluid_ticks": 0.95,
    "marks": 0.95,
    "entering block light": 0.9,
    "entering sky light, in water": 0.9,
    "entering sky light, at least as bright under cover": 0.95,
}


class Folder:
    """The region files of one dimension, each unpacked once."""

    def __init__(self, world: Path, dimension: str, kind: str = "region") -> None:
        self.path = world / "dimensions/minecraft" / dimension / kind
        self._regions: dict[Path, dict[Position, bytes]] = {}

    def nbt(self, pos: Position) -> bytes:
        """Nothing for a chunk that is absent."""
        path = self.path / f"r.{pos[0] >> 5}.{pos[1] >> 5}.mca"
        if path not in self._regions:
            if len(self._regions) > 8:
                self._regions.clear()
            self._regions[path] = dict(read_region(path)) if path.exists() else {}
        return self._regions[path].get(pos, b"")


@dataclass
class Findings:
    """Of all worlds and dimensions."""

    differences: Counter[str] = field(default_factory=Counter)
    compared: Counter[str] = field(default_factory=Counter)
    shares: Shares = field(default_factory=Shares)
    our_shapes: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    their_shapes: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    # Two chunks of ring 1, for the planted faults.
    pair: tuple[Chunk, Chunk] | None = None


def lit_around(pos: Position, census: Census) -> list[Position]:
    """The neighbours whose light has entered a chunk."""
    return [it for it in around(pos) if it in census and has_reached(census[it].status, "light")]


def row_at(pos: Position, census: Census) -> list[Position]:
    """Lit chunks in a row: through a lit chunk, or along the side of an unlit one."""
    if has_reached(census[pos].status, "light"):
        return [pos]
    for x, z in lit_around(pos, census):
        along = (int(x == pos[0]), int(z == pos[1]))
        steps = range(-(ROW // 2), ROW // 2 + 1)
        if any(along):
            return [(x + step * along[0], z + step * along[1]) for step in steps]
    return lit_around(pos, census)[:1]


def places(real: Folder, entities: Folder, census: Census) -> list[Position]:
    """Untouched chunks, each with as much as can be that those before it lack."""
    traits = {}
    for pos, standing in census.items():
        is_clear = all(it in census and census[it].is_current for it in [pos, *around(pos)])
        if is_clear and not standing.is_visited and standing.status in SAVED[1:]:
            nbt = real.nbt(pos) + (entities.nbt(pos) if standing.status == "full" else b"")
            if row_at(pos, census):
                traits[pos] = {(standing.status, it) for it in [b"", *ID.findall(nbt)]}
    chosen: list[Position] = []
    seen: set[tuple[str, bytes]] = set()
    for status in PLACES:
        left = [pos for pos in traits if census[pos].status == status and pos not in chosen]
        if left:
            chosen.append(max(left, key=lambda pos: len(traits[pos] - seen)))
            seen |= traits[chosen[-1]]
    return chosen


def compare_place(
    ours: Folder, real: Folder, entities: Folder, census: Census, found: Findings
) -> int:
    """Every chunk that both have. Returns the number of faults in our statuses."""
    own_census = census_of(ours.path)
    for pos, own_standing in own_census.items():
        standing = census.get(pos)
        if not standing or not standing.is_current or standing.is_visited:
            continue
        status = standing.status
        is_unticked = status in SAVED[1:3] and own_standing.status != "carvers"
        if status != own_standing.status and not is_unticked:
            continue
        own, theirs = Chunk(parse(ours.nbt(pos))), Chunk(parse(real.nbt(pos)))
        paths = set(of_starts(own.root, theirs.root, found.shares))
        paths.update(of_unticked(own, theirs, found.shares) if is_unticked else [])
        if status == own_standing.status:
            found.compared[status] += 1
            paths |= {f"{status} {path}" for path in of_header(own.root, theirs.root)}
            found.our_shapes[status] |= own.shape()
            found.their_shapes[status] |= theirs.shape()
        if status == own_standing.status == "full":
            moved = parse(nbt)["Entities"].value if (nbt := entities.nbt(pos)) else []
            paths.update(of_finished(own, theirs, moved, found.shares))
        is_ring = status == own_standing.status == "initialize_light"
        if is_ring and lit_around(pos, census) == lit_around(pos, own_census) != []:
            found.compared["with entering light"] += 1
            before = found.shares.theirs["entering sky light, in water"]
            of_entering_light(own, theirs, found.shares)
            if found.shares.theirs["entering sky light, in water"] > before:
                found.pair = own, theirs
        found.differences.update(paths)

    faults = list(breaches(own_census, is_whole=True))
    if own_census and not catches_missing_rings(own_census):
        faults.append("a planted lack of a ring is MISSED")
    for fault in faults:
        print(f"  ours: {fault}")
    return len(faults)


def compare_world(generate: list[str], world: Path, dimension: str, found: Findings) -> int:
    """Returns the number of faults in statuses."""
    real, entities = Folder(world, dimension), Folder(world, dimension, "entities")
    census = census_of(real.path)
    broken = list(breaches(census, is_whole=False))
    is_caught = catches_missing_rings(census)
    print(
        f"{world.name}, {dimension}: {len(broken)} breaches of the rules among {len(census)} chunks"
    )
    print(f"  a planted lack of each ring is {'caught' if is_caught else 'MISSED'}", *broken[:5])
    faults = len(broken) + (not is_caught)
    for pos in places(real, entities, census):
        row = row_at(pos, census)
        options = ["--dimension", dimension, "--area={},{},{},{}".format(*row[0], *row[-1])]
        options += ["--finish"] * (census[pos].status == "full")
        with tempfile.TemporaryDirectory() as ours:
            subprocess.run([*generate, *options, "--out", ours], check=True, capture_output=True)
            faults += compare_place(Folder(Path(ours), dimension), real, entities, census, found)
    return faults


def short_shares(shares: Shares) -> list[str]:
    """The kinds of which too few are in both."""
    return [
        kind
        for kind, least in LEAST_SHARES.items()
        if shares.both[kind] < least * max(shares.theirs[kind], shares.ours[kind])
    ]


def reason_for(path: str) -> str | None:
    """A pattern may end in a choice of names, within braces."""
    for reason, patterns in EXPECTED.items():
        for pattern in patterns.split("; "):
            head, _, names = pattern.removesuffix("}").partition("{")
            if any(fnmatch.fnmatchcase(path, head + name) for name in names.split(",")):
                return reason
    return None


def catches_faults(ours: Chunk, theirs: Chunk) -> bool:
    """Planted in a chunk of ring 1: it claims to be lit, and has lost the light that entered it."""
    spoilt, shares = copy.deepcopy(ours), Shares()
    spoilt.root.value["isLightOn"] = Tag(1, 1)
    for section in spoilt.root["sections"].value:
        section.value.pop("SkyLight", None)
        section.value.pop("BlockLight", None)
    of_entering_light(spoilt, theirs, shares)
    return "/isLightOn" in of_header(spoilt.root, theirs.root) and bool(short_shares(shares))


def report(found: Findings) -> int:
    """Prints them, and returns how many are faults."""
    for status, shape in found.our_shapes.items():
        found.differences.update(f"{status} adds {it}" for it in shape - found.their_shapes[status])
    explained, faults = defaultdict[str, set[str]](set), []
    for path, count in sorted(found.differences.items()):
        if reason := reason_for(path):
            explained[reason].add(path.split()[-1])
        else:
            faults.append(f"{count} times {path}: NOT EXPECTED")
    print(f"Chunks of the same status: {dict(found.compared)}")
    for reason, names in explained.items():
        print(f"  {', '.join(sorted(names))}: {reason}")
    shares = found.shares
    for kind in LEAST_SHARES:
        print(
            f"  {kind}: the game has {shares.theirs[kind]}, we {shares.ours[kind]}, both {shares.both[kind]}"
        )
    print(
        "  in both:",
        {kind: count for kind, count in sorted(shares.both.items()) if ":" in kind and count},
    )
    faults += [f"too few {kind} are in both" for kind in short_shares(shares)]
    faults += [f"no {kind} to compare" for kind in LEAST_SHARES if not shares.theirs[kind]]
    faults += [f"no chunk at {status} to compare" for status in SAVED if not found.compared[status]]
    is_caught = found.pair and catches_faults(*found.pair)
    print(f"  planted faults in ring 1 are {'caught' if is_caught else 'MISSED'}")
    print("".join(f"  {fault}\n" for fault in faults), end="")
    return len(faults) + (not is_caught)


def main(program: str, pack: str, parameters: str, worlds: str) -> int:
    """Returns the number of faults."""
    faults, found = 0, Findings()
    for world in sorted(it.parent for it in Path(worlds).glob("*/level.dat")):
        seed = read_file(world / GENERATORS)["data"]["seed"].value
        generate = [program, "generate", "--pack", pack, "--biome-parameters", parameters]
        generate += ["--features", f"--seed={seed}", "--priority=normal", "--transport=threads"]
        faults += sum(compare_world(generate, world, it, found) for it in DIMENSIONS)
    faults += report(found)
    print(f"{faults} faults")
    return faults


if __name__ == "__main__":
    sys.exit(1 if main(*sys.argv[1:]) else 0)
