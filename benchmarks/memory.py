"""One epoch of `small` on 100 million tokens: ten copies of the 10-million-token text."""

import json
import subprocess
import sys
import time

import psutil

from .common import SCRATCH
from .ngrams import large_text


def measure(_):
    folder = SCRATCH / "hundred million"
    folder.mkdir(exist_ok=True)
    for i in range(10):
        if not (folder / f"{i}.txt").exists():
            (folder / f"{i}.txt").hardlink_to(large_text()["train"])
    options = "--tokens", "spaces", "--out", SCRATCH / "m.safetensors", "--force", "--json"
    command = sys.executable, "-m", "nnlib", "train", folder, *options
    peak = mapped = 0
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            memory = process.memory_info()  # `shared` is what is mapped from files
            peak, mapped = max(peak, memory.rss - memory.shared), max(mapped, memory.shared)
            time.sleep(0.02)
        report = json.load(process.stdout)
    figures = {"examples": report["examples"]}
    return {"small": figures | {"peak MB, not mapped": peak / 1e6, "peak MB, mapped": mapped / 1e6}}
