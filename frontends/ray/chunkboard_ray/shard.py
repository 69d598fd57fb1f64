"""What one task does, on any machine of the cluster."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from . import command, folder


@dataclass(frozen=True)
class Result:
    """The region's files if they have changed, and what they hold of the area."""

    files: folder.Files
    chunks: int
    generated: int
    digest: int


def run(
    program: str, flags: list[str], manifest: bytes, region: folder.Region, files: folder.Files
) -> Result | command.ChunkboardError:
    """Completes one region in a copy of the world that has no other."""
    with tempfile.TemporaryDirectory(prefix="chunkboard-shard-") as name:
        world = Path(name)
        (world / folder.MANIFEST).write_bytes(manifest)
        # The command reads this layout for a world of any version.
        folder.write_region(world / folder.MOVED, files)
        where = ["--config", str(world / folder.MANIFEST), "--out", name]
        try:
            report = command.run(program, "generate", *flags, *where, "--workers=1")
        except command.ChunkboardError as error:
            return error
        files = folder.read_region(world, region) if report["generated"] else {}
    return Result(files, report["chunks"], report["generated"], int(report["digest"], 16))
