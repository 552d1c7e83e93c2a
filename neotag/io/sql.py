"""Rules as one SQL query. Every name and every value from the data is quoted."""

from collections.abc import Mapping

from neotag.data.cells import spellings_of_truth, truth_of
from neotag.errors import InputError
from neotag.labels import Label
from neotag.results import Description
from neotag.results.columns import Role, SavedColumn
from neotag.results.rules import Condition, Rule

_OF_A_TABLE = """\
-- Put the name of your table in place of "items". Numbers must be stored as numbers, and gaps as NULL.
WITH item AS (SELECT * FROM "items")"""
_OF_TAGS = """\
-- Put the name of your table in place of "tags". It has a row for each tag of each item; an item without
-- any has one row, whose tag is NULL.
WITH tagged AS (SELECT "item", "tag" FROM "tags"), item AS (SELECT DISTINCT "item" FROM tagged)"""
_OPERATORS = {">": ">", "<=": "<=", "=": "=", "!=": "<>"}


def rules_query(description: Description) -> str:
    """A query that gives each row with the cluster whose rules it meets, in a column called ``segment``.

    A tree becomes a CASE. Other rules may match a row twice or never, so each cluster has its own WHERE.
    """
    if not description.rules:
        raise InputError(f"There are no rules to save: the description's status is {description.status}.")
    columns = description.columns or {}
    tests = {_text(name): _any_of(rules, columns) for name, rules in description.rules.items()}
    head = _OF_TAGS if description.conditions is None else _OF_A_TABLE
    if description.tree:
        cases = "".join(f"  WHEN {test}\n    THEN {name}\n" for name, test in tests.items())
        return f'{head}\nSELECT item.*, CASE\n{cases}END AS "segment"\nFROM item;\n'
    selects = [
        f'SELECT item.*, {name} AS "segment" FROM item\n  WHERE {test}' for name, test in tests.items()
    ]
    return f"{head}\n" + "\nUNION ALL\n".join(selects) + ";\n"


def _any_of(rules: tuple[Rule, ...], columns: Mapping[str, SavedColumn]) -> str:
    tests = [_all_of(rule, columns) for rule in rules]
    if len(tests) > 1:
        return "\n     OR ".join(f"({test})" for test in tests)
    return tests[0] if tests else "1 = 0"


def _all_of(rule: Rule, columns: Mapping[str, SavedColumn]) -> str:
    wanted = [_test(tag, columns) for tag in rule.all]
    # NOT would leave a comparison with NULL unknown.
    unwanted = [f"({_test(tag, columns)}) IS NOT TRUE" for tag in rule.none]
    return " AND ".join([*wanted, *unwanted]) or "1 = 1"


def _test(tag: Label, columns: Mapping[str, SavedColumn]) -> str:
    if not isinstance(tag, Condition):
        return f'item."item" IN (SELECT "item" FROM tagged WHERE "tag" = {_text(tag)})'
    # With its table, a column that is absent is an error. Alone, SQLite would take its name for text.
    column = f"item.{_name(tag.column)}"
    if tag.value is None:
        return f"{column} IS NULL" if tag.operator == "is missing" else f"{column} IS NOT NULL"
    is_flag = tag.column in columns and columns[tag.column].role is Role.FLAG
    comparison = _comparison(column, tag, is_flag)
    return f"({comparison} OR {column} IS NULL)" if tag.passes_gaps else comparison


def _comparison(column: str, condition: Condition, is_flag: bool) -> str:
    operator = _OPERATORS[condition.operator]
    if not isinstance(condition.value, str):
        return f"{column} {operator} {str(condition.value).removesuffix('.0')}"
    truth = truth_of(condition.value) if is_flag else None
    if truth is None:
        return f"{column} {operator} {_text(condition.value)}"
    # A database may hold a flag as a boolean, as a number or as any of the words that were read as one.
    spellings = ", ".join(map(_text, spellings_of_truth(truth)))
    return f"LOWER(CAST({column} AS TEXT)) {'IN' if operator == '=' else 'NOT IN'} ({spellings})"


def _text(value: Label) -> str:
    return _quoted(str(value), "'")


def _name(column: str) -> str:
    return _quoted(column, '"')


def _quoted(text: str, mark: str) -> str:
    if any(letter == "\0" or "\ud800" <= letter <= "\udfff" for letter in text):
        raise InputError(f"SQL cannot hold the text {text!r}.")
    return mark + text.replace(mark, mark * 2) + mark
