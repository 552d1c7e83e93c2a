"""The column names that say what a column holds, in files and DataFrames alike."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise


def _names(words: str, *suffixes: str) -> tuple[str, ...]:
    return tuple(word + suffix for word in words.split() for suffix in ("", *suffixes))


# Each list runs from the surest name to the least sure.
ROW_NUMBER = ("", "unnamed0", "index", "row", "rownames", "no")
ITEM = _names("item id node vertex name user member sample document doc subject entity person", "id", "name")
TAG = _names("tag hashtag keyword feature term word label attribute topic genre category", "id", "name")
TAG_LIST = _names("tags hashtags keywords features terms words labels attributes topics genres categories")
CLUSTER = _names("cluster community circle group class label partition module category team", "id", "name")
CLUSTER_LIST = _names("clusters communities circles groups classes labels")
# A node's "label" is its name.
CLUSTER_ATTRIBUTE = tuple(name for name in CLUSTER_LIST + CLUSTER + ("modularityclass",) if name != "label")
MEMBER_LIST = _names("members items nodes ids")
TRUTH = _names("class label cluster truth species target")
# In a table of attributes "species" may be one like any other, but these name an answer.
ANSWER = _names("target truth label class")
# A column with more distinct values than this is not taken for classes.
MOST_CLASSES = 30
WEIGHT = _names("weight weights edgeweight w value count strength frequency freq n")
SURE_ENDS = (
    *zip(_names("source", "id", "node", "nodeid"), _names("target", "id", "node", "nodeid"), strict=True),
    *zip(_names("from", "id", "node", "nodeid"), _names("to", "id", "node", "nodeid"), strict=True),
    *((f"{word}1", f"{word}2") for word in _names("node id vertex")),
    ("source", "destination"),
    ("src", "dst"),
    ("src", "dest"),
    ("src", "tgt"),
    ("nodea", "nodeb"),
    ("startid", "endid"),
)
ENDS = (
    *SURE_ENDS,
    *((f"{word}1", f"{word}2") for word in _names("user name v")),
    ("subject", "object"),
    ("head", "tail"),
    ("u", "v"),
    ("i", "j"),
)
# Names of things that are never the same kind of node as each other.
_KINDS = (
    "user customer person people author actor member student reviewer voter",
    "item movie film product book song artist paper article page tag group event course business",
    "drug compound",
    "gene protein",
    "disease",
    "plant",
    "pollinator",
)
_SEPARATORS = str.maketrans("", "", "_.:-")
_ID_ENDING = re.compile(r"[\s_.-](?i:id)\s?#?$|[a-z]I[dD]\s?#?$")
_SURE_IDS = {"id", "uuid", "guid", *(word + "id" for words in (*_KINDS, *ITEM) for word in words.split())}


def plain(name: object) -> str:
    """A column name without case, spaces or separators: ``Node ID`` and ``node_id`` are ``nodeid``.

    The marks of ``ID#`` and of Gremlin's ``~id`` go too.
    """
    without_spaces = "".join(str(name).split())
    return without_spaces.translate(_SEPARATORS).removeprefix("~").removesuffix("#").casefold()


def find_column(
    columns: Sequence[object], names: Sequence[str], taken: Iterable[int | None] = ()
) -> int | None:
    """The position of the column with the surest of `names`."""
    skipped = set(taken)
    position = {plain(column): at for at, column in reversed(list(enumerate(columns))) if at not in skipped}
    return next((position[name] for name in names if name in position), None)


def find_ends(columns: Sequence[object]) -> tuple[int, int] | None:
    """The positions of the two columns named as the ends of an edge."""
    names = [plain(column) for column in columns]
    return next(((names.index(a), names.index(b)) for a, b in ENDS if a in names and b in names), None)


def find_twins(columns: Sequence[object]) -> tuple[int, int] | None:
    """The first neighbours that are named like ``Gene A`` and ``Gene B``, or ``gene1`` and ``gene2``."""
    for at, (a, b) in enumerate(pairwise(map(plain, columns))):
        if len(a) > 3 and a[:-1] == b[:-1] and a[-1] + b[-1:] in ("12", "ab"):
            return at, at + 1
    return None


def name_two_kinds(*pair: object) -> bool:
    """Whether two names are those of different kinds of thing, as ``userId`` and ``movieId`` are."""
    names = {re.sub("(id|name|no)$", "", plain(column)) for column in pair}
    return sum(not names.isdisjoint(words.split()) for words in _KINDS) == 2


def names_ids(column: object) -> bool:
    """Whether a column with a name such as ``id``, ``name`` or ``user`` may hold ids."""
    return plain(column) in ITEM + ROW_NUMBER or surely_names_ids(column)


def surely_names_ids(column: object) -> bool:
    """Whether a name such as ``id``, ``patient_id`` or ``GeneID`` rules out that its numbers are amounts."""
    return plain(column) in _SURE_IDS or _ID_ENDING.search(str(column)) is not None


def are_default_names(names: Sequence[str]) -> bool:
    """R's V1, V2, ... or X1, X2, ..., or pandas' 0, 1, ..."""
    numbers = [re.sub(r"^[VX]", "", name) for name in names]
    return any(numbers == [str(first + at) for at in range(len(names))] for first in (0, 1))
