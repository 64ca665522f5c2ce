"""Enrols and identifies on a Dask cluster. For a real one, give `Client` its address."""

import numpy as np
from distributed import Client, LocalCluster

import subspan
import subspan.distributed

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    tags = rng.integers(0, 2, (1000, 6, 6), np.uint8) * 200 + 30
    identities = {f"tag {i}": np.kron(tag, np.ones((6, 6), np.uint8)) for i, tag in enumerate(tags)}
    queries = [rng.normal(np.kron(tag, np.ones((2, 2))), 10).clip(0) for tag in tags]

    cluster = LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None)
    with cluster, Client(cluster) as client:
        gallery = subspan.Gallery()
        print(subspan.distributed.enroll_many(client, gallery, identities))
        answers = subspan.distributed.identify_many(client, gallery, queries)
    right = sum(answer.label == label for answer, label in zip(answers, identities, strict=True))
    print(f"{right} of {len(answers)} named right")
