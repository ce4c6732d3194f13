"""The published models against their own vectors. Only CI downloads them for this."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import lookalike
from lookalike.descriptors.meaning import Meaning
from lookalike.siglip import shelf
from tests.siglip.tiny import cosine

NAMES = ["siglip2-base-patch16-224", "siglip-base-patch16-224"]
OUTSIDE = dict(os.environ)  # With the user's own cache of the hub.
FETCH = """if True:
    import json, os, sys
    from lookalike import ModelError
    from lookalike.siglip import hub
    source = hub.pinned(sys.argv[1])
    try:
        folder = hub.at_hand(source) or (hub.download(source, repr) if os.environ.get("CI") else "")
    except ModelError as error:
        if "status 40" not in str(error):
            raise
        folder = ""
    print(json.dumps(str(folder)))
"""


@pytest.fixture(scope="module")
def published(reference):
    """The folders of those that can be had, by name."""
    online = OUTSIDE | {"HF_HUB_OFFLINE": "0"}
    folders = {
        name: json.loads(
            subprocess.check_output([sys.executable, "-c", FETCH, f"google/{name}"], env=online)
        )
        for name in NAMES
    }
    if not any(folders.values()):
        pytest.skip("neither SigLIP model is downloaded, or the hub refuses both")
    return {name: folder for name, folder in folders.items() if folder}


def test_vectors_agree_with_the_originals(published, data, reference):
    for name, folder in published.items():
        meaning, known = Meaning().fetched(folder, repr), np.load(reference / f"{name}.npz")
        assert (meaning.versioned == Meaning().versioned) == (name == NAMES[0])
        encoders = shelf.encoders(*meaning.model)
        assert [encoders.tokens(text)[0] for text in known["texts"]] == known["token_ids"].tolist()
        texts = [meaning.of_words(text)[1] for text in known["texts"]]
        assert np.mean(list(map(cosine, texts, known["text_vectors"], strict=True))) > 0.995
        values = [meaning.describe(lookalike.load_image(data / path)) for path in known["images"]]
        pictures = [value.to_dict()["Vector"] for value in values]
        assert np.mean(list(map(cosine, pictures, known["image_vectors"], strict=True))) > 0.98


def test_words_find_what_is_there_and_own_up_to_what_is_not(published, data, index, tmp_path):
    (tmp_path / "few").mkdir()
    for number in range(0, 1000, 25):
        shutil.copy(data / f"wang/{number}.jpg", tmp_path / "few")
    name, folder = next(iter(published.items()))
    index.add(tmp_path / "few", descriptors="default,meaning", model=folder)
    words = {"bus": 3, "A dinosaur": 4, "elephant": 5, "horse": 7}
    for text, hundred in (words | ({"Pferd": 7, "バス": 3} if name == NAMES[0] else {})).items():
        hits = index.search_text(text, 4)
        assert {int(os.path.basename(hit.path)[:-4]) // 100 for hit in hits} == {hundred}
        assert text == "バス" or not hits[0].is_weak  # That word is also a bath and a bass.
    for text in ("a laptop computer", "a submarine", "a violin"):
        assert all(hit.is_weak for hit in index.search_text(text))
