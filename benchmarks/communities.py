"""`discover` beside python-igraph's Leiden, on public graphs and on planted ones.

    python benchmarks/communities.py                 # known classes, modularity and planted graphs
    python benchmarks/communities.py circles         # the overlapping circles of ego networks
    python benchmarks/communities.py million         # a million nodes with tags: time and peak memory

The public graphs are read from the folder in NEOTAG_DATA (docs/data.md). Scores are times 100, as the mean
over --seeds. Each seed also shuffles the nodes, since the embedding depends on nothing else.
"""

import argparse
import os
import random
import resource
import time
from dataclasses import replace
from pathlib import Path

import igraph
import numpy as np
from planted import uneven_graph, with_tags
from scipy import sparse
from sklearn.metrics import normalized_mutual_info_score
from tabulate import tabulate

import neotag

DATA = Path(os.environ.get("NEOTAG_DATA", "data"))
DISJOINT = {"overlap": 0, "outliers": 0}
# As published: NS4GC in the PyAGC benchmark, and NOCD in Table 1 of Shchur and Guennemann (2019).
PUBLISHED = {"cora with tags": 59.4, "ego 348": 36.4, "ego 414": 59.8, "ego 686": 21.0}


def shuffled(graph, seed):
    order = np.random.default_rng(seed).permutation(len(graph.ids)) if seed else np.arange(len(graph.ids))
    adjacency = sparse.csr_array(graph.adjacency[order][:, order])
    adjacency.sort_indices()
    return replace(graph, ids=tuple(graph.ids[at] for at in order), adjacency=adjacency)


def as_igraph(adjacency):
    return igraph.Graph(adjacency.shape[0], np.column_stack(sparse.triu(adjacency).coords))


def leiden(graph, seed):
    random.seed(seed)
    found = as_igraph(graph.adjacency).community_leiden("modularity")
    return sorted(([graph.ids[at] for at in members] for members in found), key=len, reverse=True)


def discovered(graph, tags, seed, **settings):
    """The clusters alone count here, so describing is cut to one single tag each."""
    brief = None if tags is None else neotag.Distinctive(max_rules=1, max_conditions=1)
    return neotag.discover(graph, tags, seed=seed, formulation=brief, **settings).clustering


def labels_of(clusters, ids):
    label = {str(item): number for number, members in enumerate(clusters) for item in members}
    return [label.get(str(item), -1) for item in ids]


def nmi(clusters, truth, graph):
    return normalized_mutual_info_score(labels_of(truth.values(), graph.ids), labels_of(clusters, graph.ids))


def modularity(clusters, graph):
    return as_igraph(graph.adjacency).modularity(np.array(labels_of(clusters, graph.ids)) + 1)


def mean_over(seeds, graph, scores):
    return 100 * np.mean([scores(shuffled(graph, seed), seed) for seed in range(seeds)], axis=0)


def classes(seeds):
    for name, folder, tags, truth in (
        ("cora with tags", "cora", "tags.csv", "classes.csv"),
        ("cora", "cora", None, "classes.csv"),
        ("pages with tags", "pages", "tags.json", "clusters.csv"),
    ):
        tags, truth = (
            tags and neotag.read_tags(DATA / folder / tags),
            neotag.read_clusters(DATA / folder / truth),
        )

        def scores(graph, seed, tags=tags, truth=truth):
            ours = discovered(graph, tags, seed, k=len(truth), **DISJOINT).clusters
            return [nmi(each, truth, graph) for each in (ours, leiden(graph, seed))]

        graph = neotag.read_graph(DATA / folder / "edges.csv")
        yield name, "NMI", *mean_over(seeds, graph, scores), PUBLISHED.get(name)


def circles(seeds):
    """Leiden chooses its own k, and its k largest communities count."""
    for ego in (348, 414, 686, 0):
        tags = neotag.read_tags(DATA / f"ego/{ego}-tags.csv")
        truth = neotag.read_clusters(DATA / f"ego/{ego}-circles.csv")

        def scores(graph, seed, tags=tags, truth=truth):
            items = {*map(str, (*graph.ids, *tags.items, *(item for ids in truth.values() for item in ids)))}
            both = discovered(graph, tags, seed, k=len(truth)).clusters, leiden(graph, seed)[: len(truth)]
            return [neotag.metrics.overlapping_nmi(each, truth, sorted(items)) for each in both]

        graph = neotag.read_graph(DATA / f"ego/{ego}-edges.csv")
        yield f"ego {ego}", "overlapping NMI", *mean_over(seeds, graph, scores), PUBLISHED.get(f"ego {ego}")


def modularities(seeds):
    for name, edges, tags in (
        ("openflights with tags", "openflights/edges.csv", "openflights/tags.csv"),
        ("twitch with tags", "twitch/edges.csv", "twitch/tags.csv"),
        ("hepph", "hepph/largest-component.csv", None),
        ("dolphins", "dolphins/dolphins.gml", None),
    ):
        tags = tags and neotag.read_tags(DATA / tags)

        def scores(graph, seed, tags=tags):
            both = discovered(graph, tags, seed, **DISJOINT).clusters, leiden(graph, seed)
            return [modularity(each, graph) for each in both]

        yield name, "modularity, k auto", *mean_over(seeds, neotag.read_graph(DATA / edges), scores), None


def planted(seeds):
    for n, k, overlap, noise in ((1000, 5, 0.2, 0.2), (2000, 20, 0.1, 0.3), (5000, 100, 0.2, 0.2)):
        counts, scores = [], []
        for seed in range(seeds):
            adjacency, members = uneven_graph(n, k, overlap=overlap, noise=noise, seed=seed)
            graph, truth = (
                neotag.Graph(tuple(range(n)), adjacency),
                [np.flatnonzero(each) for each in members.T],
            )
            both = discovered(graph, None, seed).clusters, leiden(graph, seed)
            counts.append(list(map(len, both)))
            scores.append([100 * neotag.metrics.overlapping_nmi(each, truth, graph.ids) for each in both])
        name = f"planted, k {k}, overlap {overlap}, noise {noise}"
        yield name, "k", *np.mean(counts, axis=0), None
        yield name, "overlapping NMI", *np.mean(scores, axis=0), None


def million(nodes):
    adjacency, members = uneven_graph(nodes, 16)
    tags, started = with_tags(members, 10_000), time.perf_counter()
    found = neotag.discover(adjacency, tags)
    print(*found.choices, sep="\n")
    print(f"modularity {found.clustering.metrics['modularity']:.3f}, {time.perf_counter() - started:.0f} s")
    print({stage: round(seconds, 1) for stage, seconds in found.seconds.items()})
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB, with the input")


def main():
    tables = {each.__name__: each for each in (classes, circles, modularities, planted)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(tables)} and million")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--nodes", type=int, default=1_000_000, help="for million")
    arguments = parser.parse_args()
    for part in arguments.parts or ("classes", "modularities", "planted"):
        if part == "million":
            million(arguments.nodes)
        else:
            headers = ["data", "score", "discover", "Leiden", "as published"]
            print(tabulate(tables[part](arguments.seeds), headers, floatfmt=".1f"), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
