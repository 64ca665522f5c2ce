"""`SubspaceClassifier` in scikit-learn."""

import pickle
import re

import numpy as np
import pytest
from conftest import ROOT
from scenes import grey, scene, small
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator, parametrize_with_checks

from subspan import SubspaceClassifier

X = np.array([grey(small(scene(thing, shot), 12)) for thing in range(5) for shot in range(6)])
Y = np.repeat(np.arange(5), 6)


def test_scikit_learn_s_checks_fail_only_for_their_short_rows_and_are_listed_in_the_manual():
    failed = set()
    for result in check_estimator(SubspaceClassifier(), on_fail=None, on_skip=None):
        if result["status"] == "failed":
            error = result["exception"]
            assert "too short to be images" in f"{error} {error.__context__}"
            failed.add(result["check_name"])
    assert failed == set(re.findall(r"`(check_\w+)`", (ROOT / "docs/python.md").read_text()))


class OnPictures(SubspaceClassifier):
    """Draws the checks' few features as bars, so that they can test everything else."""

    def _pictures(self, rows):
        return list(np.pad(rows[:, None].repeat(5, axis=1), ((0, 0), (1, 1), (2, 2))))

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        # Their blobs differ mostly in brightness, which is ignored by design.
        tags.classifier_tags.poor_score = True
        return tags


@parametrize_with_checks([OnPictures()])
def test_scikit_learn_s_checks_pass_once_their_rows_are_pictures(estimator, check):
    check(estimator)


def test_rows_of_features_are_refused():
    with pytest.raises(ValueError, match="takes pictures, not features"):
        SubspaceClassifier().fit(X[:, 0, :4], Y)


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
