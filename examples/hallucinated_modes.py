"""Draws the first paper's figure of matched modes, for a rendered surface under a moving light.

Needs `pip install matplotlib`. Writes modes.png.
"""

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import subspan

SIDE, SMALL_SIDES = 50, (5, 10, 15)
rng = np.random.default_rng(0)


def photographs(count: int) -> NDArray[np.float64]:
    """(count, 50, 50) pictures of a rippled dome, each under its own light."""
    y, x = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
    height = 18 * np.exp(-2 * (x * x + y * y)) + np.sin(11 * x + 4 * y * y) * np.cos(8 * y)
    normals = np.stack([*np.gradient(height), np.ones_like(x)])
    lights = rng.normal((0, 0, 1), (0.8, 0.8, 0.1), (count, 3))
    shading = np.tensordot(lights, normals / np.linalg.norm(normals, axis=0), 1)
    return np.asarray(shading.clip(0))


high = subspan.fit_subspace(photographs(40), rank=6)
figure, axes = plt.subplots(len(SMALL_SIDES), 3, figsize=(6, 6.6), layout="constrained")
for side, row in zip(SMALL_SIDES, axes, strict=True):
    shrink = subspan.kernel_matrix(SIDE, side)
    low = subspan.fit_subspace(shrink @ photographs(40) @ shrink.T, rank=6)
    naive, found = subspan.hallucinate(low, high, method="naive"), subspan.hallucinate(low, high)
    panels = {
        f"naive: {naive.similarity:.3f}": naive.reconstruction[0],
        f"hallucinated: {found.similarity:.3f}": found.reconstruction[0],
        "its reference": found.reference_modes[0],
    }
    for panel, (title, mode) in zip(row, panels.items(), strict=True):
        panel.imshow(mode, cmap="gray")
        panel.set(title=title, xticks=[], yticks=[])
    row[0].set_ylabel(f"from {side}×{side}")
    print(f"{side}×{side}: naive {naive.similarity:.3f}, hallucinate {found.similarity:.3f}")
figure.supxlabel("Hallucinated detail is copied from the reference. It is not evidence.", size=10)
figure.savefig("modes.png")
