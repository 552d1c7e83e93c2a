import shlex
from dataclasses import dataclass
from typing import Annotated

import pytest

import neotag
from neotag import options
from neotag.cli import flags, formulation_flags
from neotag.cli.app import app
from neotag.models.description import catalog


@pytest.mark.parametrize("name", app.commands)
def test_help_is_short_and_opens_with_an_example_that_parses(cli, name):
    command, short, full = app.commands[name], cli(name, "-h").out, cli(name, "--help-all").out
    assert len(short.splitlines()) <= 45
    assert short.index(command.example) < short.index("Common options")
    assert command.make_context(name, shlex.split(command.example)[2:]).args == []
    for each in (each for section in command.headed_flags().values() for each in section):
        assert max(each.opts, key=len) in short
        assert "".join(each.help.split()) in "".join(full.split())
        assert "see neotag." not in each.help, "document the keyword in its formulation's docstring"


def test_a_new_option_becomes_a_flag():
    @dataclass(frozen=True, kw_only=True)
    class More(options.RunOptions):
        cooling_rate: Annotated[float, options.Option(float, "How fast.", share=True)] = 0.5

    (made,) = flags.option_flags("Method", More).flags
    assert (made.opts, made.default, made.callback(None, made, "20%")) == (["--cooling-rate"], 0.5, 0.2)


def test_a_new_keyword_of_a_formulation_becomes_a_flag(monkeypatch):
    @dataclass(frozen=True, repr=False)
    class Capped(neotag.Basic):
        """Parameters
        ----------
        hard_cap : the most tags. The rest is detail.
        """

        hard_cap: int = 3

    monkeypatch.setitem(catalog.BUILT_IN, "capped", Capped)
    *_, made = formulation_flags._keyword_flags(common=False)
    assert (made.opts, made.type.name, made.help) == (["--hard-cap"], "integer", "For capped: the most tags.")


def test_a_message_names_the_flag_or_the_key(cli, tmp_path):
    (edges := tmp_path / "edges.csv").write_text("a,b\nb,c\nc,a\n")
    assert (
        "--standardize applies only to --vectors"
        in cli("cluster", "--graph", edges, "-k", 2, "--standardize").err
    )
    assert "--restarts must be" in cli("cluster", "--graph", edges, "-k", 2, "--restarts", 0).err
