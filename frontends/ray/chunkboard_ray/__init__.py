"""Generates one Minecraft world on a Ray cluster, a few region files to a task."""

from .command import ChunkboardError
from .driver import Job, Report, generate

__all__ = ["ChunkboardError", "Job", "Report", "generate"]
