"""Words as queries."""

import unicodedata

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Distances
from lookalike.common.options import of_type
from lookalike.descriptors.meaning import Meaning
from lookalike.errors import MissingDescriptorError, UsageError
from lookalike.search.terms import Probe, Term
from lookalike.store.snapshot import Snapshot

MOST_LETTERS = 1000

# Distances, which are logits of -5.4 and -7.2.
_SURELY_THERE, _LIKE_WHAT_IS_THERE = 0.495, 0.575

UNFITTING = 0.7
"""The distance that an explanation counts as unrelated. So no weak hit is said to fit well."""


def words_probe(snapshot: Snapshot, text: str) -> Probe:
    """What a search for these words measures."""
    words, meaning = tidy_words(text), Meaning().using(snapshot.models)
    if meaning.versioned not in snapshot.stored:
        raise MissingDescriptorError(
            "search by words is not turned on for this index: run `lookalike index --meaning`,"
            " which downloads a model once"
        )
    metric, query = meaning.of_words(words)
    return Probe(Term(meaning, metric), query, 1.0)


def are_weak(distances: Distances) -> NDArray[np.bool_]:
    """Which hits probably show something else. Where the first is sure, others get more credit."""
    is_there = distances[0] <= _SURELY_THERE
    return distances > (_LIKE_WHAT_IS_THERE if is_there else _SURELY_THERE)


def tidy_words(text: str) -> str:
    """Words as the model has seen them, however they were spaced, accented or pasted."""
    if len(of_type("text", text, str, "text")) > MOST_LETTERS:
        raise UsageError(f"the text has {len(text):,} letters: use at most {MOST_LETTERS:,}")
    if "Cs" in map(unicodedata.category, text):
        raise UsageError(f"the text {text!a:.60} is not valid Unicode: set the terminal to UTF-8")
    spaced = "".join(
        " " if unicodedata.category(letter) == "Cc" or letter in "\ufeff\u200b" else letter
        for letter in unicodedata.normalize("NFKC", text)
    )
    if not (words := " ".join(spaced.split())):
        raise UsageError("the text is empty: say what the picture shows, as in 'a red bus'")
    return words
