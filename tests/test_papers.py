"""The papers through Python and the command: kernels, bases, `compare` and `evaluate`."""

import csv
import io
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from conftest import BINARY
from PIL import Image
from scenes import grey, save, scene, small

import subspan

RESIZERS = {
    "bilinear": lambda x, size: Image.fromarray(x).resize(size, Image.Resampling.BILINEAR),
    "bicubic": lambda x, size: Image.fromarray(x).resize(size, Image.Resampling.BICUBIC),
    "lanczos": lambda x, size: Image.fromarray(x).resize(size, Image.Resampling.LANCZOS),
    "area": lambda x, size: cv2.resize(x, size, interpolation=cv2.INTER_AREA),
    "opencv-linear": lambda x, size: cv2.resize(x, size, interpolation=cv2.INTER_LINEAR),
    "opencv-cubic": lambda x, size: cv2.resize(x, size, interpolation=cv2.INTER_CUBIC),
}


@pytest.mark.parametrize("kernel", RESIZERS)
def test_each_kernel_is_its_namesake(kernel):
    image = np.random.default_rng(0).random((37, 50), np.float32)
    for height, width in (5, 7), (12, 25), (30, 49):
        rows, cols = (
            subspan.kernel_matrix(*sides, kernel) for sides in ((37, height), (50, width))
        )
        assert np.abs(rows @ image @ cols.T - RESIZERS[kernel](image, (width, height))).max() < 1e-4


def shots(thing, side=None):
    pictures = [grey(scene(thing, shot + (side or 0))) for shot in range(10)]
    return np.array([small(picture, side) if side else picture for picture in pictures])


def test_fitting_merging_and_angles_agree_with_numpy():
    images = shots(1).astype(float)
    fitted = subspan.fit_subspace(images, rank=4)
    _, values, axes = np.linalg.svd((images - images.mean(0)).reshape(10, -1), full_matrices=False)
    assert np.allclose(fitted.singular_values, values[:4])
    assert np.allclose(fitted.mean, images.mean(0))
    merged = subspan.fit_subspace(images[:5]).merge(subspan.fit_subspace(images[5:]), rank=4)
    for found in fitted, merged:
        assert subspan.principal_angles(found, axes[:4].reshape(4, 48, 40)).max() < 1e-9


def test_hallucinate_takes_a_kernel_or_a_matrix_and_agrees_with_the_batch():
    low, high = subspan.fit_subspace(shots(1, 8), 3), subspan.fit_subspace(shots(1), 5)
    found = subspan.hallucinate(low, high, kernel="area")
    assert found.reconstruction.shape == found.reference_modes.shape == (5, 48, 40)
    dense = np.kron(subspan.kernel_matrix(48, 8, "area"), subspan.kernel_matrix(40, 8, "area"))
    assert np.allclose(
        subspan.hallucinate(low, high, projection=dense).correlations, found.correlations
    )
    batch = subspan.similarity_matrix([low], [high] * 2, method="hallucinate", kernel="area")
    assert np.allclose(batch, [[found.similarity] * 2], atol=1e-5)


def test_an_essential_vector_morphs_back_to_singular_values():
    image = shots(1)[0].astype(float)
    morphed = subspan.morph(subspan.essential_vector(image), image.shape)
    assert np.allclose(morphed, np.linalg.svd(image, compute_uv=False))


def test_identities_and_queries_may_be_bases_alone(run, data, tracks):
    run("export", data / "gallery", "bases", "--bases", "--rank", 4)
    assert np.load("bases/t3.npy").shape == (4, 48, 40, 3)
    run("enroll", "g", "bases")
    basis = subspan.fit_subspace(tracks[3], center=False).basis
    np.save("query.npy", basis)
    np.save("matlab.npy", np.stack([7 * direction.ravel("F") for direction in basis], axis=1))
    asking = ["identify", "g", "--method", "hallucinate"]
    (plain,) = run.json(*asking, "query.npy")
    (matlab,) = run.json(*asking, "matlab.npy", "--shape", "10x10x3", "--order", "f")
    assert plain["matches"][0]["label"] == "t3"
    assert matlab["matches"][0] == pytest.approx(plain["matches"][0])
    assert "--order" in run(*asking, "matlab.npy", "--shape", "10x10x3", status=1).stderr
    assert "needs pictures" in run("identify", "g", tracks[3], status=1).stderr


def test_compare_takes_either_order_and_tells_things_apart(run, data, tracks):
    (same,) = run.json("compare", tracks[1], data / "parts/t1")
    (other,) = run.json("compare", tracks[1], data / "parts/t2")
    assert [same] == run.json("compare", data / "parts/t1", tracks[1])
    found = subspan.compare(tracks[1], data / "parts/t1")
    for own, rival in zip([same, *same["others"]], [other, *other["others"]], strict=True):
        assert found.similarities[own["method"]] == own["similarity"]
        # Singular values alone do not tell these two apart.
        assert own["similarity"] > rival["similarity"] or own["method"] == "morphing"
    assert len(found.similarities) == 5


def test_a_comparison_at_the_first_paper_s_size_takes_little_memory():
    pictures = [scene(1, shot, (144, 192)) for shot in range(20)]
    save("large", pictures)
    save("small", [small(picture, 10) for picture in pictures])
    limited = 'ulimit -d 100000 && exec "$0" compare small large --report r.html --threads 2'
    assert subprocess.run(["sh", "-c", limited, BINARY]).returncode == 0


def test_evaluate_measures_accuracy_in_every_format(run, data):
    asking = ["evaluate", data / "parts", "--sizes", "6,12", "--noise", "0,300", "--frames", 2]
    (found,) = run.json(*asking)
    auto = [row["rank1"] for row in found["accuracy"] if row["method"] == "auto"]
    assert auto[:2] == [1, 1]
    assert auto[2] < 0.8
    assert found["confusions"]
    assert found["cmc"][7] | {"rank": 8, "share": 1} == found["cmc"][7]
    assert [found] == run.json(*asking, "--threads", 1) != run.json(*asking, "--seed", 1)
    rows = csv.DictReader(io.StringIO(run(*asking, "--csv").stdout))
    assert [float(row["rank1"]) for row in rows] == [row["rank1"] for row in found["accuracy"]]
    assert run(*asking).stdout.startswith("Split by order")
    python = subspan.evaluate(data / "parts", sizes=[6, 12], noise=[0, 300], frames=2)
    assert python.tables["accuracy"] == found["accuracy"]


def test_evaluate_takes_queries_apart(run, data):
    asking = ["--queries", data / "tracks", "--sizes", "native", "--method", "auto"]
    (row,) = run.json("evaluate", data / "parts", *asking)[0]["accuracy"]
    assert (row["queries"], row["rank1"], row["named"], row["strangers"]) == (24, 1, 1, 0)


def test_the_separation_is_equation_22(run, data):
    rows = ["path,label,condition"]
    for thing, shot in np.ndindex(8, 8):
        rows.append(f"{data}/parts/t{thing}/{shot}.png,t{thing},{['day', 'night'][shot // 4]}")
    Path("lights.csv").write_text("\n".join(rows))
    asking = ["--experiment", "separation", "--sizes", 5, "--kernel", "bicubic", "--rank", 2]
    found = run.json("evaluate", "--manifest", "lights.csv", *asking)[0]["pairs"][0]
    assert (found["large"], found["small"], found["noise"]) == ("day", "night", 0)

    images = np.array([[scene(thing, shot) for shot in range(8)] for thing in range(8)], float)
    axes = subspan.kernel_matrix(48, 6), subspan.kernel_matrix(40, 5)
    shrunk = np.einsum("ay,bx,tsyxc->tsabc", *axes, images[:, 4:], optimize=True)
    lows, highs = ([subspan.fit_subspace(s, 2) for s in sets] for sets in (shrunk, images[:, :4]))
    for method in "naive", "hallucinate":
        distance, own = 1 - subspan.similarity_matrix(lows, highs, method), np.eye(8, dtype=bool)
        assert found[method] == pytest.approx(distance[~own].mean() / distance[own].mean(), 1e-3)


def test_the_second_paper_s_experiments_run(run, data):
    (found,) = run.json("evaluate", data / "parts", "--experiment", "morphing")
    rank1 = {row["classifier"]: row["rank1"] for row in found["identification"]}
    assert list(rank1) == ["SM", "NE", "LE", "NS", "LS"]
    assert rank1["NE"] == rank1["LE"] == 1
    assert found["noise"][0]["sm_error"] < found["noise"][-1]["sm_error"]
    assert min(found["pose"], key=lambda row: row["ns_error"])["steps"] == 0
