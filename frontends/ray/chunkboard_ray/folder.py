"""The files of a world's folder."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .command import BAD_INPUT, ChunkboardError

DATAPACKS = "datapacks"
Region = tuple[int, int]
Files = dict[str, bytes]


def regions(world: Path, dimension: str) -> Path:
    """Where the command finds a dimension's regions in a world of any version."""
    return world.joinpath("dimensions", *dimension.split(":"), "region")


def count_regions(world: Path) -> int:
    """In all dimensions together."""
    return sum(1 for _ in world.glob("**/region/r.*.mca"))


def read_source(world: Path) -> Files:
    """What a world is made from, by path within it: its records, and its packs."""
    paths = [*world.glob("chunkboard*.json"), *(world / DATAPACKS).rglob("*")]
    return {str(path.relative_to(world)): path.read_bytes() for path in paths if path.is_file()}


def write_source(world: Path, files: Files) -> None:
    """Fills a scratch folder with what `read_source` gave."""
    for name, contents in files.items():
        (world / name).parent.mkdir(parents=True, exist_ok=True)
        (world / name).write_bytes(contents)


def read_regions(folder: Path, regions: list[Region]) -> Files:
    """The files that these regions have, after those of their oversized chunks."""
    oversized = [
        path
        for path in folder.glob("c.*.*.mcc")
        if tuple(int(axis) >> 5 for axis in path.name.split(".")[1:3]) in regions
    ]
    paths = [*oversized, *(folder / f"r.{x}.{z}.mca" for x, z in regions)]
    return {path.name: path.read_bytes() for path in paths if path.exists()}


def write_regions(folder: Path, files: Files) -> None:
    """Replaces each file so that it is there in full or as it was."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, contents in files.items():
        draft = folder / f"{name}.chunkboard-draft"
        try:
            with draft.open("wb") as file:
                file.write(contents)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(folder / name)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def locked(world: Path) -> Iterator[None]:
    """Keeps the game and other runs out."""
    with (world / "session.lock").open("ab") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            message = f"{world}: another process has locked this world"
            raise ChunkboardError(message, BAD_INPUT) from None
        yield
