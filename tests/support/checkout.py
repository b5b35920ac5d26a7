"""Where the repository is."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"  # specifications and real packages, which are no part of the project
