"""Starting JupyterLab on the learner's folder."""

import os
from collections.abc import Sequence
from pathlib import Path

DEFAULT_FOLDER = "~/nnlib-course"
FIRST_LESSON = "00-start-here.ipynb"


def jupyter_arguments(folder: Path, extra: Sequence[str]) -> list[str]:
    """The learner's arguments, after ours for each setting that they leave alone."""
    ours = {
        ("--ServerApp.ip", "--ip"): "127.0.0.1",
        ("--ServerApp.root_dir", "--notebook-dir"): str(folder),
        ("--LabApp.default_url",): f"/lab/tree/{FIRST_LESSON}",
    }
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in a container
        ours["--ServerApp.allow_root", "--allow-root"] = "True"
    theirs = {argument.partition("=")[0] for argument in extra}
    return [f"{names[0]}={v}" for names, v in ours.items() if theirs.isdisjoint(names)] + [*extra]


def launch(folder: Path, extra: Sequence[str]) -> None:
    """Run JupyterLab until it is stopped. Its token stays on, and no settings file is written."""
    from jupyterlab.labapp import LabApp

    LabApp.launch_instance(jupyter_arguments(folder.resolve(), extra))
