#!/usr/bin/env python3
"""Fits the weights of the default method's decision, and prints them as Rust.

    scripts/fit_prior.py DATA > prior.rs && mv prior.rs crates/subspan/src/stage/decide/

    DATA/<set>/<job>/enrolled/<label>/*.png
    DATA/<set>/<job>/<condition>/<label>/<track>/*.png    a label that is not enrolled is a stranger
    DATA/<set>/<job>/settings.json                        if the gallery needs any

The jobs of a set share their subjects. Each job is asked as a whole, and cut down to many small
galleries, whose other identities are then strangers too. The weights name as many known queries as
they can, while no case lets many strangers through. It needs subspan, NumPy, SciPy and Pillow.
"""

import argparse
import json
import random
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.optimize import minimize
from scipy.special import expit

import subspan

Array = NDArray[Any]
Track = tuple[str, list[Array]]

# The numbers of identities that have weights of their own.
SIZES = (1, 2, 8, 64)
# The small galleries that are drawn from each job, and the queries that each is asked.
DRAWN = [1] * 14 + [2] * 10 + [3] * 4 + [5] * 8 + [10] * 3 + [20]
KNOWN, STRANGERS, CONDITIONS = 16, 32, 3
# What a case pays for its share of strangers, and for the square of what is over TOLERATED. A small
# gallery pays more: it has no rivals to show how alike its kind of thing is.
COST, EXCESS_COST, SMALL_EXCESS_COST, TOLERATED = 0.6, 25.0, 160.0, 0.05
# Keeps weights small, and alike from size to size. With less they fit only the sets that were seen.
RIDGE = 2e-4


@dataclass
class Trials:
    """A row for each query."""

    names: list[str]
    terms: Array
    facts: Array

    @property
    def is_known(self) -> Array:
        known: Array = self.facts["is_known"]
        return known

    def where(self, chosen: Array) -> "Trials":
        return Trials(self.names, self.terms[chosen], self.facts[chosen])

    def cases(self, *fields: str) -> Array:
        """A number for each row, which is the same where these facts are."""
        numbers: Array = np.unique(self.facts[list(fields)], return_inverse=True)[1]
        return numbers

    def shares(self) -> Array:
        """How much the weights of each of SIZES count for each row."""
        at = np.log(self.facts["identities"])
        return np.stack([np.interp(at, np.log(SIZES), row) for row in np.eye(len(SIZES))], 1)

    def strengths(self, weights: Array) -> Array:
        """Over the bar for a name."""
        strengths: Array = ((self.terms @ weights) * self.shares()).sum(1)
        return strengths


FACTS = np.dtype(
    [
        *[(name, "U24") for name in ("set", "job", "condition")],
        *[(name, int) for name in ("identities", "side", "frames")],
        *[(name, bool) for name in ("is_whole", "is_fitted", "is_known", "is_right")],
    ]
)


def folders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir())


def read_tracks(condition: Path) -> list[Track]:
    return [
        (label.name, [np.asarray(Image.open(file)) for file in sorted(track.iterdir())])
        for label in folders(condition)
        for track in folders(label)
    ]


def some_queries(tracks: list[Track], labels: list[str], rng: random.Random) -> list[Track]:
    """Half are tracks, and half single frames."""
    known = [track for track in tracks if track[0] in labels]
    strangers = [track for track in tracks if track[0] not in labels]
    known = rng.sample(known, min(len(known), KNOWN))
    chosen = (
        known
        + known[::-1][: KNOWN - len(known)]
        + rng.sample(strangers, min(len(strangers), STRANGERS))
    )
    return [
        (label, frames if i % 2 else [rng.choice(frames)])
        for i, (label, frames) in enumerate(chosen)
    ]


def ask_job(job: Path) -> Iterator[tuple[tuple[Any, ...], list[tuple[str, float]]]]:
    file = job / "settings.json"
    settings = json.loads(file.read_text()) if file.exists() else {}
    pictures = {label.name: sorted(label.iterdir()) for label in folders(job / "enrolled")}
    asked = {path.name: read_tracks(path) for path in folders(job) if path.name != "enrolled"}
    seen = sorted({label for tracks in asked.values() for label, _ in tracks} & pictures.keys())
    rng = random.Random(job.name)
    drawn = [(count, rng.random() < 0.85) for count in DRAWN if count < len(seen)]
    for count, is_fitted in [(0, True), (0, False), *drawn]:
        labels = rng.sample(seen, count) if count else list(pictures)
        samples = 1 if count and rng.random() < 0.2 else None
        gallery = subspan.Gallery(**settings)
        gallery.enroll_many({label: pictures[label][:samples] for label in labels})
        for condition in rng.sample(list(asked), min(len(asked), CONDITIONS)) if count else asked:
            tracks = asked[condition]
            alone = [
                (label, [frame])
                for label, frames in tracks
                for frame in frames[: 4 if is_fitted else 1]
            ]
            queries = some_queries(tracks, labels, rng) if count else tracks + alone
            side = int(np.median([min(frames[0].shape[:2]) for _, frames in tracks]))
            answers = gallery.identify_many(
                [frames for _, frames in queries], slack=None if is_fitted else 0
            )
            for (label, frames), answer in zip(queries, answers, strict=True):
                if answer._evidence and (terms := answer._evidence.terms()):
                    case = job.parent.name, job.name, condition, len(labels), side, len(frames)
                    truth = label in labels, answer.matches[0].label == label
                    yield (*case, not count, is_fitted, *truth), terms


def ask(data: Path) -> Trials:
    facts, values, names = [], [], []
    for job in (job for each in folders(data) for job in folders(each)):
        print(job.name, file=sys.stderr)
        for row, terms in ask_job(job):
            facts.append(row)
            values.append([value for _, value in terms])
            names = [name for name, _ in terms]
    return Trials(names, np.array(values, np.float32), np.array(facts, FACTS))


def fit(trials: Trials) -> Array:
    """(terms, sizes) weights, under which a strength of 0 is just enough for a name."""
    centre, scale = trials.terms.mean(0), trials.terms.std(0)
    centre[0], scale[scale == 0] = 0, 1
    terms, shares = (trials.terms - centre) / scale, trials.shares().astype(np.float32)
    case = trials.cases("job", "identities", "side", "is_fitted")
    first = trials.facts[np.unique(case, return_index=True)[1]]
    is_small = first["identities"] <= 5
    worth = np.where(first["is_whole"], 3.0, 1.0) * np.where(first["is_fitted"], 1.0, 0.3)
    # A set with many jobs counts for more than one with few, but not in proportion.
    sets = np.unique(first["set"], return_inverse=True)[1]
    worth /= np.sqrt(np.bincount(sets, worth))[sets]
    worth /= worth.sum()
    excess_cost = np.where(is_small, SMALL_EXCESS_COST, EXCESS_COST)
    known, strangers = (
        np.bincount(case, kind).clip(1)[case] for kind in (trials.is_known, ~trials.is_known)
    )
    gain = trials.facts["is_right"] * worth[case] / known
    part = ~trials.is_known / strangers

    def loss(flat: Array) -> tuple[float, Array]:
        weights = flat.reshape(-1, len(SIZES))
        named = expit(((terms @ weights.astype(np.float32)) * shares).sum(1))
        rate = np.bincount(case, named * part)
        excess = (rate - TOLERATED).clip(0)
        value = worth @ (COST * rate + excess_cost * excess**2) - named @ gain
        slope = (
            (part * (worth * (COST + 2 * excess_cost * excess))[case] - gain) * named * (1 - named)
        )
        gradient = (terms.T @ (shares * slope[:, None]).astype(np.float32)).astype(float)
        # A gallery of one has no gaps, so its weights need not be like the others.
        size, steps = weights[1:], np.diff(weights[1:, 1:])
        gradient[1:] += 2 * RIDGE * size
        gradient[1:, 2:] += 4 * RIDGE * steps
        gradient[1:, 1:-1] -= 4 * RIDGE * steps
        return value + RIDGE * ((size**2).sum() + 2 * (steps**2).sum()), gradient.ravel()

    start = np.zeros((len(scale), len(SIZES)))
    start[0] = -2
    found = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 150})
    weights: Array = found.x.reshape(start.shape) / scale[:, None]
    weights[0] -= centre @ weights
    return weights / tail_scale(trials, weights)


def tail_scale(trials: Trials, weights: Array) -> float:
    """The strength over which strangers become rarer by a factor of e, around the bar."""
    strengths = trials.strengths(weights)[~trials.is_known & trials.facts["is_whole"]]
    rate = (strengths > 0).mean()
    low, high = np.quantile(strengths, [1 - 4 * rate, 1 - rate / 5])
    return float((high - low) / np.log(20))


def as_rust(names: list[str], weights: Array) -> str:
    rows = "".join(
        f"    [{', '.join(f'{weight + 0:.3f}' for weight in row.round(3))}], // {name}\n"
        for name, row in zip(names, weights, strict=True)
    )
    return (
        "//! Written by `scripts/fit_prior.py`. `docs/accuracy.md` says on which pictures.\n\n"
        "use super::terms::TERMS;\n\n"
        "/// The numbers of identities that have weights of their own.\n"
        f"pub(super) const SIZES: [f32; {len(SIZES)}] = {[float(size) for size in SIZES]};\n\n"
        "/// For each term, its weight at each of those sizes.\n"
        "#[rustfmt::skip]\n"
        "#[allow(clippy::approx_constant)]\n"
        f"pub(super) const WEIGHTS: [[f32; {len(SIZES)}]; TERMS] = [\n{rows}];"
    )


def held_out(trials: Trials, field: str) -> Array:
    """Each row's strength, by weights that were fitted without its job or its set."""
    strengths = np.zeros(len(trials.facts))
    for value in np.unique(trials.facts[field]):
        own = trials.facts[field] == value
        strengths[own] = trials.where(own).strengths(fit(trials.where(~own)))
    return strengths


def rates(trials: Trials, is_named: Array) -> tuple[float, float]:
    """Known queries named rightly, and strangers named, as means over conditions and frames."""
    case = trials.cases("job", "condition", "frames")

    def mean(hits: Array, kind: Array) -> float:
        counts = np.bincount(case, kind)
        return float((np.bincount(case, hits & kind)[counts > 0] / counts[counts > 0]).mean())

    return mean(is_named & trials.facts["is_right"], trials.is_known), mean(
        is_named, ~trials.is_known
    )


def print_check(trials: Trials, is_named: Array) -> None:
    facts = trials.facts
    kinds = {"whole": facts["is_whole"], **{f"of {n}": facts["identities"] == n for n in (1, 2, 5)}}
    print(f"{'named, strangers':24}", *(f"{kind:>12}" for kind in kinds))
    for job in np.unique(facts["job"]):
        rows = [kind & facts["is_fitted"] & (facts["job"] == job) for kind in kinds.values()]
        cells = [
            "{:.3f} {:.3f}".format(*rates(trials.where(own), is_named[own])) if own.any() else ""
            for own in rows
        ]
        print(f"{job:24}", *(f"{cell:>12}" for cell in cells))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--without",
        choices=["job", "set"],
        help="print each job's figures with it, or its whole set, left out",
    )
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", subspan.SubspanWarning)
    trials = ask(arguments.data)
    if arguments.without:
        print_check(trials, held_out(trials, arguments.without) > 0)
    else:
        print(as_rust(trials.names, fit(trials)))


if __name__ == "__main__":
    main()
