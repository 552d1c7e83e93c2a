"""NEO-K-Means as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from neotag.api.clustering import cluster
from neotag.errors import InputError
from neotag.evaluation.centres import radii, within_reach
from neotag.options import Amount
from neotag.problems import ClusteringProblem
from neotag.problems.distances import squared_distances


class NEOKMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """k-means in which samples may be in several clusters or none.

    The parameters are those of `ClusteringProblem.from_vectors` and `neotag.cluster`. With
    ``random_state=None`` every fit takes a fresh seed; NumPy's global state is never used.

    Attributes
    ----------
    memberships_ : boolean samples x clusters.
    labels_ : each sample's nearest cluster among its own, or -1 for an outlier.
    cluster_centers_ : the mean of each cluster.
    inertia_ : the objective, the summed squared distances of members to their centres.
    outlier_radius_, overlap_radius_ : how near a new sample must be to its nearest centre, and to any
        further one, to be a member. They leave out and share as many samples as the fit did.
    cover_ : the full `Cover`, of the samples with a weight above zero.

    Examples
    --------
    >>> points = [[0.0], [1.0], [5.0], [9.0], [10.0]]
    >>> NEOKMeans(2, overlap=0.2, random_state=0).fit(points).memberships_.sum(axis=1)
    array([1, 1, 2, 1, 1])
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        overlap: Amount = 0.0,
        outliers: Amount = 0.0,
        method: str = "lowrank",
        model: str = "tight",
        allow_duplicates: bool = False,
        restarts: int | None = None,
        time_limit: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.overlap = overlap
        self.outliers = outliers
        self.method = method
        self.model = model
        self.allow_duplicates = allow_duplicates
        self.restarts = restarts
        self.time_limit = time_limit
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X. A sample of weight zero takes no part, and is labelled as by `predict`."""
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64)
        weights = (
            np.ones(X.shape[0]) if sample_weight is None else check_array(sample_weight, ensure_2d=False)
        )
        if weights.shape != (X.shape[0],) or not weights.any():
            raise InputError("sample_weight needs one weight for each sample, and not all of them zero.")
        used = weights != 0
        if isinstance(self.n_clusters, int) and used.sum() < self.n_clusters:
            raise InputError(f"n_samples={used.sum()} is fewer than n_clusters={self.n_clusters}.")
        problem = ClusteringProblem.from_vectors(
            X[used], self.n_clusters, self.overlap, self.outliers, weights=weights[used]
        )
        settings = ("method", "model", "allow_duplicates", "restarts", "time_limit")
        self.cover_ = cluster(
            problem, seed=self._seed(), bound=False, **{n: getattr(self, n) for n in settings}
        )
        self.inertia_, self._n_features_out = self.cover_.objective, self.n_clusters

        members = np.zeros((X.shape[0], self.n_clusters), dtype=bool)
        members[used] = self.cover_.memberships()
        shares = members * weights[:, None]
        self.cluster_centers_ = np.ascontiguousarray((X.T @ (shares / shares.sum(axis=0))).T)
        distances = self._distances(X)
        outlier_radius, overlap_radius = radii(distances[used], members[used])
        self.outlier_radius_ = np.inf if outlier_radius is None else outlier_radius
        self.overlap_radius_ = -np.inf if overlap_radius is None else overlap_radius
        members[~used] = self._within_reach(distances[~used])
        self.memberships_, self.labels_ = members, _labels(members, distances)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The distance of each sample to each centre."""
        return self._distances(self._validated(X))

    def predict_memberships(self, X: Any) -> np.ndarray:
        """The clusters of new samples, as a boolean matrix. Each is judged alone, by the fitted radii."""
        return self._within_reach(self._distances(self._validated(X)))

    def predict(self, X: Any) -> np.ndarray:
        """The nearest cluster of each sample, or -1 beyond `outlier_radius_`."""
        distances = self._distances(self._validated(X))
        return _labels(self._within_reach(distances), distances)

    def _seed(self) -> int:
        if self.random_state is None:
            return int(np.random.default_rng().integers(2**32))
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    def _validated(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)

    def _distances(self, X: Any) -> np.ndarray:
        points = sparse.csr_array(X) if sparse.issparse(X) else X
        return np.sqrt(squared_distances(points, self.cluster_centers_))

    def _within_reach(self, distances: np.ndarray) -> np.ndarray:
        return within_reach(distances, self.outlier_radius_, self.overlap_radius_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _labels(members: np.ndarray, distances: np.ndarray) -> np.ndarray:
    return np.where(members.any(axis=1), np.where(members, distances, np.inf).argmin(axis=1), -1)
