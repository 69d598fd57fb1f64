import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import ray

from chunkboard_ray import ChunkboardError, Job, deal, generate

PROGRAM = "chunkboard"
EXAMPLE_PACK = Path(__file__).parents[3] / "game/density/example-pack"
SAMPLE_PACK = Path(__file__).parents[3] / "game/features/sample-pack"


@pytest.fixture(scope="module")
def cluster():
    context = ray.init(
        address="local", num_cpus=2, include_dashboard=False, object_store_memory=100 << 20
    )
    assert context.address_info["address"].startswith("127.0.0.1:")
    yield context.address_info["address"]
    ray.shutdown()


def chunkboard(*arguments):
    return json.loads(subprocess.check_output([PROGRAM, *map(str, arguments), "--json"]))


def wrapper(tmp_path, before):
    path = tmp_path / "wrapper"
    path.write_text(f'#!/bin/sh\n{before}\nexec "{PROGRAM}" "$@"\n')
    path.chmod(0o755)
    return str(path)


def records(world):
    """Every chunk's bytes, finished or not, by its file and its place in that."""
    found = {}
    for path in world.glob("**/r.*.mca"):
        data = path.read_bytes()
        for place in range(1024):
            if start := 4096 * int.from_bytes(data[4 * place : 4 * place + 3], "big"):
                length = int.from_bytes(data[start : start + 4], "big")
                found[path.name, place] = data[start + 4 : start + 4 + length]
    return found


def test_the_command_gives_the_digest_of_one_run(cluster, tmp_path):
    flags = ["--seed", "-42", "--area", "-9,-3,40,3"]
    driver = [sys.executable, "-m", "chunkboard_ray", "--address", cluster]
    report = json.loads(subprocess.check_output([*driver, *flags, "--out", tmp_path / "world"]))
    expected = chunkboard("generate", *flags)["digest"]
    assert (report["digest"], report["chunks"], report["shards"]) == (expected, 350, 6)
    assert chunkboard("digest", tmp_path / "world") == {"digest": expected, "chunks": 350}


def test_the_guides_program_runs(cluster, tmp_path):
    program = Path(__file__).parents[1] / "examples/generate.py"
    here = {"RAY_ADDRESS": cluster, "PYTHONPATH": str(program.parents[1])}
    environment = os.environ | here
    output = subprocess.check_output([sys.executable, program], cwd=tmp_path, env=environment)
    expected = chunkboard("generate", "--seed", 42, "--radius", 8)["digest"]
    assert output.decode().endswith(f"289 chunks, digest {expected}\n")


def test_killing_a_ray_worker_changes_nothing(cluster, tmp_path):
    # The command's parent is the Ray worker that runs this shard.
    kill = f'case "$*" in *--shard=[12]/4*) mkdir "{tmp_path}/$(echo "$*" | grep -o "[12]/4" '
    kill += '| tr / -)" && (sleep 0.02; kill -9 $PPID) & sleep 0.01;; esac'
    job = {"seed": 42, "radius": 12, "shape": "circle"}
    report = generate(Job(out=tmp_path / "killed", program=wrapper(tmp_path, kill), **job))
    calm = generate(Job(out=tmp_path / "calm", **job))
    assert (report.retries, calm.retries) == (2, 0)
    expected = chunkboard("generate", "--seed", 42, "--radius", 12, "--shape", "circle")["digest"]
    assert report.digest == calm.digest == expected
    assert chunkboard("digest", tmp_path / "killed")["digest"] == expected
    (tmp_path / "killed/region/r.0.0.mca").unlink()
    assert chunkboard("digest", tmp_path / "killed")["digest"] != expected


def test_a_world_is_extended_with_settings_that_only_the_driver_has(cluster, tmp_path):
    config, out = tmp_path / "world.toml", tmp_path / "world"
    config.write_text("seed = 5\n[noise]\nbase_height = 100\n")
    job = {"out": out, "config": config, "game_version": "1.21.11"}
    generate(Job(radius=1, **job))
    report = generate(Job(radius=3, **job))
    assert (report.chunks, report.generated) == (49, 40)
    assert report.digest == chunkboard("generate", "--config", config, "--radius", 3)["digest"]
    with pytest.raises(ChunkboardError, match="made with seed = 5") as refusal:
        generate(Job(seed=6, **job))
    assert refusal.value.exit_code == 2
    assert chunkboard("digest", out)["digest"] == report.digest


def test_a_dimension_of_packs_is_made_and_extended_without_naming_them_again(cluster, tmp_path):
    pack, out = EXAMPLE_PACK, tmp_path / "world"
    generate(Job(out=out, packs=[pack], dimension="the_end", seed=7, radius=1))
    report = generate(Job(out=out, dimension="the_end", radius=2))
    flags = ["--pack", pack, "--dimension", "the_end", "--seed", 7, "--radius", 2]
    assert (report.generated, report.digest) == (16, chunkboard("generate", *flags)["digest"])
    assert chunkboard("digest", out)["digest"] == report.digest


def test_features_and_their_frontier_are_those_of_one_run(cluster, tmp_path):
    flags = ["--pack", EXAMPLE_PACK, "--pack", SAMPLE_PACK, "--features", "--no-structures"]
    # The second band has nothing but frontier.
    flags += ["--finish", "--seed", "7", "--area", "0,-2,1,-1"]
    driver = [sys.executable, "-m", "chunkboard_ray", "--address", cluster]
    report = json.loads(subprocess.check_output([*driver, *flags, "--out", tmp_path / "ray"]))
    expected = chunkboard("generate", *flags, "--out", tmp_path / "one")["digest"]
    assert (report["digest"], report["chunks"], report["shards"]) == (expected, 4, 2)
    assert records(tmp_path / "ray") == records(tmp_path / "one")
    assert len({name for name, _ in records(tmp_path / "ray")}) == 4


def test_shards_keep_away_from_a_chunk_that_only_another_has(cluster, tmp_path):
    out, one, blind = tmp_path / "ray", tmp_path / "one", tmp_path / "blind"
    world = ["generate", "--pack", EXAMPLE_PACK, "--seed", 7, "--radius", 0]
    # A chunk of bare terrain has no stamp, like one that the game has saved.
    bare = Path(chunkboard(*world, "--out", tmp_path / "bare")["region_folder"])
    empty = chunkboard(*world, "--features", "--shard", "8/9", "--out", out)
    shutil.copy(bare / "r.0.0.mca", empty["region_folder"])
    shutil.copytree(out, one)
    shutil.copytree(out, blind)

    assert generate(Job(out=out, area=(0, -3, 0, -3))).generated == 1
    report = generate(Job(out=out, area=(0, -4, 0, 0)))
    assert (report.chunks, report.generated, report.left_to_the_game) == (3, 1, 2)
    expected = chunkboard("generate", "--area", "0,-4,0,0", "--out", one)
    assert (report.digest, records(out)) == (expected["digest"], records(one))

    drop_the_plan = (
        'for word; do shift; case $word in --plan=*) ;; *) set -- "$@" "$word";; esac; done'
    )
    report = generate(Job(out=blind, area=(0, -4, 0, 0), program=wrapper(tmp_path, drop_the_plan)))
    assert report.left_to_the_game == 0 and records(blind) != records(one)


def test_a_plan_serves_only_the_run_that_it_is_for(tmp_path):
    plan, junk = tmp_path / "plan.json", tmp_path / "junk.json"
    junk.write_text("{}")
    world = ["generate", "--pack", EXAMPLE_PACK, "--shard", "8/9", "--radius"]
    with_features = ["--features", "--out", tmp_path / "world"]
    chunkboard(*world, "1", *with_features, "--write-plan", plan)
    for flags, words in [
        (["2", *with_features, "--plan", plan], "this plan is for 9 chunks"),
        (["1", *with_features, "--plan", junk], "this is not a plan"),
        (["1", "--out", tmp_path / "bare", "--plan", plan], "for a world with features"),
    ]:
        done = subprocess.run(
            [PROGRAM, *world, *flags], capture_output=True, text=True, check=False
        )
        assert done.returncode == 2 and words in done.stderr


@pytest.mark.parametrize(("cores", "sizes"), [(1, [7, 7, 6]), (4, [5] * 4), (64, [1] * 20)])
def test_a_small_cluster_gets_neighbouring_regions_together(cores, sizes):
    regions = deal.regions(-64, -64, 95, 63)
    bands = deal.bands(regions, cores)
    assert [len(band) for band in bands] == sizes
    assert [region for band in bands for region in band] == regions


def test_a_world_that_the_game_made_is_refused_and_left_as_it_is(tmp_path):
    chunkboard("generate", "--pack", EXAMPLE_PACK, "--radius", 0, "--out", tmp_path)
    (tmp_path / "chunkboard.json").unlink()
    before = records(tmp_path)
    with pytest.raises(ChunkboardError, match="did not create"):
        generate(Job(out=tmp_path, packs=[EXAMPLE_PACK], features=True, radius=1))
    assert records(tmp_path) == before


def test_a_shard_that_always_fails_is_named_and_the_run_resumes(cluster, tmp_path):
    broken = wrapper(
        tmp_path, 'case "$*" in *--shard=3/4*) echo "error: no disk" >&2; exit 1; esac'
    )
    job = {"out": tmp_path / "world", "radius": 2}
    with pytest.raises(ChunkboardError, match=r"region \(0, 0\) failed: no disk"):
        generate(Job(program=broken, attempts=2, **job))
    assert generate(Job(**job)).chunks == 25


@pytest.mark.parametrize(
    ("job", "words"),
    [
        ({"program": "absent"}, "cannot run absent"),
        ({"radius": 10**6}, "counts chunks"),
        ({"radius": -1}, "radius"),
        ({"features": True}, "--features is for data packs"),
        ({"no_structures": True, "packs": [EXAMPLE_PACK]}, "--features"),
        ({"out": Path(__file__).parent}, "did not create"),
    ],
)
def test_bad_input_is_refused_before_any_task(tmp_path, job, words):
    with pytest.raises(ChunkboardError, match=words):
        generate(Job(**{"out": tmp_path / "world", **job}))
