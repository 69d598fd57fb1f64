"""Which regions each shard gets. This must agree with the command's `--shard`."""

from .command import BAD_INPUT, ChunkboardError
from .folder import Region

MAX_REGIONS = 1 << 24
# A longer band saves little more of its margin, and a task holds all its files in memory.
MAX_BAND = 8


def regions(x0: int, z0: int, x1: int, z1: int) -> list[Region]:
    """Those of a rectangle of chunks, row by row."""
    xs, zs = (range(min(ends) >> 5, (max(ends) >> 5) + 1) for ends in [(x0, x1), (z0, z1)])
    if len(xs) * len(zs) > MAX_REGIONS:
        message = f"the area has over {MAX_REGIONS} regions; a radius counts chunks, not blocks"
        raise ChunkboardError(message, BAD_INPUT)
    return [(x, z) for z in zs for x in xs]


def bands(regions: list[Region], cores: int) -> list[list[Region]]:
    """For a world with features: as few as give every core the same number."""
    rounds = -(-len(regions) // (cores * MAX_BAND))
    count = min(len(regions), cores * rounds)
    dealt: list[list[Region]] = [[] for _ in range(count)]
    for number, region in enumerate(regions):
        dealt[number * count // len(regions)].append(region)
    return dealt
