import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import ray

from chunkboard_ray import ChunkboardError, Job, generate

PROGRAM = "chunkboard"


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
    pack, out = Path(__file__).parents[3] / "game/density/example-pack", tmp_path / "world"
    generate(Job(out=out, packs=[pack], dimension="the_end", seed=7, radius=1))
    report = generate(Job(out=out, dimension="the_end", radius=2))
    flags = ["--pack", pack, "--dimension", "the_end", "--seed", 7, "--radius", 2]
    assert (report.generated, report.digest) == (16, chunkboard("generate", *flags)["digest"])
    assert chunkboard("digest", out)["digest"] == report.digest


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
        ({"out": Path(__file__).parent}, "did not create"),
    ],
)
def test_bad_input_is_refused_before_any_task(tmp_path, job, words):
    with pytest.raises(ChunkboardError, match=words):
        generate(Job(**{"out": tmp_path / "world", **job}))
