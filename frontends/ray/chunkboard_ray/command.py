"""Running the `chunkboard` command."""

import json
import subprocess
from typing import Any

BAD_INPUT = 2


class ChunkboardError(Exception):
    """A run that failed. `exit_code` is 2 for bad input, and 1 otherwise."""

    def __init__(self, message: str, exit_code: int = 1) -> None:
        super().__init__(message)
        self.exit_code = exit_code


def run(program: str, *arguments: str) -> dict[str, Any]:
    """Runs it and returns what it prints."""
    try:
        done = subprocess.run(
            [program, *arguments, "--json"], capture_output=True, text=True, check=False
        )
    except OSError as error:
        raise ChunkboardError(f"cannot run {program}: {error.strerror}", BAD_INPUT) from None
    if done.returncode != 0:
        message = done.stderr.partition("error: ")[2].strip()
        raise ChunkboardError(
            message or f"{program} ended with status {done.returncode}",
            BAD_INPUT if done.returncode == BAD_INPUT else 1,
        )
    result: dict[str, Any] = json.loads(done.stdout)
    return result
