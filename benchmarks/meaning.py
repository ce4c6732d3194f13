"""`meaning` on one thread, against the float32 network and Faiss. It downloads the model."""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

import faiss
import numpy as np

import lookalike
from benchmarks.measuring import COMMAND, DATA, on_each, pictures, print_table, race, seconds
from lookalike.common.progress import silent
from lookalike.descriptors.meaning import DIMENSIONS, Meaning
from lookalike.images.decode import LOADER_VERSION, Facts
from lookalike.indexing.named import put_named
from lookalike.siglip import hub, shelf
from lookalike.siglip.checkpoint import Checkpoint
from lookalike.siglip.network import write_network
from lookalike.siglip.running import open_session
from lookalike.store.editor import PictureRow

BOTH = "default,meaning"
TEXTS = ["horse", "a red bus", "children on a beach", "two men in aprons work in a large kitchen"]
LARGE = int(os.environ.get("LOOKALIKE_BENCHMARK_SIZES", "1000000").split(",")[-1])
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""
SERVING = """
import sys, lookalike
from fastapi.testclient import TestClient
from lookalike.web.access import Access
from lookalike.web.app import create_app
app = create_app(lookalike.Index(sys.argv[1]), Access(token="t"), None)
with TestClient(app, "http://localhost", headers={"Authorization": "Bearer t"}) as client:
    for number in range(20):
        client.post("/api/search", json={"text": f"{number} buses"}).raise_for_status()
        client.post("/api/search/image", content=open(sys.argv[2], "rb").read()).raise_for_status()
"""


def float_session(home, tower):
    source = Meaning().model.source
    checkpoint = Checkpoint(hub.at_hand(source) or hub.download(source, silent))
    write_network(home / f"{tower}.onnx", checkpoint, getattr(checkpoint, tower), None)
    return partial(open_session(home / f"{tower}.onnx").run, None)


def indexing(home, encoders):
    """The baseline gets its pictures decoded and resized. We go from file to commit."""
    network = float_session(home, "vision")

    def add(folder, workers):
        with tempfile.TemporaryDirectory() as new, lookalike.Index(new) as index:
            index.add(folder, descriptors=BOTH, workers=workers)

    for name, paths in {"wang": pictures("wang")[::40], "camera": pictures("camera")}.items():
        (home / name).mkdir()
        for path in paths:
            shutil.copy(path, home / name)
        inputs = [encoders.picture_inputs(lookalike.load_image(path)) for path in paths]
        contenders = {workers: partial(add, home / name, workers) for workers in (1, 2)}
        times = race({"float32": on_each(network, inputs), **contenders}, rounds=2)
        each = {key: time / len(paths) for key, time in times.items()}
        yield row(f"Indexing a picture of {name}", each[1], "float32", each["float32"])
        yield row("The same on two cores", each[2], "one core", each[1])


def searching(home, encoders):
    network, query = float_session(home, "text"), DATA / "wang/600.jpg"
    with lookalike.Index(home / "index") as index:
        # A search takes as long whatever the vectors are, so most pictures get drawn ones.
        index.add(home / "wang", descriptors=BOTH)
        with mock.patch.object(Meaning, "extract", side_effect=lambda _: os.urandom(DIMENSIONS)):
            index.add(DATA / "wang")
        inputs = list(map(encoders.text_inputs, TEXTS))
        times = race({0: on_each(index.search_text, TEXTS), 1: on_each(network, inputs)})
        ours, theirs = (time / len(TEXTS) for time in times.values())
        yield row("A search of Wang by words", ours, "float32 text encoding", theirs)

    def running(*arguments):
        whole = [COMMAND, "--index", home / "index", "search", *arguments]
        return partial(subprocess.run, whole, check=True, capture_output=True)

    new = DATA / "holidays/100000.jpg"
    plain = running(query, "-m", "combined:meaning=0")
    times = race({0: plain, 1: running("--text", "a red bus"), 2: running(query), 3: running(new)})
    yield row("The command `search --text`", times[1], "`search` without meaning", times[0])
    yield row("`search` by an indexed file", times[2], "the same", times[0])
    yield row("`search` by another file", times[3], "the same", times[0])


def scanning(home):
    """Described queries. The faster of Faiss's exact 8-bit scans, by either measure, counts."""
    meaning, chance, faiss_indexes = Meaning(), np.random.default_rng(0), []
    vectors = chance.integers(-40, 41, (LARGE, DIMENSIONS), np.int8)
    with lookalike.Index(home / "large") as index:
        index.add_images([], descriptors="meaning")
        facts = Facts(1, 1, "jpeg", None)
        for start in range(0, LARGE, 20_000):
            rows = [
                (
                    b"%d" % n,
                    PictureRow(n.to_bytes(16), facts, {meaning.versioned: vector.tobytes()}),
                )
                for n, vector in enumerate(vectors[start : start + 20_000], start)
            ]
            with index.editor() as editor:
                put_named(editor, rows, LOADER_VERSION, lookalike.Report())
        contenders = {
            "ours": partial(index.search, meaning.wrap(vectors[0].tobytes()), 20, "meaning")
        }
        codes, kinds = vectors.view(np.uint8) ^ 128, faiss.ScalarQuantizer
        for kind, query in {
            kinds.QT_8bit_direct: codes,
            kinds.QT_8bit_direct_signed: vectors,
        }.items():
            for metric in (faiss.METRIC_L2, faiss.METRIC_INNER_PRODUCT):
                faiss_indexes.append(peer := faiss.IndexScalarQuantizer(DIMENSIONS, kind, metric))
                peer.add_sa_codes(codes)
                contenders[kind, metric] = partial(peer.search, query[:1].astype("f4"), 20)
        with mock.patch("lookalike.search.scan.worker_count", return_value=1):
            times = race(contenders, rounds=9)
    return row(f"An exact scan of {LARGE:,}", times.pop("ours"), "Faiss", min(times.values()))


def memory(home):
    def peak(*command, **settings):
        whole = [sys.executable, "-c", PEAK, *command]
        return f"{float(subprocess.check_output(whole, env=os.environ | settings)):,.0f}"

    add, rows = [COMMAND, "index", home / "camera", "--meaning", "--index"], []

    def convert():
        rows.append(["The conversion", peak(*add, home / "a", LOOKALIKE_MODELS=str(home / "m"))])

    print(f"The first run, with the conversion, on 10 photos: {seconds(convert):.0f} s\n")
    serve = [sys.executable, "-c", SERVING, home / "index", DATA / "holidays/100000.jpg"]
    return [*rows, ["Indexing camera photos", peak(*add, home / "b")], ["Serving", peak(*serve)]]


def row(work, ours, baseline, theirs):
    return [work, f"{ours * 1e3:,.0f}", baseline, f"{theirs * 1e3:,.0f}", f"{theirs / ours:.2f}x"]


def main():
    faiss.omp_set_num_threads(1)
    encoders = shelf.encoders(*Meaning().fetched(None, silent).model)
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        rows = [*indexing(home, encoders), *searching(home, encoders), scanning(home)]
        print_table(["Work", "ms", "Baseline", "ms", "Speed"], rows)
        print_table(["Peak memory", "MiB"], memory(home))
