"""Deals regions out, retries lost ones, and gathers the world."""

import logging
import shutil
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray

from . import command, folder, shard
from .command import BAD_INPUT, ChunkboardError

log = logging.getLogger(__name__)

# The least that a region of the default world takes.
REGION_BYTES = 4 << 20
MAX_REGIONS = 1 << 24


@dataclass(frozen=True, kw_only=True)
class Job:
    """As the flags of `chunkboard generate`.

    `program`, the game's own pack and `biome_parameters` must be on every machine, at one path.
    """

    out: Path
    seed: int | str | None = None
    radius: int = 16
    center: tuple[int, int] = (0, 0)
    shape: str = "square"
    area: tuple[int, int, int, int] | None = None
    config: Path | None = None
    game_version: str | None = None
    program: str = "chunkboard"
    attempts: int = 5
    edge: str | None = None
    packs: Sequence[Path] = ()
    dimension: str | None = None
    preset: str | None = None
    biome_parameters: Path | None = None


@dataclass
class Report:
    """`digest` and `chunks` are those of the area; `generated` of them were missing."""

    digest: str = "0" * 32
    chunks: int = 0
    generated: int = 0
    shards: int = 0
    retries: int = 0


def _given(**values: object) -> list[str]:
    return [f"--{name.replace('_', '-')}={it}" for name, it in values.items() if it is not None]


def _flags(job: Job) -> list[str]:
    """What the driver's own run and every shard have in common."""
    common = _given(
        game_version=job.game_version,
        dimension=job.dimension,
        biome_parameters=job.biome_parameters and job.biome_parameters.absolute(),
    )
    if job.area:
        return [*common, "--area={},{},{},{}".format(*job.area)]
    center = "--center={},{}".format(*job.center)
    return [*common, center, f"--radius={job.radius}", f"--shape={job.shape}"]


def _regions(job: Job) -> list[folder.Region]:
    """Row by row, as `--shard` counts them."""
    (x, z), radius = job.center, job.radius
    x0, z0, x1, z1 = job.area or (x - radius, z - radius, x + radius, z + radius)
    xs, zs = (range(min(ends) >> 5, (max(ends) >> 5) + 1) for ends in [(x0, x1), (z0, z1)])
    if len(xs) * len(zs) > MAX_REGIONS:
        message = f"the area has over {MAX_REGIONS} regions; a radius counts chunks, not blocks"
        raise ChunkboardError(message, BAD_INPUT)
    return [(x, z) for z in zs for x in xs]


def _prepare(job: Job, regions: list[folder.Region]) -> dict[str, Any]:
    """A shard with no region creates the world, or checks it, and generates nothing."""
    missing = len(regions) - folder.count_regions(job.out)
    nearest = next(path for path in [job.out, *job.out.absolute().parents] if path.exists())
    # Those at the edge, and the corners of a circle, may be nearly empty.
    needed, free = missing * REGION_BYTES // 2, shutil.disk_usage(nearest).free
    if needed > free:
        message = f"the area needs over {needed >> 20} MiB of disk space; {free >> 20} MiB is free"
        raise ChunkboardError(message, BAD_INPUT)
    flags = _given(seed=job.seed, config=job.config, out=job.out, edge=job.edge, preset=job.preset)
    flags += [f"--pack={Path(pack).absolute()}" for pack in job.packs]
    nothing = f"--shard={len(regions)}/{len(regions) + 1}"
    return command.run(job.program, "generate", *_flags(job), *flags, nothing)


def _results(
    job: Job, world: dict[str, Any], regions: list[folder.Region], report: Report
) -> Iterator[shard.Result]:
    """`world` is what `_prepare` gave."""
    source = ray.put(folder.read_source(job.out))
    common = [*_flags(job), *_given(pack=world["game_pack"])]
    task = ray.remote(num_cpus=1, max_retries=0)(shard.run)
    waiting, failures = deque(range(len(regions))), Counter[int]()
    running: dict[Any, int] = {}
    try:
        while waiting or running:
            # The backlog lets a cluster that scales itself see demand, and bounds our memory.
            while waiting and len(running) < 2 * max(1, ray.cluster_resources().get("CPU", 0)):
                index = waiting.popleft()
                flags = [*common, f"--shard={index}/{len(regions)}"]
                files = folder.read_region(Path(world["region_folder"]), regions[index])
                place = world["dimension"], regions[index]
                running[task.remote(job.program, flags, source, *place, files)] = index
            [done], _ = ray.wait(list(running))
            index = running.pop(done)
            try:
                result = ray.get(done)
            except ray.exceptions.RayError as error:
                result = ChunkboardError(str(error))
            if isinstance(result, shard.Result):
                yield result
                continue
            failures[index] += 1
            if failures[index] >= job.attempts or result.exit_code == BAD_INPUT:
                message = f"region {regions[index]} failed: {result}; the same command resumes"
                raise ChunkboardError(message, result.exit_code)
            log.warning("region %s is tried again: %s", regions[index], result)
            report.retries += 1
            waiting.append(index)
    finally:
        for reference in running:
            ray.cancel(reference)


def generate(job: Job, progress: Callable[[int, int], None] | None = None) -> Report:
    """Generates what `job.out` lacks of the area, on the cluster that `ray.init` has joined.

    `progress` gets the shards that are done and their number. Raises `ChunkboardError`.
    """
    regions, report = _regions(job), Report()
    world = _prepare(job, regions)
    with folder.locked(job.out):
        for result in _results(job, world, regions, report):
            folder.write_region(Path(world["region_folder"]), result.files)
            report.digest = f"{(int(report.digest, 16) + result.digest) % 2**128:032x}"
            report.chunks += result.chunks
            report.generated += result.generated
            report.shards += 1
            if progress:
                progress(report.shards, len(regions))
    return report
