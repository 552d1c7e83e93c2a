"""`discover` on labelled public data, beside the simplest method for each kind of data.

    python benchmarks/discover.py FOLDER                   # every family
    python benchmarks/discover.py FOLDER tables --each     # one family, with a row for each set
    python benchmarks/discover.py FOLDER --only cora wine  # these sets alone

FOLDER has a folder for each family. A graph is a folder with edges.csv.gz, classes.csv.gz and perhaps
tags.csv.gz. A table is a CSV file with its class in the column `truth`, where 0 marks noise.

Each set is run with its true k and with k open, with its rules and its resamples. The truth only scores.
The rules of `discover` were fitted on every other set in name order, from the first; the rest are held out.
"""

import argparse
import random
import time
import warnings
from pathlib import Path
from typing import NamedTuple

import igraph
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import normalize, scale
from tabulate import tabulate

import neotag

TOPICS = 64  # for k-means on the tags


class Labelled(NamedTuple):
    """The arguments of `discover`, the items that are scored, and their true clusters."""

    arguments: tuple
    items: pd.Index
    truth: list


def read(path):
    if path.is_file():
        table = pd.read_csv(path)
        classes = table.pop("truth")
        classes = classes[classes > 0]
        return Labelled(
            (table,), classes.index, [list(each) for each in classes.groupby(classes).groups.values()]
        )
    edges, classes = pd.read_csv(path / "edges.csv.gz"), pd.read_csv(path / "classes.csv.gz")
    tags = None
    if (path / "tags.csv.gz").exists():
        tags = pd.read_csv(path / "tags.csv.gz").groupby("item")["tag"].agg(list).to_dict()
    return Labelled(
        (edges, tags), pd.Index(np.unique(edges)), list(classes.groupby("cluster")["item"].agg(list))
    )


def labels_of(clusters, items):
    labels = np.full(len(items), -1)
    for number, members in enumerate(clusters):
        labels[items.isin(list(members))] = number
    return labels


def clusters_of(labels, items):
    return [list(items[labels == label]) for label in np.unique(labels)]


def mutual_information(clusters, data):
    return adjusted_mutual_info_score(labels_of(data.truth, data.items), labels_of(clusters, data.items))


def rand_index(clusters, data):
    return adjusted_rand_score(labels_of(data.truth, data.items), labels_of(clusters, data.items))


def overlapping_nmi(clusters, data):
    known = set(data.items)
    truth = [[item for item in members if item in known] for members in data.truth]
    return neotag.metrics.overlapping_nmi(clusters, [each for each in truth if each], list(data.items))


def leiden(data):
    """It chooses its own k."""
    random.seed(0)
    ends = [data.items.get_indexer(column) for _, column in data.arguments[0].items()]
    found = igraph.Graph(len(data.items), np.column_stack(ends)).community_leiden(
        "modularity", n_iterations=-1
    )
    return clusters_of(np.array(found.membership), data.items)


def k_means_on_tags(data):
    tags = pd.Series(data.arguments[1]).reindex(data.items).reset_index(drop=True).explode().dropna()
    columns, names = pd.factorize(tags)
    held = sparse.csr_matrix((np.ones(len(tags)), (tags.index, columns)), (len(data.items), len(names)))
    topics = TruncatedSVD(TOPICS, random_state=0).fit_transform(TfidfTransformer().fit_transform(held))
    return clusters_of(
        KMeans(len(data.truth), n_init=10, random_state=0).fit_predict(normalize(topics)), data.items
    )


def gaussian_mixture(data):
    table = pd.get_dummies(data.arguments[0], dtype=float)
    mixture = GaussianMixture(len(data.truth), n_init=3, random_state=0)
    return clusters_of(mixture.fit_predict(scale(table.fillna(table.mean()))), table.index)


FAMILIES = {
    "tagged": (mutual_information, k_means_on_tags),
    "graphs": (mutual_information, leiden),
    "circles": (overlapping_nmi, leiden),
    "tables": (rand_index, gaussian_mixture),
    "shapes": (rand_index, gaussian_mixture),
}


def scores(path, family):
    data = read(path)
    measure, peer = FAMILIES[family]
    row = {"peer": measure(peer(data), data), "seconds": 0.0}
    for name, k in (("k given", len(data.truth)), ("k open", "auto")):
        started = time.perf_counter()
        found = neotag.discover(*data.arguments, k=k, overlap="auto" if family == "circles" else 0)
        row["seconds"] = max(row["seconds"], time.perf_counter() - started)
        row[name] = measure(found.clustering.clusters, data)
    return row


def summary(family, table):
    ours = table[["k given", "k open"]]
    means = [ours.mean(), ours[~table["held out"]].mean(), ours[table["held out"]].mean()]
    pairs = [", ".join(f"{value:.3f}" for value in each) for each in means]
    peer = f"{table['peer'].mean():.3f} {FAMILIES[family][1].__name__}"
    return family, *pairs, peer, f"{table['seconds'].idxmax()} {table['seconds'].max():.1f} s"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("families", nargs="*", help=f"any of {', '.join(FAMILIES)}")
    parser.add_argument("--only", nargs="+", metavar="SET")
    parser.add_argument("--each", action="store_true", help="print a row for each set")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    summaries = []
    for family in arguments.families or FAMILIES:
        rows = {}
        for number, path in enumerate(sorted((arguments.folder / family).iterdir())):
            name = path.name.removesuffix(".csv.gz")
            if arguments.only is None or name in arguments.only:
                rows[name] = scores(path, family) | {"held out": number % 2 == 1}
                if arguments.each:
                    print(
                        name,
                        *(f"{key} {value:.3g}" for key, value in rows[name].items()),
                        sep="; ",
                        flush=True,
                    )
        if rows:
            summaries.append(summary(family, pd.DataFrame.from_dict(rows, orient="index")))
    print(
        tabulate(summaries, ["family", "k given, k open", "fitted half", "held-out half", "peer", "slowest"])
    )


if __name__ == "__main__":
    main()
