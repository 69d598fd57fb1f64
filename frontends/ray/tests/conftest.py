import os
import tempfile
from pathlib import Path

_target = Path(__file__).parents[3] / os.environ.get("CARGO_TARGET_DIR", "target")

# Ray reads these when it is imported. They keep the test's cluster on loopback and silent: with no
# cluster file in its home, Ray would ask the cloud providers' metadata services where it runs.
_home = tempfile.TemporaryDirectory(prefix="ray-")
Path(_home.name, "ray_bootstrap_config.yaml").write_text("{}\n")
os.environ.update(
    PATH=f"{_target / 'debug'}{os.pathsep}{os.environ['PATH']}",
    HOME=_home.name,
    RAY_TMPDIR=_home.name,
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    RAY_USAGE_STATS_ENABLED="0",
)
