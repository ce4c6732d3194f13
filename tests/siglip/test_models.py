"""Getting a model: from a folder, or from a hub that the test runs itself."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import lookalike
from lookalike.siglip import shelf
from tests.siglip.tiny import write_model
from tests.support import COMMAND

COMMIT = "c0ffee" + "0" * 34


@pytest.fixture
def models(tmp_path, monkeypatch):
    """The folder of converted models, empty at first."""
    monkeypatch.setenv("LOOKALIKE_MODELS", str(tmp_path / "models"))
    monkeypatch.setattr(shelf, "_opened", {})
    return tmp_path / "models"


@pytest.fixture
def hub(tiny_model, models, monkeypatch):
    """Serves the tiny model as acme/tiny to other processes, and notes each request."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.requests.append(self.path)
            if not self.path.startswith("/acme/tiny/resolve/"):
                self.send_error(404)
                return
            data = (tiny_model / self.path.rpartition("/")[2]).read_bytes()
            start = int(self.headers.get("Range", "=0").partition("=")[2].rstrip("-"))
            self.send_response(206 if start else 200)
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", f'"{hashlib.sha256(data).hexdigest()}"')
            self.send_header("Content-Length", str(len(data) - start))
            self.end_headers()
            is_cut = server.is_cutting and self.path.endswith(".safetensors")
            if self.command == "GET":
                self.wfile.write(data[start : 1000 if is_cut else None])

        do_GET = do_HEAD  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.is_cutting = [], False
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "1500000000")  # As some mirrors advise.
        monkeypatch.delenv("HF_HUB_OFFLINE")
        yield server
        server.shutdown()


def command(*arguments):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True)


def test_a_model_is_downloaded_when_asked_for_and_never_again(hub, models, photos, index):
    assert command("index", photos).returncode == 0
    assert "lookalike index --meaning" in command("search", "--text", "a bus").stderr
    assert hub.requests == []

    done = command("index", "--model", "acme/tiny")
    assert (done.returncode, done.stdout) == (
        0,
        "Pictures: 16 unchanged.\nFilled in: 16 pictures.\n",
    )
    assert "Downloading the model" in done.stderr
    assert index.info().models == {"meaning": f"acme/tiny@{COMMIT}"}

    hub.requests.clear()
    hits = command("search", "--text", "a bus").stdout
    assert len(hits.splitlines()) == 16
    assert command("index", "--model", "acme/tiny").returncode == 0
    shutil.rmtree(models)  # It is converted again from the hub's cache.
    assert command("search", "--text", "a bus").stdout == hits
    assert hub.requests == []


def test_a_download_that_is_cut_off_gets_one_line_and_harms_nothing(hub, photos, index):
    index.add(photos)
    before, hub.is_cutting = index.info(), True
    failed = command("index", "--model", "acme/tiny")
    assert failed.returncode == 1
    assert [line[:43] for line in failed.stderr.splitlines()] == [
        "Downloading the model (MB).",
        "Error: cannot download the model acme/tiny ",
    ]
    assert (index.info().descriptors, index.info().models) == (before.descriptors, {})
    hub.is_cutting = False
    assert command("index", "--model", "acme/tiny").returncode == 0


def test_the_default_model_is_asked_for_at_its_pinned_revision(hub, photos):
    refused = command("index", photos, "--meaning")
    assert refused.returncode == 1
    assert "status 404" in refused.stderr.splitlines()[-1]
    assert (
        "/google/siglip2-base-patch16-224/resolve/75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2/config.json"
        in hub.requests
    )


def test_a_download_reports_in_the_thread_of_the_caller(hub, photos):
    script = """if True:
        import sys, threading, lookalike
        def note(state):
            print(state.stage, state.total, threading.current_thread().name)
        lookalike.Index().add(sys.argv[1], descriptors="meaning", model="acme/tiny", progress=note)
    """
    lines = subprocess.check_output([sys.executable, "-c", script, photos], text=True).splitlines()
    assert "Downloading the model (MB) 0 MainThread" in lines
    assert all(line.endswith("MainThread") for line in lines)


def test_the_runtime_is_imported_only_when_it_is_used(index, photos, tiny_model):
    index.add(photos, descriptors="default,meaning", model=tiny_model)
    script = """if True:
        import sys, lookalike
        heavy = {"onnx", "onnxruntime", "tokenizers", "huggingface_hub", "safetensors"}
        index = lookalike.Index()
        index.add(), index.methods(), index.info()
        assert "meaning" in index.search(sys.argv[1])[0].parts
        print(sorted(heavy & sys.modules.keys()))
        index.search_text("a bus")
        print(sorted(heavy & sys.modules.keys()))
    """
    printed = subprocess.check_output(
        [sys.executable, "-c", script, photos / "city/0.jpg"], text=True
    )
    assert printed == "[]\n['onnxruntime', 'tokenizers']\n"


def _retype(folder):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"model_type": "clip"}))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "tokenizer.json").unlink(), "lacks tokenizer.json"),
        (lambda folder: os.truncate(folder / "model.safetensors", 9000), "no SigLIP model"),
        (lambda folder: (folder / "config.json").write_text("<html>"), "no SigLIP model"),
        (lambda folder: (folder / "config.json").write_text("[]"), "no SigLIP model"),
        (_retype, "its type is 'clip'"),
    ],
)
def test_a_folder_without_a_sound_model_is_refused(
    index, photos, models, tmp_path, damage, message
):
    damage(write_model(tmp_path / "model"))
    with pytest.raises(lookalike.ModelError, match=message):
        index.add(photos, descriptors="meaning", model=tmp_path / "model")
    assert not index.path.exists()
    assert not [path for path in models.glob("*") if path.is_dir()]


def test_a_mistyped_folder_is_not_taken_for_a_name(index, photos):
    with pytest.raises(lookalike.UsageError, match="neither a folder nor a name"):
        index.add(photos, descriptors="meaning", model="/no/such/folder")


def test_a_conversion_stands_alone_and_is_made_again_if_damaged(index, photos, models, tmp_path):
    folder = write_model(tmp_path / "model")
    index.add(photos, descriptors="meaning", model=folder)
    hits = index.search_text("a bus")

    def afresh():
        shelf._opened.clear()
        return index.search_text("a bus")

    os.truncate(next(models.glob("*/text.weights")), 100)
    assert afresh() == hits
    shutil.rmtree(folder)
    assert afresh() == hits
    next(models.glob("*/table.npy")).unlink()
    with pytest.raises(lookalike.ModelError, match="is not on this machine"):
        afresh()
    write_model(folder, seed=1)
    with pytest.raises(lookalike.ModelError, match="not the one that the index uses"):
        afresh()


def test_a_full_disk_during_the_conversion_gets_a_message(index, photos, tiny_model, models, mount):
    with mount(models, size="64k"), pytest.raises(lookalike.ModelError, match=r"(?i)no space"):
        index.add(photos, descriptors="meaning", model=tiny_model)
