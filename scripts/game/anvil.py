"""A reader of NBT and region files that shares nothing with chunkboard's."""

import gzip
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

NUMBERS = {1: ">b", 2: ">h", 3: ">i", 4: ">q", 5: ">f", 6: ">d"}
ARRAYS = {7: "B", 11: "i", 12: "Q"}
STRING, LIST, COMPOUND = 8, 9, 10
SECTOR = 4096

Position = tuple[int, int]


@dataclass
class Tag:
    """A value with its type's number. A compound's value is a dict of tags, and a list's a list."""

    kind: int
    value: Any

    def __getitem__(self, key: str) -> "Tag":
        tag: Tag = self.value[key]
        return tag

    def plain(self) -> Any:
        """Without the types."""
        if self.kind == COMPOUND:
            return {key: tag.plain() for key, tag in self.value.items()}
        return [tag.plain() for tag in self.value] if self.kind == LIST else self.value


def _read(data: bytes, at: int, kind: int) -> tuple[Tag, int]:
    if kind in NUMBERS:
        (number,) = struct.unpack_from(NUMBERS[kind], data, at)
        return Tag(kind, number), at + struct.calcsize(NUMBERS[kind])
    if kind == STRING:
        end = at + 2 + int.from_bytes(data[at : at + 2], "big")
        return Tag(kind, data[at + 2 : end].decode(errors="replace")), end
    if kind in ARRAYS:
        layout = f">{int.from_bytes(data[at : at + 4], 'big')}{ARRAYS[kind]}"
        return Tag(kind, struct.unpack_from(layout, data, at + 4)), at + 4 + struct.calcsize(layout)
    if kind == LIST:
        inner, count = struct.unpack_from(">bi", data, at)
        items = []
        at += 5
        for _ in range(count):
            item, at = _read(data, at, inner)
            items.append(item)
        return Tag(kind, items), at
    entries = {}
    while inner := data[at]:
        key, at = _read(data, at + 1, STRING)
        entries[key.value], at = _read(data, at, inner)
    return Tag(kind, entries), at + 1


def parse(data: bytes) -> Tag:
    """The root of unpacked NBT."""
    return _read(data, _read(data, 1, STRING)[1], COMPOUND)[0]


def read_file(path: Path) -> Tag:
    """The root of a gzipped file."""
    return parse(gzip.decompress(path.read_bytes()))


def read_region(path: Path) -> Iterator[tuple[Position, bytes]]:
    """The unpacked NBT of each chunk that is stored with zlib."""
    data = path.read_bytes()
    x, z = (32 * int(axis) for axis in path.name.split(".")[1:3])
    for place in range(1024 if len(data) >= 2 * SECTOR else 0):
        start = SECTOR * int.from_bytes(data[4 * place : 4 * place + 3], "big")
        length = int.from_bytes(data[start : start + 4], "big")
        if start and data[start + 4] == 2:
            nbt = zlib.decompress(data[start + 5 : start + 4 + length])
            yield (x + place % 32, z + place // 32), nbt


def unpack(longs: tuple[int, ...], bits: int, count: int) -> list[int]:
    """Numbers of some bits each, of which none spans two longs."""
    shifts, mask = range(0, 64 - bits + 1, bits), (1 << bits) - 1
    return [long >> shift & mask for long in longs for shift in shifts][:count]


def contents(container: Tag, least_bits: int, count: int) -> list[str]:
    """A paletted container's items, each as text."""

    def text(entry: Any) -> str:
        if isinstance(entry, str):
            return entry
        return f"{entry['Name']}{sorted(entry.get('Properties', {}).items())}"

    palette = [text(entry) for entry in container["palette"].plain()]
    if len(palette) == 1:
        return palette * count
    bits = max(least_bits, (len(palette) - 1).bit_length())
    return [palette[index] for index in unpack(container["data"].value, bits, count)]
