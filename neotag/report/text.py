"""The printed form of a result: the answer, then what was chosen, then the warnings."""

import html
import re
import shutil
import textwrap
from typing import TypeAlias

from neotag.errors import on_command_line
from neotag.io.table_text import lay_out
from neotag.labels import counted
from neotag.notes import note_lines
from neotag.report import overview, segments, text_descriptions
from neotag.report.listing import ALL_DIGITS, DIGITS, RELAXED_DIGITS, Listing, number, printable
from neotag.results import Alternatives, Cover, Explanation, Relaxation, Result, Tradeoff

# A table, or the lines of a paragraph.
Block: TypeAlias = Listing | list[str]

_MOST_CLUSTERS = 30  # with the lines around the table, they fill a tall screen
_MOST_RULES = 10  # of one cluster; nobody reads a longer list
_USUAL_WIDTH = 120  # characters, where the output is no terminal
_BEFORE_AND = re.compile(r" (?=and )")
_INDENT = "   "  # of a line that goes on with a rule
_NARROWEST_COLUMN = 30  # characters; below it a rule cannot be read


def answer_text(result: Result, verbose: bool = False) -> str:
    """All but the notes, which the command line prints on stderr."""
    return "\n\n".join(map(_as_text, _blocks(result, verbose)))


def as_text(result: Result, verbose: bool = False) -> str:
    notes = "\n".join(map(printable, note_lines(result.notes, verbose)))
    return "\n\n".join(filter(None, [answer_text(result, verbose), notes]))


def as_html(result: Result) -> str:
    """For a notebook. The classes keep MathJax from reading a tag such as $x$ as a formula."""
    blocks = filter(None, [*_blocks(result, verbose=False), note_lines(result.notes)])
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_as_html, blocks))}</div>'


def _blocks(result: Result, verbose: bool) -> list[Block]:
    blocks: list[Block]
    if isinstance(result, Relaxation):
        blocks = [_relaxation(result, verbose)]
    elif isinstance(result, Tradeoff):
        blocks = [text_descriptions.tradeoff_table(result), [f"Status: {overview.status(result)}."]]
    elif isinstance(result, Alternatives) and result[0].descriptors:
        blocks = [*text_descriptions.alternatives(result), [f"Status: {overview.status(result)}."]]
    elif isinstance(result, Alternatives):
        return _blocks(result[0], verbose)
    elif isinstance(result, Explanation) and result.are_segments:
        blocks = [*_segments(result), segments.outcome(result, ALL_DIGITS if verbose else DIGITS)]
    else:
        blocks = [*_answer(result, verbose), _outcome(result, verbose)]
    if verbose:
        blocks += _details(result)
    return [block for block in blocks if block]


def _answer(result: Result, verbose: bool) -> list[Block]:
    cover, description = overview.parts_of(result)
    if cover is not None and not cover.clusters:
        return [[overview.no_answer(cover, "cover")]]
    if cover is None and description is not None and not description.descriptors:
        return [*text_descriptions.why_there_is_none(description)]
    if verbose:
        table = overview.cluster_table(result)
    else:
        table = overview.cluster_table(result, most_rows=_MOST_CLUSTERS, most_rules=_MOST_RULES)
    findings = []
    if description is not None and description.descriptors:
        findings += overview.description_findings(description)
    if cover is None:
        return [table, findings]
    blocks: list[Block] = [[overview.headline(cover)], table, findings + overview.cover_findings(cover)]
    if description is not None and not description.descriptors:
        blocks += text_descriptions.why_there_is_none(description)
    return blocks


def _segments(found: Explanation) -> list[Block]:
    cover = found.clustering
    description = found.description
    if description is None or not cover.clusters:
        return [[overview.no_answer(cover, "set of segments")]]
    return [
        [overview.headline(cover)],
        segments.rule_table(cover, description),
        segments.tree_lines(description),
        segments.findings(cover) + overview.cover_findings(cover),
    ]


def _outcome(result: Result, verbose: bool) -> list[str]:
    """What was chosen, and what is proven."""
    lines = []
    if isinstance(result, Cover | Explanation) and (chosen := overview.chosen(result)):
        lines.append(f"Chosen: {'; '.join(chosen)}.")
    if isinstance(result, Explanation) and result.choices and not verbose:
        return lines + _outcome_of_discovery(result)
    cover, description = overview.parts_of(result)
    digits = ALL_DIGITS if verbose else DIGITS
    if cover is not None:
        lines.append(f"Clustering: {overview.outcome(cover, digits)}. Solver: {cover.solver.name}.")
    if description is not None and (cover is None or cover.clusters):
        formulation = description.parameters.get("formulation", "formulation not recorded")
        outcome = overview.outcome(description, digits)
        lines.append(f"Description ({formulation}): {outcome}. Solver: {description.solver.name}.")
    return lines


def _outcome_of_discovery(found: Explanation) -> list[str]:
    """Its user stated no model, so of the objectives only modularity means something to them."""
    cover = found.clustering
    lines = []
    if overview.maximises_modularity(cover):
        lines.append(f"Clustering: {overview.outcome(cover)}.")
    # A negative --overlap in the command would read as a choice.
    shows_command = bool(found.command) and cover.parameters.get("overlap", 0) >= 0
    if shows_command:
        lines.append(f"The same result: {found.command}")
    rest = (
        "the reasons" if shows_command or not found.command else "the reasons, and a command that repeats it"
    )
    return [*lines, f"Status: {overview.status(found)}. {_verbose()} gives {rest}."]


def _verbose() -> str:
    return "--verbose" if on_command_line() else "to_text(verbose=True)"


def _relaxation(relaxation: Relaxation, verbose: bool) -> list[str]:
    outcome = overview.outcome(relaxation, ALL_DIGITS if verbose else RELAXED_DIGITS)
    model = relaxation.parameters.get("model", "not recorded")
    lines = [f"Relaxation ({model}): {outcome}. Solver: {relaxation.solver.name}."]
    if relaxation.max_violation is not None:
        steps = counted(relaxation.iterations, "iteration")
        lines.append(f"Largest violation: {relaxation.max_violation:.1e}, after {steps}.")
    return lines


def _details(result: Result) -> list[Block]:
    cover, description = overview.parts_of(result)
    blocks: list[Block] = []
    if isinstance(result, Explanation):
        blocks.append(overview.reasons(result))
        if result.command:
            blocks.append([f"The same result: {result.command}"])
    if cover is not None and cover.clusters:
        blocks += [overview.cover_details(cover), _costs(cover)]
    if description is not None and description.descriptors and "segments" not in description.parameters:
        blocks += text_descriptions.score_tables(description)
    solvers = [part.solver for part in (cover, description) if part is not None] or [result.solver]
    run = [f"Solver: {solver.name} ({solver.reason})." for solver in dict.fromkeys(solvers)]
    if "total" in result.seconds:
        run.append(f"Time: {result.seconds['total']:.2f} s.")
    return [*blocks, run]


def _costs(cover: Cover) -> Listing:
    summary = cover.summary()
    columns = {"cluster": list(map(printable, summary["cluster"]))}
    for name in summary.columns.intersection(["normalised cut", "cost"]):
        if cover.parameters.get("maximised"):
            columns["value"] = [number(0.0 - cost) for cost in summary[name]]
        else:
            columns[name] = list(map(number, summary[name]))
    columns["typical members"] = [", ".join(map(printable, each)) for each in cover.examples().values()]
    return Listing.of(columns, ("cluster", "typical members"))


def _as_text(block: Block) -> str:
    return table_text(block) if isinstance(block, Listing) else "\n".join(map(printable, block))


def table_text(table: Listing) -> str:
    """Columns of words wrap, so that the table fits the screen."""
    room = _room_for_words(table)
    rows = [[_wrapped(cell, room) for cell in row] for row in table.rows]
    text = lay_out(table.columns, rows, [not is_word for is_word in table.words])
    if table.left_out:
        text += f"\nand {table.left_out:,} more, which {_verbose()} lists"
    return text


def _room_for_words(table: Listing) -> int:
    """The widest that a column may be for all of them to fit."""
    screen = shutil.get_terminal_size((_USUAL_WIDTH, 0)).columns
    widths = [
        max([len(name) + 2, *(len(row[at]) for row in table.rows)]) for at, name in enumerate(table.columns)
    ]
    for room in range(screen, _NARROWEST_COLUMN, -1):
        if sum(min(width, room) + 2 for width in widths) <= screen:
            return room
    return _NARROWEST_COLUMN


def _wrapped(cell: str, width: int) -> str:
    """A cell breaks between its rules; a long rule between its conditions; and only then between words."""
    lines = []
    for rules in _packed(cell.split("\n"), width):
        parts = _packed(_BEFORE_AND.split(rules), width - len(_INDENT)) if len(rules) > width else [rules]
        for at, part in enumerate(parts):
            indent = _INDENT if at else ""
            lines.append(
                textwrap.fill(
                    part, width, initial_indent=indent, subsequent_indent=_INDENT, break_on_hyphens=False
                )
            )
    return "\n".join(lines)


def _packed(pieces: list[str], width: int) -> list[str]:
    """The pieces, joined while they fit on a line."""
    lines = pieces[:1]
    for piece in pieces[1:]:
        if len(lines[-1]) + len(piece) < width:
            lines[-1] += f" {piece}"
        else:
            lines.append(piece)
    return lines


def _as_html(block: Block) -> str:
    if not isinstance(block, Listing):
        lines = "<br>".join(_escaped(printable(line)) for line in block)
        is_tree = any(line.startswith("`-- ") for line in block)
        return f"<pre>{lines}</pre>" if is_tree else f"<p>{lines}</p>"
    rows = [_html_row("th", block.columns, block.words)]
    rows += [_html_row("td", row, block.words) for row in block.rows]
    more = f"<p>and {block.left_out:,} more</p>" if block.left_out else ""
    return f"<table>{''.join(rows)}</table>{more}"


def _html_row(element: str, cells: list[str], words: list[bool]) -> str:
    parts = []
    for cell, is_word in zip(cells, words, strict=True):
        style = f"text-align: {'left' if is_word else 'right'}; white-space: pre-wrap"
        parts.append(f'<{element} style="{style}">{_escaped(cell)}</{element}>')
    return f"<tr>{''.join(parts)}</tr>"


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)
