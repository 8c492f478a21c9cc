import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import settings

from nnlib import text
from nnlib.lm.engines.devices import NoGpuError, gpu_name

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        try:
            gpu_name()
        except NoGpuError as error:
            pytest.skip(f"no GPU: {error}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """.ci/run installs all that the tests need, so there only the GPU tests may skip."""
    report = yield
    if report.skipped and os.environ.get("NNLIB_NO_SKIPS") and not item.get_closest_marker("gpu"):
        allowed = item.get_closest_marker("namespaces")
        report.outcome = "skipped" if allowed else "failed"
    return report


@pytest.fixture(scope="session")
def nnlib():
    """Runs the command line. An error must be a line or two, with no traceback."""

    def run(*arguments, ok=True, **options):
        command = [sys.executable, "-m", "nnlib", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        assert "Traceback" not in result.stderr, result.stderr
        assert (result.returncode == 0) == ok, result.stderr
        return result.stdout if ok else result.stderr

    return run


@pytest.fixture(scope="session")
def story_file(tmp_path_factory):
    """40,000 tokens from a random chain in which each word has a few likely successors."""
    rng = np.random.default_rng(0)
    successors = rng.integers(300, size=(300, 4))
    lines = []
    for _ in range(4000):
        line = [int(rng.integers(10))]
        for choice in rng.integers(4, size=rng.integers(4, 13)):
            line.append(successors[line[-1], choice])
        lines.append(" ".join(f"w{word}" for word in line))
    path = tmp_path_factory.mktemp("texts") / "story.txt"
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def story(story_file):
    return text.read_corpus(story_file, "spaces")
