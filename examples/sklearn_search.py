"""Chooses a method by cross-validation, on the 8×8 digits that come with scikit-learn."""

from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV

import subspan

digits = load_digits()
grid = [{"method": ["auto"]}, {"method": ["msm", "hallucinate"], "rank": [4, 12]}]
search = GridSearchCV(subspan.SubspaceClassifier(), grid, n_jobs=2)
results = search.fit(digits.images, digits.target).cv_results_
for parameters, score in zip(results["params"], results["mean_test_score"], strict=True):
    print(f"{score:.3f} {parameters}")
