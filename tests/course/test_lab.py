import json
from importlib import metadata

import nbformat
import pytest

from nnlib.course import doctor, folder
from nnlib.course.lab import FIRST_LESSON, jupyter_arguments


@pytest.fixture
def new_release(monkeypatch):
    def release():
        lessons = folder.handouts()
        for notebook in lessons.values():
            notebook["cells"][0]["source"] = ["A better start"]
            notebook["metadata"]["nnlib_edition"] = folder.fingerprint(notebook)
        monkeypatch.setattr(folder, "handouts", lambda: lessons)

    return release


def test_the_handouts_are_valid_and_have_no_outputs(tmp_path):
    assert folder.hand_out(tmp_path / "new" / "课程") == []
    paths = sorted((tmp_path / "new" / "课程").iterdir())
    assert (len(paths), paths[0].name) == (17, FIRST_LESSON)
    for path in paths:
        nbformat.validate(notebook := nbformat.read(path, 4))
        assert not any(cell.get("outputs") for cell in notebook.cells)


@pytest.mark.parametrize(
    "edit", [lambda t: t.replace(b"return ...", b"return 1"), lambda t: t[:-99], lambda t: b"[]"]
)
def test_an_edited_lesson_is_never_overwritten(tmp_path, new_release, edit):
    folder.hand_out(tmp_path)
    mine = tmp_path / FIRST_LESSON
    mine.write_bytes(edited := edit(mine.read_bytes()))
    folder.hand_out(tmp_path)
    new_release()
    (note,) = folder.hand_out(tmp_path)
    assert FIRST_LESSON in note and "--alongside" in note
    assert sum(b"A better start" in path.read_bytes() for path in tmp_path.iterdir()) == 16

    folder.hand_out(tmp_path, alongside=True)
    (beside,) = tmp_path.glob("*.new-*")
    assert json.loads(beside.read_bytes())["cells"][0]["source"] == ["A better start"]
    beside.write_bytes(b"edited too")
    assert folder.hand_out(tmp_path, alongside=True) == []
    assert (mine.read_bytes(), beside.read_bytes()) == (edited, b"edited too")


def test_jupyter_stays_on_loopback_unless_told_otherwise(tmp_path):
    assert "--ServerApp.ip=127.0.0.1" in jupyter_arguments(tmp_path, ["--port=9"])
    assert [a for a in jupyter_arguments(tmp_path, ["--ip", "::1"]) if "ip" in a[:14]] == ["--ip"]


def test_the_doctor_finds_this_installation_ready(nnlib):
    assert all(word in nnlib("doctor") for word in ("Ready", "numpy", "Widgets", "GPU"))


def test_the_doctor_says_how_to_mend_what_is_missing(monkeypatch, tmp_path):
    monkeypatch.setattr(metadata, "requires", lambda _: ["numpy>=99", "no-such-package"])
    monkeypatch.setattr("jupyter_core.paths.jupyter_path", lambda _: [tmp_path])
    report = doctor.report()
    assert not report.ok
    assert all(
        w in str(report)
        for w in ("not >=99", "no-such-package is missing", "uv sync", "jupyterlab_widgets")
    )
