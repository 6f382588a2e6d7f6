"""The docs' commands run, and the options and links that they mention exist."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from quizharness.cli import build_app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:^<!-- file: (\S+) -->\n+)?^```(\w*)\n(.*?)^```$", re.M | re.S)
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands(command, words=()):
    yield words, command
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, (*words, name))


FLAGS = {
    words: {"--help"}
    | {flag for each in command.params for flag in each.opts + each.secondary_opts}
    for words, command in commands(get_command(build_app()))
}


@pytest.mark.model
@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```sh\n" in page.read_text()], ids=lambda page: page.name
)
def test_shell_blocks_run(page, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for name, language, body in BLOCK.findall(page.read_text()):
        if name:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(body)
        elif language == "sh":
            done = subprocess.run(
                ["bash", "-eo", "pipefail", "-c", body],
                cwd=tmp_path,
                env={**os.environ, "PATH": path},
                capture_output=True,
                text=True,
                timeout=300,
            )
            assert done.returncode == 0, f"{body}\n{done.stdout}\n{done.stderr}"


@every_page
def test_commands_and_their_options_exist(page):
    for _, language, body in BLOCK.findall(page.read_text()):
        if language not in ("sh", "console"):
            continue
        lines = body.replace("\\\n", " ")
        for line in re.findall(r"^(?:\$ )?(?:\w+=\S+ )*quizharness ([^|>&#\n]*)", lines, re.M):
            words = tuple(shlex.split(line))
            command = max((known for known in FLAGS if words[: len(known)] == known), key=len)
            assert command or words[0].startswith("--"), line
            flags = {word.partition("=")[0] for word in words if word.startswith("--")}
            assert flags <= FLAGS[command], line


@every_page
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text())
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
        assert (page.parent / target).exists(), target


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
