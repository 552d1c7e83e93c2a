"""Run the examples in README.md and docs/ as a reader would: ``make docs``.

A page's blocks run in order in an empty folder, and its Python blocks share one namespace. Of a
``bash`` block, the commands that start with ``neotag`` run; the others, such as an install, do not.
"""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def script(text, name):
    """One Python program that runs the examples in `text`, with tracebacks that point into the page."""
    steps = []
    for block in MarkdownIt().parse(text):
        language = block.info.split()[:1] if block.type == "fence" else None
        if language == ["python"]:
            source = "\n" * (block.map[0] + 1) + block.content
            steps.append(f"exec(compile({source!r}, {name!r}, 'exec'))")
        elif language == ["bash"]:
            for command in re.findall(r"^neotag\b.*", block.content.replace("\\\n", " "), re.MULTILINE):
                shell = ["bash", "-e", "-o", "pipefail", "-c", command]
                steps.append(f"__import__('subprocess').run({shell!r}, check=True)")
    return "\n".join(steps)


def run(text, name, folder):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    return subprocess.run(
        [sys.executable, "-c", script(text, name)],
        cwd=folder,
        env=os.environ | {"PATH": path, "MPLBACKEND": "agg"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
    )


@each_page
def test_examples_run(page, tmp_path):
    done = run(page.read_text(encoding="utf-8"), str(page), tmp_path)
    assert done.returncode == 0, done.stderr[-4000:]


@each_page
def test_links_and_pictures_exist(page):
    tokens = [
        child for block in MarkdownIt().parse(page.read_text("utf-8")) for child in block.children or ()
    ]
    links = [urlsplit(token.attrGet("href") or token.attrGet("src") or "") for token in tokens]
    local = [unquote(link.path) for link in links if link.path and not link.scheme]
    assert [path for path in local if not (page.parent / path).exists()] == []


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("```python\nassert x == 2\n```", 'File "page.md", line 10'),
        ("```bash\nneotag report \\\n  absent.json | cat\n```", "absent.json"),
    ],
)
def test_a_broken_example_fails(last, message, tmp_path):
    done = run(f"```python\nx = 1\n```\n\n```bash\nmake nothing\n```\n\n{last}", "page.md", tmp_path)
    assert done.returncode != 0
    assert message in done.stderr
