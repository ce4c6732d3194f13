"""Fit the constants of the `look` descriptor: ``python -m tools.fit_look``.

No label steers the fit. The pictures are those of the even-numbered classes of the three test
sets, so that the other classes can show how it carries over. A new fit changes every stored
value: raise `Look.version` with it.
"""

import numpy as np

from benchmarks.labelled import labelled_sets
from lookalike.common.arrays import frozen
from lookalike.descriptors.look.cells import cell_grids, working_planes
from lookalike.descriptors.look.features import features, local_descriptions
from lookalike.descriptors.look.fisher import Codebook
from lookalike.descriptors.look.model import BLOCKS, MODEL_FILE
from lookalike.images.decode import WORKING_SIZE
from lookalike.images.reading import read_picture

CODEBOOK_SHAPES = {"surfaces": (64, 16), "patterns": (32, 28)}  # Words and dimensions.
PLACES_A_PICTURE = 30
VIEWS = 2
LEADING_AXES = 384
SHRINKAGE = 0.03


def recoloured(pixels, rng):
    """Another picture, in colours or greys that photographs of nature seldom have."""
    if rng.random() < 0.15:
        return pixels[..., [1, 1, 1]]
    return pixels[..., rng.permutation(3)]


def another_view(pixels, rng):
    """The same picture, cropped, perhaps mirrored, and in other light."""
    for axis in (0, 1):
        kept = int(pixels.shape[axis] * rng.uniform(0.6, 0.95))
        pixels = pixels.take(rng.integers(pixels.shape[axis] - kept) + np.arange(kept), axis)
    if rng.random() < 0.5:
        pixels = pixels[:, ::-1]
    gains = rng.uniform(0.85, 1.15) * rng.uniform(0.96, 1.04, 3)
    curves = 255 * (np.arange(256)[:, None] / 255 * gains) ** rng.uniform(0.85, 1.15)
    return curves.clip(0, 255).astype(np.uint8)[pixels, np.arange(3)]


def principal_axes(samples, count):
    """The variances and the axes, as rows, from the widest on."""
    variances, axes = np.linalg.eigh(samples.T @ samples / len(samples))
    return variances[::-1][:count], axes.T[::-1][:count]


def fit_codebook(places, words, dimensions, rng):
    """Decorrelate, then cluster by k-means."""
    _, axes = principal_axes(places - places.mean(axis=0), dimensions)
    points = places @ axes.T
    centres = rng.choice(points, words, replace=False)
    for _ in range(25):
        nearest = (np.square(centres).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
        members = [points[nearest == word] for word in range(words)]
        centres = np.array([each.mean(axis=0) for each in members])
    deviations = np.array([each.std(axis=0) for each in members]) + 0.005
    shares = np.bincount(nearest) / len(nearest)
    return Codebook(*(as_shipped(array) for array in (axes, centres, deviations, shares)))


def fit_axes(views, count):
    """The directions in which pictures differ most from each other, and least from their views."""
    mean = views.mean(axis=(0, 1))
    centred = views.reshape(-1, len(mean)) - mean
    _, leading = principal_axes(centred, LEADING_AXES)
    changes = (views[:, 1:] - views[:, :1]).reshape(-1, len(mean)) @ leading.T
    variances, axes = principal_axes(changes, LEADING_AXES)
    whitening = axes / np.sqrt(variances + SHRINKAGE * variances[:64].mean())[:, None] @ leading
    axes = principal_axes(centred @ whitening.T, count)[1] @ whitening
    return as_shipped(mean), as_shipped(axes / np.abs(axes).max())


def as_shipped(array):
    return np.ascontiguousarray(array, np.float16).astype(np.float32)


def main():
    rng = np.random.default_rng(0)
    pictures = [
        read_picture(path, WORKING_SIZE).pixels
        for labelled in labelled_sets().values()
        for path in labelled.tuning_paths()
    ]
    pictures += [recoloured(pixels, rng) for pixels in pictures[::3]]

    samples = {name: [] for name in CODEBOOK_SHAPES}
    for pixels in pictures:
        described = local_descriptions(cell_grids(working_planes(frozen(pixels))))
        for name, places in zip(samples, described, strict=True):
            samples[name].append(rng.choice(places.T, PLACES_A_PICTURE))
    codebooks = {
        name: fit_codebook(np.vstack(samples[name]), *CODEBOOK_SHAPES[name], rng)
        for name in samples
    }
    arrays = {
        f"{name} codebook {field}": array
        for name, codebook in codebooks.items()
        for field, array in codebook._asdict().items()
    }

    described = [
        [
            features(frozen(view), **codebooks)
            for view in (pixels, *(another_view(pixels, rng) for _ in range(VIEWS)))
        ]
        for pixels in pictures
    ]
    for name, block in BLOCKS.items():
        views = np.array([[view[name] for view in each] for each in described])
        arrays[f"{name} mean"], arrays[f"{name} axes"] = fit_axes(views, block.stop - block.start)
    np.savez(MODEL_FILE, **{name: array.astype(np.float16) for name, array in arrays.items()})
    print(f"Fitted {MODEL_FILE.name} to {len(pictures):,} pictures.")


if __name__ == "__main__":
    main()
