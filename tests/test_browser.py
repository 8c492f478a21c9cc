"""`nnlib lab` in real JupyterLab, in Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "google-chrome", "chromium-browser"])), None
)


@pytest.fixture
def lab(tmp_path):
    """The server's address and the token that it made for itself."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    offline = [
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    command = [
        sys.executable,
        "-m",
        "nnlib",
        "lab",
        tmp_path / "my course",
        "--",
        "--no-browser",
        f"--port={port}",
        *offline,
    ]
    env = os.environ | {"JUPYTER_CONFIG_DIR": str(tmp_path / "config")}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, encoding="utf-8") as server:
        try:
            line = next(line for line in server.stderr if f":{port}/" in line and "token=" in line)
            yield f"http://127.0.0.1:{port}", line.split("token=")[1].strip()
        finally:
            server.terminate()
            server.communicate()


@pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium on PATH")
def test_the_first_lesson_opens_runs_and_its_slider_moves_the_picture(lab):
    address, token = lab
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": 1200, "height": 12_000})
        page.set_default_timeout(90_000)
        page.goto(f"{address}/?token={token}")
        page.get_by_role("heading", name="00 ·").wait_for()
        page.get_by_text("| Idle").wait_for()
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator('.lm-Menu-item[data-command="runmenu:run-all"]').click()

        picture = page.locator("img.widget-image").first
        before = picture.screenshot()
        source = picture.get_attribute("src")
        page.locator(".noUi-handle").first.press("End")
        expect(picture).not_to_have_attribute("src", source, timeout=30_000)
        assert picture.screenshot() != before
        expect(page.get_by_text(": not attempted.").first).to_be_visible()
        browser.close()
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(f"{address}/api/contents")
