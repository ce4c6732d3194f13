"""Recall for each edit of the Wang pictures, and false pairs, beside imagehash if it is there."""

import argparse
import itertools
import random
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import lookalike
from benchmarks.edits import EDITS, HEAVY_EDITS
from benchmarks.measuring import DATA, pictures, print_table

SETS = ("wang", "corel", "holidays")
REAL_COPIES = [("wang/935.jpg", "wang/981.jpg")]
"""Among the untouched pictures. Model-labelled; see docs/duplicates.md."""
_MOST_BITS = 10


class Ours:
    def __init__(self, index, strictness):
        self._index, self._strictness = index, strictness

    def pairs(self, folder):
        self._index.add(folder, descriptors="miniature")
        groups = self._index.duplicates(strictness=self._strictness)
        self._index.remove(folder)
        return {frozenset(pair) for g in groups for pair in itertools.combinations(g.paths, 2)}


class Hashes:
    def __init__(self, function, untouched):
        self._function = function
        self._untouched = self._hashes(untouched)

    def pairs(self, folder):
        hashes = self._untouched | self._hashes(sorted(folder.iterdir()))
        paths, values = list(hashes), np.array(list(hashes.values()), np.uint64)
        return {
            frozenset((paths[row], paths[other]))
            for row, value in enumerate(values)
            for other in np.flatnonzero(np.bitwise_count(values[:row] ^ value) <= _MOST_BITS)
        }

    def _hashes(self, paths):
        return {str(p.resolve()): int(str(self._function(Image.open(p))), 16) for p in paths}


def peers(untouched):
    try:
        import imagehash
    except ImportError:
        print("imagehash is not installed, so only our own figures follow.\n")
        return {}
    return {
        f"{name}, {_MOST_BITS} bits": Hashes(function, untouched)
        for name, function in (("pHash", imagehash.phash), ("dHash", imagehash.dhash))
    }


def save_edits(folder, edit, originals, seed):
    """Returns the original of each new file."""
    chance, sources = random.Random(seed), {}
    folder.mkdir()
    for path in originals:
        target = folder / path.name
        edit(Image.open(path).convert("RGB"), chance).save(target, quality=chance.choice([75, 90]))
        sources[str(target)] = str(path.resolve())
    return sources


def recall_and_precision(pairs, sources):
    same = {str((DATA / a).resolve()): str((DATA / b).resolve()) for a, b in REAL_COPIES}

    def photograph(path):
        source = sources.get(path, path)
        return same.get(source, source)

    found = sum(frozenset(pair) in pairs for pair in sources.items())
    true = sum(len(set(map(photograph, pair))) == 1 for pair in pairs)
    return f"{found / len(sources):.3f} / {true / max(1, len(pairs)):.3f}"


def sources_of(half):
    """The limits were set on the even-numbered pictures."""
    return [path for path in pictures("wang") if int(path.stem) % 2 == (half == "odd")]


def main(half="odd", every=1, strictness="normal", seed=11):
    untouched = [path for name in SETS for path in pictures(name)]
    with tempfile.TemporaryDirectory() as scratch, lookalike.Index(f"{scratch}/index") as index:
        home = Path(scratch).resolve()
        index.add(*(DATA / name for name in SETS), descriptors="miniature")
        contenders = {"Lookalike": Ours(index, strictness), **peers(untouched)}
        rows = []
        for number, (name, edit) in enumerate((EDITS | HEAVY_EDITS).items()):
            folder = home / str(number)
            sources = save_edits(folder, edit, sources_of(half)[::every], f"{seed} {name}")
            found = [contender.pairs(folder) for contender in contenders.values()]
            rows.append([name, *(recall_and_precision(pairs, sources) for pairs in found)])
        (home / "none").mkdir()
        found = [contender.pairs(home / "none") for contender in contenders.values()]
        rows.append(["pairs among the untouched", *map(len, found)])
    print_table(["Edit: recall / precision", *contenders], rows)
    for pair in sorted(map(sorted, found[0])):
        print("Reported among the untouched:", *pair)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=["odd", "even"], default="odd")
    parser.add_argument("--every", type=int, default=1, help="edit every Nth picture")
    parser.add_argument("--strictness", default="normal")
    parser.add_argument("--seed", type=int, default=11)
    main(**vars(parser.parse_args()))
