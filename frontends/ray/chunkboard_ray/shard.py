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
    program: str,
    flags: list[str],
    source: folder.Files,
    dimension: str,
    region: folder.Region,
    files: folder.Files,
) -> Result | command.ChunkboardError:
    """Completes one region in a copy of the world that has no other."""
    with tempfile.TemporaryDirectory(prefix="chunkboard-shard-") as name:
        regions = folder.regions(Path(name), dimension)
        folder.write_source(Path(name), source)
        folder.write_region(regions, files)
        try:
            report = command.run(program, "generate", *flags, "--out", name, "--workers=1")
        except command.ChunkboardError as error:
            return error
        files = folder.read_region(regions, region) if report["generated"] else {}
    return Result(files, report["chunks"], report["generated"], int(report["digest"], 16))
