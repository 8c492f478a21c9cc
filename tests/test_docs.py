"""The examples in docs/usage.md, run as they stand."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "usage.md").read_text(encoding="utf-8")


def blocks(language):
    found = re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)
    assert found
    return "\n".join(found)


def test_the_commands(nnlib, tmp_path):
    for line in filter(None, blocks("sh").splitlines()):
        program, *arguments = shlex.split(line, comments=True)
        assert program == "nnlib" and nnlib(*arguments, cwd=tmp_path).strip()


def test_the_python(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(blocks("python"), {})
    assert "perplexity" in capsys.readouterr().out


@pytest.mark.parametrize("page", [ROOT / "README.md", *ROOT.glob("d*/*.md")], ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
