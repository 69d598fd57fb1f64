"""Rewrites the templates of the example pack's hamlet: python3 scripts/example-templates.py"""

import gzip
import struct
from itertools import product
from pathlib import Path

FOLDER = Path(__file__).parent.parent / "game/density/example-pack/data/isles/structure/hamlet"
DATA_VERSION = 4903

Nbt = int | str | list["Nbt"] | dict[str, "Nbt"]
At = tuple[int, int, int]


def tag(value: Nbt) -> bytes:
    """The byte of its type."""
    return bytes([{int: 3, str: 8, list: 9, dict: 10}[type(value)]])


def payload(value: Nbt) -> bytes:
    """Its bytes, without its type or name."""
    if isinstance(value, int):
        return struct.pack(">i", value)
    if isinstance(value, str):
        return struct.pack(">H", len(value)) + value.encode()
    if isinstance(value, list):
        items = b"".join(map(payload, value))
        return (tag(value[0]) if value else b"\0") + struct.pack(">i", len(value)) + items
    return b"".join(tag(it) + payload(key) + payload(it) for key, it in value.items()) + b"\0"


class Template:
    """A box of blocks, of which those that are not set are left as they are."""

    def __init__(self, size: At) -> None:
        self.size = size
        self.blocks: dict[At, tuple[dict[str, Nbt], Nbt | None]] = {}

    def fill(self, low: At, high: At, name: str) -> "Template":
        """Both corners are included."""
        for x, y, z in product(*(range(a, b + 1) for a, b in zip(low, high, strict=True))):
            self.blocks[x, y, z] = ({"Name": f"minecraft:{name}"}, None)
        return self

    def jigsaw(self, at: At, orientation: str, name: str, target: str, pool: str) -> "Template":
        """An empty name stands for the game's `empty`."""
        names = [f"isles:{it}" if it else "minecraft:empty" for it in (name, target, pool)]
        data: dict[str, Nbt] = dict(zip(("name", "target", "pool"), names, strict=True))
        data |= {"id": "minecraft:jigsaw", "final_state": "minecraft:structure_void"}
        state: dict[str, Nbt] = {"Name": "minecraft:jigsaw"}
        state["Properties"] = {"orientation": orientation}
        self.blocks[at] = (state, data)
        return self

    def lane(self, at: At, facing: str) -> "Template":
        """Where a lane goes on."""
        return self.jigsaw(at, f"{facing}_up", "lane", "lane", "hamlet/lanes")

    def save(self, name: str) -> None:
        """As a structure block would."""
        palette: list[Nbt] = []
        blocks: list[Nbt] = []
        for at, (state, data) in self.blocks.items():
            if state not in palette:
                palette.append(state)
            block: dict[str, Nbt] = {"pos": list(at), "state": palette.index(state)}
            blocks.append(block if data is None else block | {"nbt": data})
        root: dict[str, Nbt] = {"DataVersion": DATA_VERSION, "size": list(self.size)}
        root |= {"palette": palette, "blocks": blocks, "entities": []}
        nbt = tag(root) + payload("") + payload(root)
        (FOLDER / f"{name}.nbt").write_bytes(gzip.compress(nbt, mtime=0))


def house(side: int, height: int, walls: str) -> Template:
    """With its door to the north."""
    far, door = side - 1, side // 2
    it = Template((side, height, side)).fill((0, 0, 0), (far, height - 1, far), walls)
    it.fill((1, 1, 1), (far - 1, height - 2, far - 1), "air")
    it.fill((door, 1, 0), (door, 2, 0), "air")
    return it.jigsaw((door, 1, 0), "north_up", "door", "", "")


def main() -> None:
    """A square with a well, lanes that fork, lamps on them, and two kinds of house beside them."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    square = Template((9, 3, 9)).fill((0, 0, 0), (8, 0, 8), "stone_bricks")
    square.fill((3, 1, 3), (5, 1, 5), "cobblestone").fill((4, 1, 4), (4, 1, 4), "water")
    square.lane((4, 1, 0), "north").lane((4, 1, 8), "south")
    square.lane((0, 1, 4), "west").lane((8, 1, 4), "east").save("square")

    lane = Template((3, 2, 13)).fill((0, 0, 0), (2, 0, 12), "dirt_path")
    lane.lane((1, 1, 0), "north").lane((1, 1, 12), "south")
    lane.jigsaw((0, 1, 6), "west_up", "", "door", "hamlet/homes")
    lane.jigsaw((2, 1, 6), "east_up", "", "door", "hamlet/homes")
    lane.jigsaw((0, 0, 2), "up_north", "", "foot", "hamlet/lamps").save("lane")

    fork = Template((3, 2, 3)).fill((0, 0, 0), (2, 0, 2), "dirt_path")
    fork.lane((1, 1, 0), "north").lane((0, 1, 1), "west").lane((2, 1, 1), "east").save("fork")
    end = Template((3, 2, 2)).fill((0, 0, 0), (2, 0, 1), "gravel")
    end.jigsaw((1, 1, 0), "north_up", "lane", "", "").save("end")

    lamp = Template((1, 4, 1)).fill((0, 0, 0), (0, 2, 0), "oak_fence")
    lamp.fill((0, 3, 0), (0, 3, 0), "lantern")
    lamp.jigsaw((0, 0, 0), "down_north", "foot", "", "").save("lamp")
    house(7, 5, "oak_planks").save("cabin")
    house(5, 12, "stone_bricks").save("tower")
    Template((5, 14, 5)).fill((2, 12, 2), (2, 13, 2), "red_wool").save("flag")


if __name__ == "__main__":
    main()
