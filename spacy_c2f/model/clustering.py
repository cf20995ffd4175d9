"""Over-clustering of one coarse class (C2FNER 3.2.1)."""

import warnings

import torch


def cluster(vectors: torch.Tensor, count: int, seed: int) -> torch.Tensor:
    """Assign `vectors` (n, d) to at most `count` k-means clusters (n,), none of them empty."""
    if len(vectors) <= count:
        return torch.arange(len(vectors))
    # scikit-learn takes a second to import, and tagging never needs it.
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        # Repeated mentions can leave fewer distinct points than clusters.
        warnings.simplefilter("ignore", ConvergenceWarning)
        found = KMeans(count, n_init=1, max_iter=30, random_state=seed).fit_predict(vectors.numpy())
    return torch.from_numpy(found).unique(return_inverse=True)[1]


def cluster_means(vectors: torch.Tensor, assigned: torch.Tensor) -> torch.Tensor:
    """Eq. 1. From `vectors` (n, ...) and their clusters (n,), the prototypes (k, ...)."""
    counts = torch.bincount(assigned)
    sums = vectors.new_zeros(len(counts), *vectors.shape[1:]).index_add(0, assigned, vectors)
    return sums / counts.reshape(-1, *[1] * (vectors.dim() - 1))
