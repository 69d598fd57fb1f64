"""The files of a world's folder."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .command import BAD_INPUT, ChunkboardError

MANIFEST = "chunkboard.json"
MOVED = "dimensions/minecraft/overworld/region"
Region = tuple[int, int]
Files = dict[str, bytes]


def regions(world: Path) -> Path:
    """The folder of the overworld's regions, which the game moves from 26.1 on."""
    moved = world / MOVED
    return moved if moved.is_dir() else world / "region"


def read_region(world: Path, region: Region) -> Files:
    """A region's file, if there is one, after those of its oversized chunks."""
    folder = regions(world)
    oversized = [
        path
        for path in folder.glob("c.*.*.mcc")
        if tuple(int(axis) >> 5 for axis in path.name.split(".")[1:3]) == region
    ]
    paths = [*oversized, folder / f"r.{region[0]}.{region[1]}.mca"]
    return {path.name: path.read_bytes() for path in paths if path.exists()}


def write_region(folder: Path, files: Files) -> None:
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
