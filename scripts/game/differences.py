"""Where a chunk or a level file of ours differs from the game's, by the path of the tag."""

from collections import Counter
from collections.abc import Iterator

from anvil import COMPOUND, LIST, Tag, contents, unpack

# Those of a chunk are compared by what they mean, further down.
PACKED = {"sections", "Heightmaps", "PostProcessing"}
# A column's blocks are the same down to one of these, or its heights are not compared.
GROUND = tuple(
    f"minecraft:{name}["
    for name in [
        "stone",
        "deepslate",
        "dirt",
        "sand",
        "gravel",
        "netherrack",
        "end_stone",
        "bedrock",
    ]
)


def of_tags(ours: Tag | None, theirs: Tag | None, path: str = "") -> Iterator[str]:
    """The paths of tags that one lacks, or that differ in type or value."""
    if ours and theirs and ours.kind == theirs.kind == COMPOUND:
        for key in sorted(ours.value.keys() | theirs.value.keys()):
            yield from of_tags(ours.value.get(key), theirs.value.get(key), f"{path}/{key}")
    elif ours != theirs:
        is_retyped = ours and theirs and ours.kind != theirs.kind
        yield f"type of {path}" if is_retyped else path


def _shape(tag: Tag, path: str) -> set[str]:
    """The path and type of every tag within, whatever its place in a list."""
    if tag.kind == COMPOUND:
        inner = [
            _shape(it, f"{path}/{key}") for key, it in tag.value.items() if key != "Properties"
        ]
    else:
        inner = [_shape(it, f"{path}/*") for it in tag.value] if tag.kind == LIST else []
    return {f"{path} of type {tag.kind}"}.union(*inner)


class Chunk:
    """Blocks and biomes from the bottom up, y slowest, then z, then x."""

    def __init__(self, root: Tag) -> None:
        self.root = root
        sections = [it for it in root["sections"].value if "block_states" in it.value]
        self.ys = [it["Y"].value for it in sections]
        self.blocks = [name for it in sections for name in contents(it["block_states"], 4, 4096)]
        self.biomes = [name for it in sections for name in contents(it["biomes"], 1, 64)]

    def shape(self) -> set[str]:
        """Of the tags that are not compared as they stand."""
        return set().union(*(_shape(self.root[key], f"/{key}") for key in PACKED))

    def block(self, place: tuple[int, int, int]) -> str:
        """By its place in the world."""
        x, y, z = place
        bottom: int = 16 * self.ys[0]
        return self.blocks[256 * (y - bottom) + 16 * (z & 15) + (x & 15)]

    def heights(self, name: str) -> list[int]:
        """One heightmap."""
        longs = self.root["Heightmaps"][name].value
        return unpack(longs, (16 * len(self.ys)).bit_length(), 256)

    def marks(self) -> set[int]:
        """The places in `blocks` of its `PostProcessing`."""
        return {
            4096 * section + 256 * (it >> 4 & 15) + 16 * (it >> 8) + (it & 15)
            for section, places in enumerate(self.root["PostProcessing"].plain())
            for it in places
        }

    def top(self, column: int) -> list[str]:
        """The blocks of a column, from the top down to the ground."""
        blocks = self.blocks[column::256][::-1]
        depth = next((at for at, it in enumerate(blocks) if it.startswith(GROUND)), len(blocks))
        return blocks[: depth + 1]


def of_finished(ours: Chunk, theirs: Chunk, compared: Counter[str]) -> Iterator[str]:
    """Every tag but blocks and marks, which features have changed, and the values of light."""
    compared["finished chunks"] += 1
    for path in of_tags(ours.root, theirs.root):
        if path.split("/")[1] not in PACKED:
            yield path
    if ours.ys != theirs.ys:
        yield "/sections/*/Y"
    if ours.biomes != theirs.biomes:
        yield "/sections/*/biomes"
    alike = [column for column in range(256) if ours.top(column) == theirs.top(column)]
    compared["columns' heights"] += len(alike)
    for name, tag in theirs.root["Heightmaps"].value.items():
        own = ours.root["Heightmaps"].value.get(name)
        if not own or len(own.value) != len(tag.value):
            yield f"/Heightmaps/{name}"
            continue
        heights, expected = ours.heights(name), theirs.heights(name)
        if any(heights[column] != expected[column] for column in alike):
            yield f"/Heightmaps/{name}"


def of_carved(
    ours: Chunk, theirs: Chunk, columns: set[int], compared: Counter[str]
) -> Iterator[str]:
    """Blocks and marks of a chunk that the game has not decorated, in some of its columns."""
    compared["carved columns"] += len(columns)
    if any(ours.blocks[column::256] != theirs.blocks[column::256] for column in columns):
        yield "/sections/*/block_states"
    marks, expected = ({at for at in it.marks() if at % 256 in columns} for it in [ours, theirs])
    compared["marks"] += len(expected)
    if marks != expected:
        yield "/PostProcessing"
