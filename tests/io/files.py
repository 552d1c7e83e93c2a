"""Helpers for the tests of readers."""

import pytest

from neotag import InputError


def write(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def edges_of(graph):
    """``{(a, b): weight}`` with a < b."""
    entries = graph.adjacency.tocoo()
    pairs = zip(entries.row, entries.col, entries.data, strict=True)
    return {(graph.ids[a], graph.ids[b]): w for a, b, w in pairs if str(graph.ids[a]) < str(graph.ids[b])}


def noted(read, words):
    return any(words in note for note in read.notes)


def refusal(reader, path, **keywords):
    """The message of the error, which must name the file."""
    with pytest.raises(InputError) as caught:
        reader(path, **keywords)
    assert path.name in str(caught.value)
    assert "\n" not in str(caught.value)
    return str(caught.value)
