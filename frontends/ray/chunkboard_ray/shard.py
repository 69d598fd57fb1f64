"""What one task does, on any machine of the cluster."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from . import command, folder


@dataclass(frozen=True)
class World:
    """What all shards share. Only a world with features has a `plan`."""

    source: folder.Files
    dimension: str
    plan: bytes | None


@dataclass(frozen=True)
class Result:
    """The files that have changed, and what the regions hold of the area."""

    files: folder.Files
    chunks: int
    generated: int
    left_to_the_game: int
    digest: int


def run(
    program: str, flags: list[str], world: World, regions: list[folder.Region], files: folder.Files
) -> Result | command.ChunkboardError:
    """Completes some regions in a copy of the world that has no others."""
    with tempfile.TemporaryDirectory(prefix="chunkboard-shard-") as name:
        copy, plan = Path(name, "world"), Path(name, "plan.json")
        region_folder = folder.regions(copy, world.dimension)
        folder.write_source(copy, world.source)
        folder.write_regions(region_folder, files)
        if world.plan is not None:
            plan.write_bytes(world.plan)
            flags = [*flags, f"--plan={plan}"]
        try:
            report = command.run(program, "generate", *flags, f"--out={copy}", "--workers=1")
        except command.ChunkboardError as error:
            return error
        after = folder.read_regions(region_folder, regions)
    return Result(
        files={name: contents for name, contents in after.items() if contents != files.get(name)},
        chunks=report["chunks"],
        generated=report["generated"],
        left_to_the_game=report["left_to_the_game"],
        digest=int(report["digest"], 16),
    )
