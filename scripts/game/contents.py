"""What a decorated chunk of ours shares with the same chunk of the game's."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, field
from itertools import zip_longest

from anvil import Tag
from differences import PACKED, Chunk, of_tags

Place = tuple[int, int, int]
Things = dict[Place, Tag]
WATER, AIR = "minecraft:water[", "minecraft:air["
# The tags of a chunk that are compared by what they mean.
VARYING = PACKED | {"structures", "block_ticks", "fluid_ticks", "block_entities", "entities"}


@dataclass
class Shares:
    """By kind of thing: how many the game has, how many we have, and how many are in both."""

    theirs: Counter[str] = field(default_factory=Counter)
    ours: Counter[str] = field(default_factory=Counter)
    both: Counter[str] = field(default_factory=Counter)

    def add(self, kind: str, ours: AbstractSet[Hashable], theirs: AbstractSet[Hashable]) -> None:
        """Those of one chunk."""
        self.ours[kind] += len(ours)
        self.theirs[kind] += len(theirs)
        self.both[kind] += len(ours & theirs)


def _short(name: str) -> str:
    return name.removeprefix("minecraft:")


def _place(tag: Tag) -> Place:
    if "Pos" in tag.value:
        x, y, z = (math.floor(it) for it in tag["Pos"].plain())
        return x, y, z
    return tag["x"].value, tag["y"].value, tag["z"].value


def _listed(root: Tag, key: str) -> list[Tag]:
    return list(root[key].value) if key in root.value else []


def of_header(ours: Tag, theirs: Tag) -> Iterator[str]:
    """For two chunks of one status: every tag by its type, and by its value if order has no say."""
    for path in of_tags(ours, theirs):
        key = path.split("/")[1]
        is_in_both = key in ours.value and key in theirs.value
        if key not in VARYING or not is_in_both or path.startswith("type of"):
            yield path
    if ours["Heightmaps"].value.keys() != theirs["Heightmaps"].value.keys():
        yield "differ in /Heightmaps" if theirs["Heightmaps"].value else "have /Heightmaps"
    if extra := len(_listed(ours, "PostProcessing")) - len(_listed(theirs, "PostProcessing")):
        yield f"have a {'longer' if extra > 0 else 'shorter'} /PostProcessing"


def of_starts(ours: Tag, theirs: Tag, shares: Shares) -> Iterator[str]:
    """Starts tag by tag, and references in any order: the game's changes when it loads them."""

    def references(root: Tag) -> set[tuple[str, int]]:
        found = root["structures"]["References"].plain().items()
        return {(name, chunk) for name, chunks in found for chunk in chunks}

    shares.add("references", references(ours), references(theirs))
    own, expected = (it["structures"]["starts"].value for it in [ours, theirs])
    shares.add("starts", own.keys(), expected.keys())
    for name in own.keys() & expected.keys():
        yield from (f"start {it}" for it in of_tags(own[name], expected[name]) if it != "/Children")
        pieces = zip_longest(own[name]["Children"].value, expected[name]["Children"].value)
        yield from (f"piece of {_short(name)} {it}" for pair in pieces for it in of_tags(*pair))


def _pair(key: str, ours: Things, theirs: Things, shares: Shares) -> Iterator[str]:
    """Counts those that are in one place, and yields their tags that differ."""
    shares.add(key, ours.keys(), theirs.keys())
    for place in ours.keys() & theirs.keys():
        own, expected = ours[place], theirs[place]
        kind = _short(expected["i" if key.endswith("ticks") else "id"].value)
        shares.both[f"{key}: {kind}"] += not key.endswith("ticks")
        for path in of_tags(own, expected) if kind != "DUMMY" else []:
            name = path.split("/")[1]
            how = "lack" if name not in own.value else "differ in"
            how = "add" if name not in expected.value else how
            yield f"{key}: {kind} {how} {path if path.startswith('type of') else name}"


def of_entities(ours: list[Tag], theirs: list[Tag], shares: Shares) -> Iterator[str]:
    """Paired by the blocks that they stand in."""
    own, expected = ({_place(it): it for it in all_of_one} for all_of_one in [ours, theirs])
    return _pair("entities", own, expected, shares)


def of_attached(key: str, ours: Chunk, theirs: Chunk, shares: Shares) -> Iterator[str]:
    """Block entities or ticks, wherever the two have the same block."""

    def by_place(chunk: Chunk) -> Things:
        things = {_place(it): it for it in _listed(chunk.root, key)}
        return {at: it for at, it in things.items() if ours.block(at) == theirs.block(at)}

    return _pair(key, by_place(ours), by_place(theirs), shares)


def of_unticked(ours: Chunk, theirs: Chunk, shares: Shares) -> Iterator[str]:
    """For a chunk that the game has decorated and never run."""
    own, expected = ours.marks(), theirs.marks()
    # Spreading sculk leaves thousands on air, where they do nothing.
    alike = {at for at in own | expected if ours.blocks[at] == theirs.blocks[at]}
    alike = {at for at in alike if not ours.blocks[at].startswith(AIR)}
    shares.add("marks", own & alike, expected & alike)
    for key in ["block_entities", "block_ticks", "fluid_ticks"]:
        yield from of_attached(key, ours, theirs, shares)
    yield from of_entities(_listed(ours.root, "entities"), _listed(theirs.root, "entities"), shares)


def of_finished(ours: Chunk, theirs: Chunk, moved: list[Tag], shares: Shares) -> Iterator[str]:
    """The game has `moved` a finished chunk's entities to a file of their own, and added animals."""
    yield from of_attached("block_entities", ours, theirs, shares)
    own = _listed(ours.root, "entities")
    kinds = {it["id"].value for it in own}
    if moved:
        yield from of_entities(own, [it for it in moved if it["id"].value in kinds], shares)


def _lit(chunk: Chunk, kind: str) -> dict[int, int]:
    """By their places in `blocks`, the levels that it stores, but for 0."""
    lit: dict[int, int] = {}
    for section in chunk.root["sections"].value:
        if kind in section.value and section["Y"].value in chunk.ys:
            levels = (it for pair in section[kind].value for it in (pair & 15, pair >> 4))
            first = 4096 * chunk.ys.index(section["Y"].value)
            lit.update((at, level) for at, level in enumerate(levels, first) if level)
    return lit


def of_entering_light(ours: Chunk, theirs: Chunk, shares: Shares) -> None:
    """For unlit chunks that have the same lit neighbours.

    The game sends no sky light into air that is open to the sky, since it sets that to 15 when it
    lights the chunk. We do, so ours may be brighter beside open air, though never darker.
    """
    own, expected = (_lit(it, "BlockLight") for it in [ours, theirs])
    shares.add("entering block light", own.items(), expected.items())

    own, expected = (_lit(it, "SkyLight") for it in [ours, theirs])
    in_water = (
        {(at, level) for at, level in it.items() if theirs.blocks[at].startswith(WATER)}
        for it in [own, expected]
    )
    shares.add("entering sky light, in water", *in_water)
    heights = theirs.heights("WORLD_SURFACE")
    covered = {at for at in expected if at >> 8 < heights[at & 255]}
    as_bright = {at for at in covered if own.get(at, 0) >= expected[at]}
    shares.add("entering sky light, at least as bright under cover", as_bright, covered)
