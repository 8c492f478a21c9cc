"""`dask scheduler` and `dask worker` as separate hosts, over TLS, with no data folder in common."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from nnlib import language, models
from tests.distributed.test_faults import OPTIONS, wait_for

HOSTS = [f"nnlib{os.getpid()}-{i}" for i in range(3)]  # the client and scheduler's, then workers'
ADDRESS = "tls://10.77.0.1:8786"


def ip(*arguments):
    subprocess.run(["ip", *" ".join(arguments).split()], check=True, capture_output=True)


@pytest.fixture
def hosts():
    """Three network namespaces on a bridge that lies inside the first, with no way out."""
    try:
        if not (shutil.which("unshare") and shutil.which("openssl")):
            raise OSError("unshare or openssl is missing")
        for host in HOSTS:
            ip("netns add", host)
            ip("-n", host, "link set lo up")
        ip("-n", HOSTS[0], "link add hub up type bridge")
        ip("-n", HOSTS[0], "address add 10.77.0.1/24 dev hub")
        for i, host in enumerate(HOSTS[1:], 2):
            ip("-n", HOSTS[0], f"link add to{i} master hub up type veth peer name eth0 netns", host)
            ip("-n", host, f"address add 10.77.0.{i}/24 dev eth0")
            ip("-n", host, "link set eth0 up")
    except (OSError, subprocess.CalledProcessError) as error:
        pytest.skip(f"network namespaces cannot be made here: {error}")
    else:
        yield
    finally:
        for host in HOSTS if shutil.which("ip") else []:
            subprocess.run(["ip", "netns", "delete", host], capture_output=True)


@pytest.mark.namespaces
@pytest.mark.usefixtures("hosts")
def test_a_cluster_of_separate_hosts(story_file, story, tmp_path):
    data, key = tmp_path / "data", tmp_path / "key.pem"
    data.mkdir()
    shutil.copy(story_file, data / "text")
    request = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout {key} -out {key}"
    subprocess.run(request.split(), check=True, capture_output=True)
    env = os.environ | {
        "DASK_DISTRIBUTED__COMM__TLS__CA_FILE": str(key),
        "DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True",
    }
    env |= {
        f"DASK_DISTRIBUTED__COMM__TLS__{role}__CERT": str(key)
        for role in ("CLIENT", "SCHEDULER", "WORKER")
    }
    started = []

    def start(host, *arguments, hide=False, **options):
        hidden = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', data]
        command = ["ip", "netns", "exec", host, *hidden * hide, sys.executable, "-m", *arguments]
        started.append(subprocess.Popen(list(map(str, command)), env=env, cwd=tmp_path, **options))
        return started[-1]

    def train(*more):
        arguments = "train", data / "text", "--out", data / "m", "--scheduler", ADDRESS, *OPTIONS
        return start(
            HOSTS[0], "nnlib", *arguments, "--epochs", 40, "--json", *more, stdout=subprocess.PIPE
        )

    try:
        start(
            HOSTS[0],
            "dask",
            "scheduler",
            "--host",
            ADDRESS,
            "--no-dashboard",
            "--scheduler-file",
            "up",
            hide=True,
        )
        wait_for((tmp_path / "up").exists)
        options = "--nthreads", 1, "--no-nanny", "--no-dashboard"
        workers = [
            start(host, "dask", "worker", ADDRESS, *options, hide=True) for host in HOSTS[1:]
        ]

        client = train("--workers", 2)  # it dies, and its tasks must not keep the workers busy
        wait_for((data / "m.checkpoint").exists)
        client.kill()
        time.sleep(1)
        saved = (data / "m.checkpoint").stat().st_mtime_ns
        client = train("--resume")
        wait_for(lambda: (data / "m.checkpoint").stat().st_mtime_ns != saved)
        workers[0].kill()  # the server's host too, and no nanny brings it back
        report = json.loads(client.communicate(timeout=120)[0])
    finally:
        for process in started:
            process.kill()
            process.wait()
    assert {w["name"].split(":")[1] for w in report["workers"]} == {"//10.77.0.2", "//10.77.0.3"}
    assert language.evaluate(models.load(data / "m"), story).perplexity < 7
