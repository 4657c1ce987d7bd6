"""Every example in the docs runs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from posewire.subscriber import DEFAULT_ENDPOINT
from posewire_launch.launchfile import load
from tools import settings_page
from tools.processes import publishing, started

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(language):
    """Today's, and those of the released manual that have changed since."""
    found = {}
    for page in [*PAGES, ROOT / "tests" / "released" / "manual.md"]:
        text = page.read_text(encoding="utf-8")
        for index, code in enumerate(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)):
            found.setdefault(code, f"{page.stem}{index}")
    return [pytest.param(code, id=name) for code, name in found.items()]


@pytest.fixture(scope="module")
def endpoint():
    with publishing("demo", "--loop", "--set", "capture.fps=10") as (run, _):
        yield run.args[-1]


def first_line(*command, **options):
    with started(*command, stdout=subprocess.PIPE, **options) as example:
        line = example.stdout.readline()
        assert line, example.stderr.read()
        return line


@pytest.mark.parametrize("code", examples("python"))
def test_python_examples_run(code, endpoint, clip, tmp_path):
    shutil.copy(clip, tmp_path / "walk.avi")
    assert re.search(
        r"\d",
        first_line(
            sys.executable, "-u", "-c", code.replace(DEFAULT_ENDPOINT, endpoint), cwd=tmp_path
        ),
    )


@pytest.mark.skipif(
    "NODE_PATH" not in os.environ, reason="needs the npm packages that the example names"
)
@pytest.mark.parametrize("code", examples("js"))
def test_the_javascript_client_receives_poses(code, endpoint):
    assert re.match(
        r"\d+ \d+ \[ [\d.]+, ", first_line("node", "-e", code.replace(DEFAULT_ENDPOINT, endpoint))
    )


@pytest.mark.parametrize("text", examples("toml"))
def test_launch_file_examples_load(text, tmp_path):
    (tmp_path / "site.toml").write_text(text)
    assert len(load(str(tmp_path / "site.toml"), [], {})) == max(1, text.count("[[cameras]]"))


def test_the_settings_page_is_current():
    assert settings_page.PAGE.read_text(encoding="utf-8") == settings_page.page()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, _, anchor in (
        link.partition("#")
        for link in re.findall(r"\]\((?!http)(.*?)\)", page.read_text(encoding="utf-8"))
    ):
        assert (page.parent / target).exists()
        if anchor:
            headings = re.findall(
                r"(?m)^#+ (.*)", (page.parent / (target or page.name)).read_text(encoding="utf-8")
            )
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
