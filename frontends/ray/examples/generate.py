from pathlib import Path

import ray

from chunkboard_ray import Job, generate

ray.init()
report = generate(Job(out=Path("my-world"), seed=42, radius=8))
print(f"{report.chunks} chunks, digest {report.digest}")
