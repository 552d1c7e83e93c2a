"""`Distinctive` on items that it was not fitted to, beside a small tree; and on a million items.

Run with ``python benchmarks/rules.py``, and with ``--scale`` for the million items. Each takes under three
minutes. The data sets are those of docs/data.md, and two of scikit-learn's.
"""

import argparse
import os
import resource
import time
from pathlib import Path

import numpy as np
import pandas as pd
from description_scale import generate
from scipy import sparse
from sklearn import datasets
from sklearn.feature_selection import chi2
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

import neotag

DATA = Path(os.environ.get("NEOTAG_DATA", Path(__file__).parents[2] / "shared" / "data"))
RULES, CONDITIONS, HELD_OUT = 5, 2, 0.3
TAGGED = ("cora", "pages", "flickr", "philosophers")
TABLES = ("penguins", "wine", "digits")
FILES = {"cora": ("tags.csv", "classes.csv"), "pages": ("tags.json", "clusters.csv")}


def tagged(name):
    """The items x tags matrix, and each item's class."""
    if name in FILES:
        tags, classes = (DATA / name / file for file in FILES[name])
        problem = neotag.DescriptionProblem.from_tags(neotag.read_tags(tags), neotag.read_clusters(classes))
    else:
        table = neotag.read_tags(DATA / name / f"{name}.csv", id_column="E", cluster_column="C")
        problem = neotag.DescriptionProblem.from_tags(table)
    classes = np.empty(len(problem.items), int)
    for number, members in enumerate(problem.members):
        classes[members] = number
    return sparse.csr_matrix(problem.incidence, dtype=np.float32), classes


def table(name):
    if name == "penguins":
        frame = pd.read_csv(DATA / "tables" / "penguins.csv", index_col="id")
        return frame.drop(columns="species"), frame["species"].factorize()[0]
    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    return bunch.data, bunch.target.to_numpy()


def splits(classes, count):
    rows = np.arange(len(classes))
    return [
        train_test_split(rows, test_size=HELD_OUT, stratify=classes, random_state=s) for s in range(count)
    ]


def tree(features, inside, leaves):
    unfitted = DecisionTreeClassifier(max_leaf_nodes=leaves, class_weight="balanced", random_state=0)
    return unfitted.fit(features, inside)


def conditions_of(fitted, node=0, depth=0):
    """The conditions of a tree that is written out as rules: one rule for each leaf that says yes."""
    nodes = fitted.tree_
    if nodes.children_left[node] < 0:
        return depth * int(nodes.value[node].argmax())
    children = nodes.children_left[node], nodes.children_right[node]
    return sum(conditions_of(fitted, child, depth + 1) for child in children)


def on_tags(name, given):
    matrix, classes = tagged(name)
    rows = []
    for train, test in splits(classes, given.splits):
        problem = neotag.DescriptionProblem.from_tags(matrix[train], classes[train])
        found = neotag.describe(
            problem, neotag.Distinctive(RULES, CONDITIONS, confirm=given.confirm), time_limit=given.limit
        )
        matched = found.predict(matrix[test])
        for cluster in np.unique(classes):
            inside, truth = classes[train] == cluster, classes[test] == cluster
            richer = matrix[train][inside].mean(axis=0) > matrix[train].mean(axis=0)
            top = np.argsort(-np.nan_to_num(chi2(matrix[train], inside)[0]) * np.ravel(richer))[:RULES]
            guesses = {
                "distinctive": matched[cluster],
                "six-leaf tree": tree(matrix[train], inside, 6).predict(matrix[test]),
                "chi-square": matrix[test][:, top].getnnz(axis=1) > 0,
            }
            rows.append(
                {key: f1_score(truth, guess) for key, guess in guesses.items()} | sizes(found, cluster)
            )
    return pd.DataFrame(rows).mean()


def on_table(name, given, rules=RULES, conditions=CONDITIONS):
    frame, classes = table(name)
    features, rows = pd.get_dummies(frame).to_numpy(float), []
    for train, test in splits(classes, given.splits):
        problem = neotag.DescriptionProblem.from_table(frame.iloc[train], classes[train])
        found = neotag.describe(
            problem, neotag.Distinctive(rules, conditions, confirm=given.confirm), time_limit=given.limit
        )
        matched = found.predict(frame.iloc[test])
        for cluster in np.unique(classes):
            size, truth = sizes(found, cluster), classes[test] == cluster
            most = max(1, size["conditions"])
            trees = [tree(features[train], classes[train] == cluster, n + 1) for n in range(1, most + 1)]
            guesses = {
                "distinctive": matched[cluster],
                "tree, as many conditions": next(
                    (each for each in trees if conditions_of(each) >= most), trees[-1]
                ).predict(features[test]),
                "tree, as many splits": trees[-1].predict(features[test]),
            }
            rows.append({key: f1_score(truth, guess) for key, guess in guesses.items()} | size)
    return pd.DataFrame(rows).mean()


def sizes(found, cluster):
    return {
        "conditions": sum(len(rule.tags) for rule in found.rules[cluster]),
        "seconds": found.seconds["total"],
    }


def at_scale(items, limit):
    neotag.describe(generate(300, 50, 4), neotag.Distinctive())  # compiles the kernels
    problem, first = generate(items, 10_000, 32), []
    started = time.perf_counter()

    def progress(_, detail):
        if detail.startswith("best") and not first:
            first.append(f"First answer after {time.perf_counter() - started:.1f} s (target 10): {detail}")

    found = neotag.describe(
        problem, neotag.Distinctive(RULES, CONDITIONS), time_limit=limit, progress=progress
    )
    print(
        *first,
        f"After {found.seconds['total']:.1f} s: {found.objective:.5g} errors, {found.stop_reason}",
        sep="\n",
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"Peak memory, with making the data: {peak:.2f} GB (target 2)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*TAGGED, *TABLES], help="data sets; by default all")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--confirm", action="store_true", help="keep only rules that hold on held-out folds")
    parser.add_argument("--scale", type=int, nargs="?", const=1_000_000, metavar="ITEMS")
    parser.add_argument("--limit", type=float, default=20, help="seconds for each description")
    given = parser.parse_args()
    if given.scale:
        return at_scale(given.scale, given.limit)
    if scores := {n: on_tags(n, given) for n in TAGGED if n in given.names}:
        frame = pd.DataFrame(scores).T
        frame.insert(3, "above the tree", frame["distinctive"] - frame["six-leaf tree"])
        frame.loc["mean"] = frame.mean()
        print(frame.to_markdown(floatfmt=".3f"), end="\n\n", flush=True)
    scores = {n: on_table(n, given) for n in TABLES if n in given.names}
    if "digits" in scores:
        scores["digits, 3 rules of 4"] = on_table("digits", given, 3, 4)
    print(pd.DataFrame(scores).T.to_markdown(floatfmt=".3f"))


if __name__ == "__main__":
    main()
