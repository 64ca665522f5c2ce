"""Times subspan beside its peers in one run, and prints how many times faster it is.

    python benchmarks/peers.py pairs
    python benchmarks/peers.py search FONT... QUERY_FONT
    python benchmarks/peers.py files GALLERY_FOLDER QUERY_FOLDER
    python benchmarks/peers.py machine

Needs `pip install pillow faiss-cpu opencv-contrib-python-headless`.
"""

import argparse
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

import subspan

Array: TypeAlias = NDArray[Any]
rng = np.random.default_rng(0)


def seconds(work: Callable[[], object], repeat: int = 3) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeat))


def report(task: str, peer: str, theirs: float, ours: float) -> None:
    print(
        f"{task}: {peer} {1e3 * theirs:.3f} ms, subspan {1e3 * ours:.3f} ms, {theirs / ours:.2f}×"
    )


def pairs() -> None:
    """The first paper's similarity for a million pairs, against its closed form in NumPy."""

    def orthonormal(columns: Array) -> Array:
        return np.linalg.qr(columns).Q

    small, large = (orthonormal(rng.normal(size=(1000, n * n, 6)).cumsum(1)) for n in (10, 50))
    lows, highs = (
        np.ascontiguousarray(bases.swapaxes(1, 2), np.float32).reshape(1000, 6, side, side)
        for bases, side in ((small, 10), (large, 50))
    )

    def in_numpy() -> Array:
        left, values, right = np.linalg.svd(subspan.kernel_matrix(50, 10), full_matrices=False)
        g, w = (left / values @ left.T).astype(np.float32), (left @ right).astype(np.float32)
        q = orthonormal((g @ lows @ g.T).reshape(1000, 6, 100).swapaxes(1, 2))
        a = (w @ highs @ w.T).reshape(1000, 6, 100)
        c = (a.reshape(6000, 100) @ q).reshape(1000, 1000, 6, 6)
        squares = np.linalg.eigvalsh(c @ c.swapaxes(2, 3) - a @ a.swapaxes(1, 2))
        return np.asarray(np.sqrt(1 + squares[..., -1]))

    ours = partial(subspan.similarity_matrix, lows, highs, "hallucinate")
    report("a million pairs", "NumPy", seconds(in_numpy), seconds(ours))
    print(f"largest difference: {np.abs(ours() - in_numpy()).max():.1e}")


def ideographs(file: Path) -> Array:
    """(20902, 32, 32): Unicode's first block of CJK ideographs."""
    font = ImageFont.truetype(file, 30, layout_engine=ImageFont.Layout.BASIC)
    # Fonts disagree on where the baseline is, so a square glyph is centred instead.
    probe = Image.new("L", (64, 64))
    ImageDraw.Draw(probe).text((16, 8), "国", 255, font)
    left, top, right, bottom = probe.getbbox() or (0, 0, 0, 0)
    corner = 32 - (left + right) // 2, 24 - (top + bottom) // 2
    pictures = [Image.new("L", (32, 32), 255) for _ in range(20902)]
    for code, picture in enumerate(pictures, 0x4E00):
        ImageDraw.Draw(picture).text(corner, chr(code), 0, font)
    return np.array(pictures)


def search(*fonts: Path) -> None:
    """Noisy 12-pixel tracks in the last font, among glyphs in the others, against FAISS."""
    import faiss

    *known, novel = map(ideographs, fonts)
    enrolled, shrink = np.stack(known, axis=1), subspan.kernel_matrix(32, 12).astype(np.float32)
    truth = rng.integers(len(novel), size=1000)
    tracks = rng.normal((shrink @ novel[truth] @ shrink.T)[:, None], 8, (1000, 4, 12, 12))
    queries = list(tracks.clip(0, 255).astype(np.uint8))

    def vectors(pictures: Array) -> Array:
        rows = pictures.reshape(-1, 144).astype(np.float32)
        rows -= rows.mean(1, keepdims=True)
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))

    samples = vectors(shrink @ enrolled @ shrink.T)
    index = faiss.index_factory(144, "IVF1024,Flat", faiss.METRIC_INNER_PRODUCT)
    index.train(rng.permutation(samples)[:40_000])
    index.add(samples)
    faiss.ParameterSpace().set_index_parameter(index, "nprobe", 16)
    gallery = subspan.Gallery()
    gallery.enroll_many((str(number), pictures) for number, pictures in enumerate(enrolled))

    def theirs(batch: list[Array]) -> Array:
        return np.asarray(index.search(vectors(np.mean(batch, 1)), 1)[1][:, 0] // len(known))

    def ours(batch: list[Array], exhaustive: bool = False) -> Array:
        # These queries are cut exactly, and FAISS has no fit either.
        answers = gallery.identify_many(batch, slack=0, exhaustive=exhaustive)
        return np.array([int(answer.matches[0].label) for answer in answers])

    def singly(ask: Callable[[list[Array]], Array]) -> float:
        return seconds(lambda: [ask([query]) for query in queries[:100]]) / 100

    batched = seconds(partial(theirs, queries))
    report("the first 1000 queries", "IVF", batched, seconds(partial(ours, queries), 1))
    report("1000 queries", "IVF", batched, seconds(partial(ours, queries)))
    report("one query", "IVF", singly(theirs), singly(ours))
    found = ours(queries)
    print(
        f"right: IVF {np.mean(theirs(queries) == truth):.3f}, subspan {np.mean(found == truth):.3f}"
    )
    print(f"the shortlist agrees on {np.mean(found == ours(queries, exhaustive=True)):.3f}")


def files(gallery_folder: Path, query_folder: Path) -> None:
    """From folders of folders of images to answers, against OpenCV's three recognisers."""
    import cv2

    identities, tracks = (sorted(folder.iterdir()) for folder in (gallery_folder, query_folder))

    def ours() -> None:
        gallery = subspan.Gallery()
        gallery.enroll_folder(gallery_folder)
        gallery.identify_many(tracks)

    def theirs(create: Callable[[], Any], side: int) -> None:
        def read(folder: Path) -> list[Array]:
            pictures = (cv2.imread(str(file), cv2.IMREAD_GRAYSCALE) for file in folder.iterdir())
            return [
                cv2.resize(p, (side, side), interpolation=cv2.INTER_AREA)
                for p in pictures
                if p is not None
            ]

        with ThreadPoolExecutor() as pool:
            sets, model = list(pool.map(read, identities)), create()
            labels = [label for label, pictures in enumerate(sets) for _ in pictures]
            model.train([picture for pictures in sets for picture in pictures], np.array(labels))
            list(pool.map(lambda track: list(map(model.predict, read(track))), tracks))

    peers: dict[str, tuple[Callable[[], Any], int]] = {
        "LBPH": (partial(cv2.face.LBPHFaceRecognizer.create, 1, 8, 4, 4), 48),
        "Eigenfaces": (partial(cv2.face.EigenFaceRecognizer.create, 80), 12),
        "Fisherfaces": (cv2.face.FisherFaceRecognizer.create, 12),
    }
    for name, recipe in peers.items():
        report("files to answers", name, seconds(partial(theirs, *recipe)), seconds(ours))


def machine() -> None:
    """What this machine can do at best, by NumPy's BLAS on all cores."""
    square, tall = np.ones((3000, 3000), np.float32), np.ones((250_000, 1000), np.float32)
    print(f"f32 GEMM: {27 / seconds(lambda: square @ square):.0f} billion multiply-adds a second")
    print(f"memory: {1 / seconds(lambda: tall @ tall[0]):.0f} GB/s")


if __name__ == "__main__":
    benchmarks: dict[str, Callable[..., None]] = {
        "pairs": pairs,
        "search": search,
        "files": files,
        "machine": machine,
    }
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("paths", nargs="*", type=Path)
    arguments = parser.parse_args()
    benchmarks[arguments.benchmark](*arguments.paths)
