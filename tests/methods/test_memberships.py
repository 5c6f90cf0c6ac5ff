import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from synthetic import distances, overlapping, people

from sweep.core import memberships
from sweep.core.projections.scatter import class_scatters


@given(overlapping(), st.integers(1, 40))
def test_memberships_follow_the_definition_and_sum_to_one(data, k):
    X, y = data
    found = memberships.fuzzy(X, y, k).toarray()
    for j, row in enumerate(distances(X, X)):
        neighbours = y[np.argsort(row)[1 : k + 1]]
        expected = 0.49 * np.bincount(neighbours, minlength=y.max() + 1) / len(neighbours)
        expected[y[j]] += 0.51
        assert_allclose(found[j], expected)
    assert_allclose(found.sum(axis=1), 1)


@pytest.mark.parametrize(("sizes", "k"), [((5, 5, 5), 4), ((2, 4, 9), 3), ((1, 1, 1), 1)])
def test_default_k_is_the_usual_count_per_person_less_one(sizes, k):
    X, y = people(sizes, noise=3.0)
    assert_array_equal(
        memberships.fuzzy(X, y, None).toarray(), memberships.fuzzy(X, y, k).toarray()
    )


def test_a_copy_is_a_neighbour_but_the_image_itself_is_not():
    X, y = np.array([[0.0], [0.0], [5.0]]), np.array([0, 1, 0])
    assert_allclose(memberships.fuzzy(X, y, 1).toarray(), [[0.51, 0.49], [0.49, 0.51], [1, 0]])


@given(st.integers(0, 1000), st.integers(1, 300))
def test_tied_neighbours_go_to_the_earlier_image(seed, k):
    tied = np.random.default_rng(seed).integers(0, 4, (5, 300)).astype(float)
    expected = np.sort(np.argsort(tied, axis=1, kind="stable")[:, :k], axis=1)
    assert_array_equal(memberships.nearest(tied, k), expected)


@given(overlapping(), st.booleans())
def test_scatters_follow_the_definition(data, fuzzy):
    X, y = data
    found = memberships.fuzzy(X, y, 3) if fuzzy else memberships.crisp(y)
    u = found.toarray() if fuzzy else np.eye(y.max() + 1)[y]
    means = [np.average(X, axis=0, weights=column) for column in u.T]
    between = sum((means[i] - X.mean(axis=0)).T @ (means[i] - X.mean(axis=0)) for i in y)
    within = sum(u[j, i] * (X[j] - means[i]).T @ (X[j] - means[i]) for j, i in enumerate(y))
    assert_allclose(class_scatters(X, y, found), [between, within], atol=1e-9)
