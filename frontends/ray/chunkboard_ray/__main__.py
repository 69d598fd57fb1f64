"""The `chunkboard-ray` command."""

import argparse
import json
import re
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import ray

from . import ChunkboardError, Job, generate


def _numbers(count: int) -> Callable[[str], tuple[int, ...]]:
    def numbers(text: str) -> tuple[int, ...]:
        if text.count(",") != count - 1:
            raise argparse.ArgumentTypeError(f"expected {count} whole numbers with commas between")
        return tuple(map(int, text.split(",")))

    return numbers


def _parse() -> dict[str, object]:
    parser = argparse.ArgumentParser(
        prog="chunkboard-ray",
        description="Generates one Minecraft world on a Ray cluster.",
        epilog="The other flags are those of `chunkboard generate`.",
        argument_default=argparse.SUPPRESS,
    )
    parser.add_argument("--address", help="the cluster's, or `local` for one of its own")
    parser.add_argument("--program", help="the chunkboard command, on every machine")
    parser.add_argument("--attempts", type=int, help="for each shard; default: 5")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seed")
    parser.add_argument("--radius", type=int)
    parser.add_argument("--center", type=_numbers(2))
    parser.add_argument("--shape", choices=["square", "circle"])
    parser.add_argument("--area", type=_numbers(4))
    parser.add_argument("--config", type=Path)
    parser.add_argument("--game-version")
    parser.add_argument("--edge", choices=["void", "blended"])
    parser.add_argument("--pack", dest="packs", metavar="PATH", type=Path, action="append")
    parser.add_argument("--dimension")
    parser.add_argument("--preset")
    parser.add_argument("--biome-parameters", type=Path)
    parser.add_argument("--features", action="store_true")
    parser.add_argument("--no-structures", action="store_true")
    parser.add_argument("--finish", action="store_true")
    # argparse would take "-8,-8" for a flag.
    words = re.sub("\0(?=-[0-9])", "=", "\0".join(sys.argv)).split("\0")
    options = vars(parser.parse_args(words[1:]))
    if "area" in options and options.keys() & {"radius", "center", "shape"}:
        parser.error("--area cannot be used with --radius, --center or --shape")
    return options


def main() -> int:
    """Prints the report as JSON. Exit codes are those of `chunkboard`."""
    options = _parse()
    address = options.pop("address", None)
    try:
        ray.init(address=str(address) if address else None, log_to_driver=False)
        report = generate(
            Job(**options),  # type: ignore[arg-type]
            lambda done, count: print(f"{done}/{count} shards", file=sys.stderr),
        )
    except (ChunkboardError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return getattr(error, "exit_code", 1)
    except KeyboardInterrupt:
        print("Interrupted; the same command resumes.", file=sys.stderr)
        return 130
    print(json.dumps(asdict(report)))
    return 0


if __name__ == "__main__":
    sys.exit(main())
