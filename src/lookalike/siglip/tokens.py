"""Words to token numbers.

SigLIP 2's vocabulary takes a second and 300 MB to load. Only pieces of a text can be among its
tokens, so a tokenizer is built from those alone, and gives what the whole one would.
"""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray
from tokenizers import CompiledTokenizer, Tokenizer

from lookalike.siglip.checkpoint import TOKENIZER, Checkpoint

_PIECES, _MERGES = "pieces.npy", "merges.npy"
_SPACE = "▁"
# A tokenizer has to be able to spell every byte, by number or as a character.
_BYTES = [f"<0x{byte:02X}>" for byte in range(256)] + [chr(byte) for byte in range(32)]
_ONLY_MARKS_SPACES = {"type": "Replace", "pattern": {"String": " "}, "content": _SPACE}


def write_vocabulary(checkpoint: Checkpoint, folder: Path) -> None:
    """Write a model's tokenizer in the form that `Vocabulary` reads."""
    whole = json.loads((checkpoint.folder / TOKENIZER).read_bytes())
    whole |= {"padding": None, "truncation": None, "post_processor": None, "decoder": None}
    model, splitter = whole["model"], whole["pre_tokenizer"] or {"type": "Split"}
    sees_the_text = whole["normalizer"] == _ONLY_MARKS_SPACES and splitter["type"] == "Split"
    has_affixes = model.get("continuing_subword_prefix") or model.get("end_of_word_suffix")
    if model["type"] == "BPE" and sees_the_text and not has_affixes:
        ids, merges = model.pop("vocab"), model.pop("merges")
        ids |= {token["content"]: token["id"] for token in whole["added_tokens"]}
        pieces = np.array([_hashes(list(ids)), list(ids.values())], np.uint64)
        np.save(folder / _PIECES, pieces[:, pieces[0].argsort()].copy())
        pairs = (merge.split(" ") if isinstance(merge, str) else merge for merge in merges)
        table = np.array([(ids[a + b], rank, len(a)) for rank, (a, b) in enumerate(pairs)], "i4")
        np.save(folder / _MERGES, table[table[:, 0].argsort()].T.copy())
        model["longest"] = max(map(len, ids))
    (folder / TOKENIZER).write_text(json.dumps(whole))


class Vocabulary:
    """Any number of threads can share one."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._recipe = folder, json.loads((folder / TOKENIZER).read_bytes())
        self._longest: int | None = self._recipe["model"].pop("longest", None)

    def tokens(self, text: str) -> list[int]:
        """The text's own tokens. What looks like a special one is text too."""
        if self._longest is None:
            return _encoded(self._whole, text)
        marked = text.replace(" ", _SPACE)
        starts, lengths = range(len(marked)), range(1, self._longest + 1)
        pieces = {each[at : at + n] for each in {text, marked} for at in starts for n in lengths}
        ids = self._known(list({*pieces, *_BYTES, self._recipe["model"]["unk_token"] or ""}))
        numbers = list(ids.values())
        return [numbers[place] for place in _encoded(_compiled(self._narrowed(ids)), text)]

    def number_of(self, token: str) -> int:
        """That of a special token."""
        return {each["content"]: int(each["id"]) for each in self._recipe["added_tokens"]}[token]

    def _known(self, pieces: list[str]) -> dict[str, int]:
        (hashes, ids), wanted = self._tables[0], _hashes(pieces)
        places = np.searchsorted(hashes, wanted).clip(max=len(hashes) - 1)
        return {pieces[at]: int(ids[places[at]]) for at in np.flatnonzero(hashes[places] == wanted)}

    def _narrowed(self, ids: dict[str, int]) -> dict[str, Any]:
        """The recipe of a tokenizer that has only some pieces, numbered from 0."""
        results, ranks, cuts = self._tables[1]
        bounds = np.searchsorted(results, np.array([(n, n + 1) for n in ids.values()], "i4"))
        ranked = sorted(
            (ranks[at], piece[: cuts[at]], piece[cuts[at] :])
            for piece, (start, stop) in zip(ids, bounds.tolist(), strict=True)
            for at in range(start, stop)
        )
        places = {piece: place for place, piece in enumerate(ids)}
        merges = [(left, right) for _, left, right in ranked if left in ids and right in ids]
        added = [each for each in self._recipe["added_tokens"] if each["content"] in ids]
        return dict(
            self._recipe,
            added_tokens=[each | {"id": places[each["content"]]} for each in added],
            model=self._recipe["model"] | {"vocab": places, "merges": merges},
        )

    @cached_property
    def _tables(self) -> list[NDArray[Any]]:
        return [np.asarray(np.load(self._folder / name, "r")) for name in (_PIECES, _MERGES)]

    @cached_property
    def _whole(self) -> CompiledTokenizer:
        return _compiled(self._recipe)


def _compiled(recipe: dict[str, Any]) -> CompiledTokenizer:
    return Tokenizer.from_str(json.dumps(recipe)).compile()


def _encoded(tokenizer: CompiledTokenizer, text: str) -> list[int]:
    return tokenizer.encode(text, encode_special_tokens=True).ids


def _hashes(pieces: list[str]) -> NDArray[np.uint64]:
    return np.array([xxhash.xxh3_64_intdigest(piece.encode()) for piece in pieces], np.uint64)
