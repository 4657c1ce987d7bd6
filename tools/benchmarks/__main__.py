"""Every figure in the docs: python -m tools.benchmarks SHARED [SECTION...]

SHARED holds the data, the scorer and the peers. With no section named, the speed sections run.
"""

import os
import tempfile
from importlib import import_module
from pathlib import Path

import typer

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
SPEED = ("peers", "idle", "processes", "files", "live", "scale", "start")
MODULES = {
    "speed": ("peers", "idle", "processes", "files", "association"),
    "live": ("live", "scale", "start", "budgets", "cameras"),
    "accuracy": ("poses", "identities", "methods", "likelihoods", "evidence", "clips"),
    "identities": ("demo_ids", "pixel_methods"),
    "efforts": ("efforts",),
    "variants": ("variants",),
    "steadiness": ("steadiness",),
    "interfaces": ("commands", "calls"),
    "plumbing": ("formats", "subscribers", "pixels"),
    "endurance": ("faults", "soak"),
}
SECTIONS = {section: module for module, sections in MODULES.items() for section in sections}
HELP = ", ".join(SECTIONS)


def main(shared: Path, sections: list[str] = typer.Argument(None, help=HELP)) -> None:
    for section in sections or SPEED:
        print(f"## {section}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            getattr(import_module(f"tools.benchmarks.{SECTIONS[section]}"), section)(
                shared.resolve(), Path(scratch)
            )


typer.run(main)
