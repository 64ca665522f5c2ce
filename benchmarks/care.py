"""Measures `audit` on planted wrong labels, and `group` beside scikit-learn's clusterings.

python benchmarks/care.py FOLDER...     each with a sub-folder of pictures for each identity
"""

import shutil
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score

import subspan

SWAPPED = 0.02
SEEDS = 5
GROUPED_SIDE = 16


def audit(files: list[Path], truth: np.ndarray) -> str:
    """No two of the files have one name."""
    planted = found = false = seconds = 0.0
    for seed in range(SEEDS):
        rng, labels = np.random.default_rng(seed), truth.copy()
        chosen = rng.choice(len(files), round(SWAPPED * len(files)), replace=False)
        count = truth.max() + 1
        labels[chosen] = (truth[chosen] + rng.integers(1, count, len(chosen))) % count
        gallery = subspan.Gallery()
        gallery.enroll_many(
            ((str(label), file) for label, file in zip(labels, files, strict=True)), keep_all=True
        )
        start = time.perf_counter()
        doubts = gallery.audit()
        seconds += time.perf_counter() - start
        wrong = {(str(labels[at]), files[at].name) for at in chosen}
        listed = [(doubt.label, doubt.source) for doubt in doubts if doubt.kind == "mislabelled"]
        planted += len(chosen)
        found += len(wrong.intersection(listed))
        false += sum(doubt not in wrong for doubt in listed)
    others = len(doubts) - len(listed)
    return (
        f"audit finds {found:.0f} of {planted:.0f}, with {false:.0f} false alarms, in {SEEDS} runs "
        f"of {seconds / SEEDS:.1f} s; the last had {others} doubts of other kinds"
    )


def peers(count: int) -> Iterator[cluster.KMeans]:
    """All but the last are told the number of identities."""
    yield cluster.KMeans(count, n_init=3, random_state=0)
    for linkage in ("ward", "average", "single"):
        yield cluster.AgglomerativeClustering(count, linkage=linkage)
    for neighbours in (3, 4, 5, 10):
        yield cluster.SpectralClustering(
            count,
            affinity="nearest_neighbors",
            n_neighbors=neighbours,
            assign_labels="cluster_qr",
            random_state=0,
        )
    yield cluster.HDBSCAN(min_cluster_size=3)


def group(files: list[Path], truth: np.ndarray) -> str:
    first = Image.open(files[0])
    size = [round(side * GROUPED_SIDE / min(first.size)) for side in first.size]
    crops = [np.asarray(Image.open(file).resize(size, Image.Resampling.BICUBIC)) for file in files]
    start = time.perf_counter()
    groups = subspan.group(crops)
    seconds = time.perf_counter() - start
    pixels = np.reshape(crops, (len(crops), -1)).astype(float)
    scores = [
        (adjusted_rand_score(truth, p.fit_predict(pixels)), p) for p in peers(truth.max() + 1)
    ]
    best, peer = max(scores, key=lambda scored: scored[0])
    return (
        f"group has an adjusted Rand index of {adjusted_rand_score(truth, groups.labels):.3f}, "
        f"with {len(groups)} groups in {seconds:.1f} s; {type(peer).__name__} has {best:.3f}"
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for folder in map(Path, sys.argv[1:]):
        pictures = Image.registered_extensions()
        files = sorted(file for file in folder.glob("*/*") if file.suffix.lower() in pictures)
        truth = np.unique([file.parent.name for file in files], return_inverse=True)[1]
        with tempfile.TemporaryDirectory() as scratch:
            copies = [Path(scratch, f"{at}{file.suffix}") for at, file in enumerate(files)]
            for file, copy in zip(files, copies, strict=True):
                shutil.copy(file, copy)
            for measure in (audit, group):
                print(f"{folder.name}: {measure(copies, truth)}", flush=True)
