"""Fit the projection that turns a landmark's patch into its code.

It sees the even-numbered half of the test pictures, each beside a randomly warped, relit and
compressed copy. It keeps the directions in which patches differ most from each other and least
from their own copies. Run it from the repository's root: `python -m tools.fit_landmarks`.
"""

import random

import cv2
import numpy as np
from PIL import Image

from benchmarks.edits import compressed, filtered
from benchmarks.measuring import pictures
from lookalike.descriptors.landmarks import CODE_BITS, COUNT, MODEL
from lookalike.descriptors.landmarks.spots import ANGLE, PATCH, SCALE, SIGN, find_spots


def warped(pixels, chance):
    """A copy, and the matrix that takes the original's places to its own."""
    size = np.array(pixels.shape[1::-1])
    squeeze, turn = np.exp(chance.uniform(-0.2, 0.2)), chance.uniform(-15, 15)
    matrix = cv2.getRotationMatrix2D((size / 2).tolist(), turn, 1)
    seen = cv2.warpAffine(pixels, matrix, size.tolist(), flags=cv2.INTER_CUBIC)
    shape = np.rint(size * chance.uniform(0.6, 1) * [squeeze, 1 / squeeze]).astype(int)
    image = Image.fromarray(seen).resize(shape.tolist(), Image.LANCZOS)
    image = filtered(image, chance) if chance.random() < 0.3 else image
    moving = matrix * [size.max(), size.max(), 1] * (shape / size / shape.max())[:, None]
    return np.asarray(compressed(image, chance.randint(50, 90))), moving


def matching_patches(paths):
    chance, pairs = random.Random(0), []
    for path in paths:
        pixels = np.asarray(Image.open(path).convert("RGB"))
        copy, matrix = warped(pixels, chance)
        (here, patches), (there, others) = find_spots(pixels, COUNT), find_spots(copy, COUNT)
        gaps = here[:, None] - there
        moved = here[:, :2] @ matrix[:, :2].T + matrix[:, 2]
        rows, columns = np.nonzero(
            (np.linalg.norm(moved[:, None] - there[:, :2], axis=2) < 0.01)
            & (np.abs(gaps[..., SCALE]) < 0.4)
            & (np.cos(gaps[..., ANGLE]) > 0.8)
            & (gaps[..., SIGN] == 0)
        )
        pairs.append(np.stack([patches[rows], others[columns]]))
    return np.concatenate(pairs, axis=1).astype(np.float64)


def steadiest(pairs, basis):
    """Directions within a basis, by falling ratio of spread to noise, and those ratios."""
    first, second = pairs @ basis
    noise = np.cov((first - second).T)
    noise += 0.05 * np.trace(noise) / len(noise) * np.eye(len(noise))
    whiten = np.linalg.inv(np.linalg.cholesky(noise)).T
    ratios, directions = np.linalg.eigh(whiten.T @ np.cov(first.T) @ whiten)
    return (basis @ whiten @ directions).T[::-1], ratios[::-1]


def fit(paths):
    """Rows of weights, then a threshold, then 1 if mirroring changes the sign. The first does."""
    pairs = matching_patches(paths)
    cells = np.eye(PATCH * PATCH).reshape(PATCH, PATCH, -1)
    upper, lower = (half[: PATCH // 2].reshape(-1, PATCH**2).T for half in (cells, cells[::-1]))
    even, even_ratios = steadiest(pairs, upper + lower)
    odd, odd_ratios = steadiest(pairs, upper - lower)
    order = np.argsort(-np.concatenate([even_ratios, odd_ratios[1:]]))[: CODE_BITS - 1]
    weights = np.vstack([odd[0], np.vstack([even, odd[1:]])[order]])
    is_odd = np.append(True, order >= len(even))
    thresholds = np.median(pairs[0] @ weights.T, axis=0) * ~is_odd
    return np.column_stack([weights, thresholds, is_odd]).astype(np.float32)


if __name__ == "__main__":
    photos = [path for name in ("wang", "corel") for path in pictures(name)]
    np.save(MODEL, fit([path for path in photos if int(path.stem) % 2 == 0]))
