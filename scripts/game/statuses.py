"""The game's rules for the statuses of neighbouring chunks."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from anvil import STRING, Position, read_region

DATA_VERSION = 4903
STATUSES = [
    "empty",
    "structure_starts",
    "structure_references",
    "biomes",
    "noise",
    "surface",
    "carvers",
    "features",
    "initialize_light",
    "light",
    "spawn",
    "full",
]
# A chunk that has reached a key has eight neighbours that have reached its value. The game's other
# rules ask only for starts and biomes, which it makes again wherever they are lacking.
NEEDS = {"features": "carvers", "light": "initialize_light"}
INT, LONG = 3, 4


def around(pos: Position) -> list[Position]:
    """The eight neighbours."""
    return [(pos[0] + dx, pos[1] + dz) for dx in (-1, 0, 1) for dz in (-1, 0, 1) if dx or dz]


def has_reached(status: str, other: str) -> bool:
    """Whether it is the other, or a later one."""
    return STATUSES.index(status) >= STATUSES.index(other)


def _after(nbt: bytes, kind: int, name: str) -> bytes:
    """What follows a tag's name, or nothing. Parsing every chunk of a world would take minutes."""
    head = bytes([kind, 0, len(name)]) + name.encode()
    at = nbt.find(head)
    return nbt[at + len(head) : at + len(head) + 64] if at >= 0 else b""


@dataclass(frozen=True)
class Standing:
    """What a chunk says of itself."""

    status: str
    is_current: bool
    is_visited: bool

    @staticmethod
    def of(nbt: bytes) -> "Standing":
        """From unpacked NBT."""
        text = _after(nbt, STRING, "Status")
        status = text[2 : 2 + int.from_bytes(text[:2], "big")].decode().removeprefix("minecraft:")
        version = int.from_bytes(_after(nbt, INT, "DataVersion")[:4], "big")
        return Standing(
            status if status in STATUSES else "empty",
            is_current=version == DATA_VERSION and b"blending_data" not in nbt,
            is_visited=any(_after(nbt, LONG, "InhabitedTime")[:8]),
        )


Census = dict[Position, Standing]


def census_of(folder: Path) -> Census:
    """Of a folder of region files."""
    regions = (read_region(path) for path in sorted(folder.glob("r.*.mca")))
    return {pos: Standing.of(nbt) for region in regions for pos, nbt in region}


def breaches(census: Census, *, is_whole: bool) -> Iterator[str]:
    """Unless the world `is_whole`, a region without chunks may be a file that was not copied."""
    regions = {(x >> 5, z >> 5) for x, z in census}
    for pos, standing in census.items():
        needs = [need for step, need in NEEDS.items() if has_reached(standing.status, step)]
        for x, z in around(pos) if needs and standing.is_current else []:
            status = census[x, z].status if (x, z) in census else "empty"
            if not has_reached(status, needs[-1]) and (is_whole or (x >> 5, z >> 5) in regions):
                yield f"{pos} is at {standing.status}, beside {x, z} at {status}"


def catches_missing_rings(census: Census) -> bool:
    """Two planted faults: no carved ring, and a decorated ring that is only carved."""
    carved = Standing("carvers", is_current=True, is_visited=False)
    spoilt = [
        {pos: it for pos, it in census.items() if it.status != "carvers"},
        {pos: carved if it.status == "initialize_light" else it for pos, it in census.items()},
    ]
    return all(any(breaches(world, is_whole=False)) for world in spoilt)
