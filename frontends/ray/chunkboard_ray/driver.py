"""Deals regions out, retries lost ones, and gathers the world."""

import json
import logging
import shutil
import tempfile
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray

from . import command, deal, folder, shard
from .command import BAD_INPUT, ChunkboardError

log = logging.getLogger(__name__)

# The least that a region of the default world takes.
REGION_BYTES = 4 << 20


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
    features: bool = False
    no_structures: bool = False
    finish: bool = False


@dataclass
class Report:
    """`digest` and `chunks` are those of the area; `generated` of them were missing.

    With features, the area has `left_to_the_game` more, which only the game can finish.
    """

    digest: str = "0" * 32
    chunks: int = 0
    generated: int = 0
    shards: int = 0
    retries: int = 0
    left_to_the_game: int = 0


@dataclass(frozen=True)
class _Prepared:
    """What the driver's own run has found."""

    world: shard.World
    region_folder: Path
    game_pack: str | None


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
    (x, z), radius = job.center, job.radius
    return deal.regions(*job.area or (x - radius, z - radius, x + radius, z + radius))


def _cores() -> int:
    return max(1, int(ray.cluster_resources().get("CPU", 0)))


def _prepare(job: Job, regions: list[folder.Region]) -> _Prepared:
    """A shard with no region creates the world, or checks it, and plans for all the others."""
    missing = len(regions) - folder.count_regions(job.out)
    nearest = next(path for path in [job.out, *job.out.absolute().parents] if path.exists())
    # Those at the edge, and the corners of a circle, may be nearly empty.
    needed, free = missing * REGION_BYTES // 2, shutil.disk_usage(nearest).free
    if needed > free:
        message = f"the area needs over {needed >> 20} MiB of disk space; {free >> 20} MiB is free"
        raise ChunkboardError(message, BAD_INPUT)
    flags = _given(seed=job.seed, config=job.config, out=job.out, edge=job.edge, preset=job.preset)
    flags += [f"--pack={Path(pack).absolute()}" for pack in job.packs]
    switches = {"features": job.features, "no-structures": job.no_structures, "finish": job.finish}
    flags += [f"--{name}" for name, is_on in switches.items() if is_on]
    flags.append(f"--shard={deal.MAX_REGIONS}/{deal.MAX_REGIONS + 1}")
    with tempfile.TemporaryDirectory(prefix="chunkboard-plan-") as name:
        path = Path(name, "plan.json")
        found = command.run(job.program, "generate", *_flags(job), *flags, f"--write-plan={path}")
        plan = path.read_bytes() if path.exists() else None
    world = shard.World(folder.read_source(job.out), found["dimension"], plan)
    return _Prepared(world, Path(found["region_folder"]), found["game_pack"])


def _name(regions: list[folder.Region]) -> str:
    if len(regions) == 1:
        return f"region {regions[0]}"
    return f"the band of regions from {regions[0]} to {regions[-1]}"


def _results(
    job: Job, prepared: _Prepared, shards: list[list[folder.Region]], report: Report
) -> Iterator[shard.Result]:
    world = ray.put(prepared.world)
    common = [*_flags(job), *_given(pack=prepared.game_pack)]
    task = ray.remote(num_cpus=1, max_retries=0)(shard.run)
    waiting, failures = deque(range(len(shards))), Counter[int]()
    running: dict[Any, int] = {}
    try:
        while waiting or running:
            # The backlog lets a cluster that scales itself see demand, and bounds our memory.
            while waiting and len(running) < 2 * _cores():
                index = waiting.popleft()
                flags = [*common, f"--shard={index}/{len(shards)}"]
                files = folder.read_regions(prepared.region_folder, shards[index])
                running[task.remote(job.program, flags, world, shards[index], files)] = index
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
                message = f"{_name(shards[index])} failed: {result}; the same command resumes"
                raise ChunkboardError(message, result.exit_code)
            log.warning("%s is tried again: %s", _name(shards[index]), result)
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
    prepared = _prepare(job, regions)
    if prepared.world.plan is None:
        shards = [[region] for region in regions]
    else:
        shards = deal.bands(deal.regions(*json.loads(prepared.world.plan)["reach"]), _cores())
    with folder.locked(job.out):
        for result in _results(job, prepared, shards, report):
            folder.write_regions(prepared.region_folder, result.files)
            report.digest = f"{(int(report.digest, 16) + result.digest) % 2**128:032x}"
            report.chunks += result.chunks
            report.generated += result.generated
            report.left_to_the_game += result.left_to_the_game
            report.shards += 1
            if progress:
                progress(report.shards, len(shards))
    return report
