import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from neotag import NEOKMeans

POINTS = make_blobs(120, centers=3, random_state=1)[0]


@parametrize_with_checks([NEOKMeans(3, restarts=1)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_without_overlap_it_is_k_means():
    weights = np.linspace(0, 2, 120)
    ours = NEOKMeans(3, random_state=0).fit(POINTS, sample_weight=weights)
    assert ours.inertia_ == pytest.approx(
        KMeans(3, n_init=10, random_state=0).fit(POINTS, sample_weight=weights).inertia_
    )


def test_in_a_pipeline_with_overlap_and_outliers():
    pipeline = make_pipeline(StandardScaler(), NEOKMeans(3, overlap=0.1, outliers=0.05, random_state=0))
    labels, model = pipeline.fit_predict(POINTS), pipeline[-1]
    assert model.memberships_.sum() == 132
    assert (labels == -1).sum() == len(model.cover_.unassigned) <= 6
    assert (pipeline.predict(POINTS) == labels).mean() > 0.97
    assert (model.predict_memberships(pipeline[0].transform(POINTS)) == model.memberships_).mean() > 0.97


def test_a_far_sample_is_an_outlier():
    model = NEOKMeans(3, overlap=-0.05, outliers=0.05, random_state=0).fit(POINTS)
    assert model.predict([[1e3, 1e3], model.cluster_centers_[2]]).tolist() == [-1, 2]
