"""The parts of a report page, as plain text. The template escapes all of it."""

import base64
import io
import json
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import matplotlib.style

from neotag.labels import Label, spell
from neotag.report.listing import Listing
from neotag.report.style import FittedFigure

MOST_ROWS = 2000
_MOST_IDS = 100_000
_LONGEST_SETTING = 2000
_PIXELS_PER_INCH = 96
_SVG_SETTINGS: Any = {
    "svg.fonttype": "none",  # text stays text, so that the browser finds a font for any script
    "svg.hashsalt": "neotag",  # the same result gives the same page
}
# Matplotlib takes these only from its one table of settings. Pictures take turns, so each puts it back whole.
_DRAWING = threading.Lock()


@dataclass
class Picture:
    source: str
    caption: str
    width: int


@dataclass
class Fold:
    """A part that opens on a click: a table, ids, or sentences."""

    title: str
    table: Listing | None = None
    ids: list[str] = field(default_factory=list)
    left_out: int = 0
    text: list[str] = field(default_factory=list)


@dataclass
class Section:
    """Its parts, in their order on the page. The `legend` explains the table's columns."""

    title: str
    figures: dict[str, str] = field(default_factory=dict)
    text: list[str] = field(default_factory=list)
    points: list[str] = field(default_factory=list)
    table: Listing | None = None
    legend: str = ""
    findings: list[str] = field(default_factory=list)
    command: str = ""
    pictures: list[Picture] = field(default_factory=list)
    folds: list[Fold] = field(default_factory=list)


def settings(values: Mapping[str, Any]) -> Listing:
    """Names and values, as the saved result spells them."""
    texts = [
        each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in values.values()
    ]
    cut = [text if len(text) <= _LONGEST_SETTING else f"{text[:_LONGEST_SETTING]}…" for text in texts]
    return Listing([], [list(row) for row in zip(values, cut, strict=True)], [True, True])


def id_folds(groups: Iterable[tuple[str, Sequence[Label]]]) -> list[Fold]:
    """A fold for each titled group that is not empty. The largest are cut, to keep the page light."""
    filled = [(title, ids) for title, ids in groups if len(ids)][:MOST_ROWS]
    everything = sum(len(ids) for _, ids in filled) <= _MOST_IDS
    most = _MOST_IDS if everything else _MOST_IDS // len(filled)
    return [
        Fold(f"{title} ({len(ids):,})", ids=spell(ids[:most]), left_out=max(0, len(ids) - most))
        for title, ids in filled
    ]


@contextmanager
def _page_style() -> Iterator[None]:
    """Matplotlib only measures the text, so it must not warn of a letter that its font lacks."""
    with matplotlib.style.context(["default", _SVG_SETTINGS]):
        if matplotlib.__version_info__ >= (3, 11):
            # This font has a box for every letter. Unlike a filter, it leaves other threads' warnings alone.
            matplotlib.rcParams["font.family"] = ["sans-serif", "Last Resort High-Efficiency"]
            yield
        else:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph .* missing from font")
                yield


def picture(caption: str, plot: Callable[..., Any], *arguments: Any, **options: Any) -> Picture:
    """A plot as an SVG image inside the page. It uses no pyplot, and none of the user's Matplotlib style."""
    with _DRAWING, _page_style():
        figure = FittedFigure(layout="constrained")
        image = io.BytesIO()
        plot(*arguments, ax=figure.subplots(), **options)
        figure.savefig(image, format="svg", dpi=170, metadata={"Date": None, "Creator": None})
    source = f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
    return Picture(source, caption, round(figure.get_figwidth() * _PIXELS_PER_INCH))
