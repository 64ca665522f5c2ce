"""`SubspaceClassifier` in scikit-learn."""

import pickle

import numpy as np
import pytest
from scenes import grey, scene, small
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from subspan import SubspaceClassifier

X = np.array([grey(small(scene(thing, shot), 12)) for thing in range(5) for shot in range(6)])
Y = np.repeat(np.arange(5), 6)


@parametrize_with_checks([SubspaceClassifier()])
def test_scikit_learn_s_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("labels", [Y * 10, Y.astype(str), Y.astype(np.uint8), Y > 2])
def test_predictions_have_the_type_of_the_labels_even_for_strangers(labels):
    model = pickle.loads(pickle.dumps(SubspaceClassifier().fit(X, labels)))
    assert (model.predict(X) == labels).all()
    assert model.predict([scene(99), np.zeros((8, 8))]).dtype == labels.dtype


def test_ragged_input_and_flat_rows():
    ragged = [small(image, 6 + number % 7) for number, image in enumerate(X)]
    assert cross_val_score(SubspaceClassifier(), ragged, Y, cv=3).mean() > 0.9
    rows = X[:, :10].reshape(30, -1)
    assert cross_val_score(SubspaceClassifier(image_shape=(10, 12)), rows, Y, cv=3).mean() > 0.9


def test_a_search_over_a_pipeline_in_other_processes():
    pipeline = make_pipeline(FunctionTransformer(np.sqrt), SubspaceClassifier())
    grid = {"subspaceclassifier__method": ["morphing", "auto"]}
    search = GridSearchCV(pipeline, grid, cv=3, n_jobs=2, error_score="raise").fit(X, Y)
    assert search.cv_results_["mean_test_score"][1] == search.best_score_ == 1
