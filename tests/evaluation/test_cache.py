"""Cached values last as long as the code that made them, and no longer."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from importlib import metadata

import pytest

import lookalike
from lookalike.descriptors import REGISTRY
from lookalike.evaluation import fingerprints
from tests.support import ROOT

PLUG_IN = """
from lookalike.descriptors.standard.cld import ColorLayout

class Mine(ColorLayout):
    name = "mine"

    def extract(self, pixels):
        return super().extract(pixels)
"""
BLIND = PLUG_IN.replace("super().extract(pixels)", "bytes(self.dtype.itemsize)")


def study(photos, names):
    """Each method's mAP, and whether any picture had to be described."""
    stages = []
    result = lookalike.evaluate(photos, "folders", names, progress=lambda p: stages.append(p.stage))
    return [row["map"] for row in result.rows()], "Describing" in stages


@pytest.fixture
def caches(private_home):
    return lambda: sorted((private_home / "cache/lookalike/evaluation").iterdir())


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Write the plug-in's file and load it, as `importlib.reload` would."""

    def install(source, file_name=None):
        path = tmp_path / "mine.py"
        path.write_text(source)
        module = importlib.util.module_from_spec(
            importlib.util.spec_from_file_location("mine", file_name or path)
        )
        monkeypatch.setitem(sys.modules, "mine", module)
        exec(compile(source, module.__file__, "exec"), vars(module))
        monkeypatch.setitem(REGISTRY, "mine", module.Mine)
        return path

    return install


def test_another_method_keeps_the_values_of_the_first(photos):
    assert [study(photos, name)[1] for name in ("cld", "ehd", "cld")] == [True, True, False]


def test_an_edited_plug_in_is_described_again_and_nothing_else_is(photos, install, caches):
    install(PLUG_IN)
    (mine, cld), _ = study(photos, ["mine", "cld"])
    assert mine == cld
    assert study(photos, "mine") == ([mine], False)

    install(BLIND)
    [blind], was_described = study(photos, "mine")
    assert was_described
    assert blind < mine
    assert study(photos, ["mine", "cld"]) == ([blind, cld], False)
    assert len(caches()) == 2


def test_values_of_code_that_was_not_loaded_again_are_not_passed_on(photos, install):
    path = install(PLUG_IN)
    old, _ = study(photos, "mine")
    path.write_text(BLIND)
    assert study(photos, "mine")[0] == old
    install(BLIND)
    assert study(photos, "mine")[0] < old


def test_code_without_a_file_is_never_trusted(photos, install, caches):
    install(PLUG_IN, "typed-at-a-prompt.py")
    assert [study(photos, "mine")[1] for _ in range(2)] == [True, True]
    assert len(caches()) == 1


def test_a_plug_in_that_is_gone_hinders_no_other_method(photos, install):
    install(PLUG_IN)
    study(photos, ["mine+ehd", "cld"])
    del REGISTRY["mine"]
    assert not study(photos, "cld")[1]


def upgrade_pillow(monkeypatch):
    version = metadata.version
    monkeypatch.setattr(metadata, "version", lambda n: "999" if n == "pillow" else version(n))


def test_a_new_decoder_renews_the_cache_and_the_old_one_goes(photos, monkeypatch, caches):
    study(photos, "cld")
    [old] = caches()
    (old.parent / "notes").mkdir()
    upgrade_pillow(monkeypatch)
    assert study(photos, "cld")[1]
    new, notes = caches()
    assert (new != old, notes.name) == (True, "notes")


def test_a_run_under_way_keeps_its_index(photos, monkeypatch, caches):
    def meanwhile(progress):
        if progress.stage == "Ranking by cld":
            upgrade_pillow(monkeypatch)
            study(photos, "cld")

    lookalike.evaluate(photos, "folders", ["cld", "ehd"], progress=meanwhile)
    assert len(caches()) == 2
    study(photos, "cld")
    assert len(caches()) == 1


def test_sources_and_data_count_but_litter_does_not(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprints, "_PACKAGE", tmp_path)
    folders = [tmp_path / folder.name for folder in fingerprints._FOLDERS]
    monkeypatch.setattr(fingerprints, "_FOLDERS", folders)
    for name, counts in {
        "descriptors/look/model.npz": True,
        "images/decode.py": True,
        "kernels/lanes.py": True,
        "kernels/__pycache__/lanes.nbi": False,
        "kernels/.lanes.py.swp": False,
        "search/scan.py": False,
    }.items():
        before = fingerprints.of_package()
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("new")
        assert (fingerprints.of_package() != before) == counts, name


def test_an_edit_of_our_own_source_changes_the_figures(photos, tmp_path, caches):
    package = shutil.copytree(ROOT / "src/lookalike", tmp_path / "src/lookalike")

    def figure():
        command = ["-m", "lookalike", "evaluate", photos, "--truth", "folders", "-m", "cld"]
        environment = os.environ | {"PYTHONPATH": str(package.parent)}
        output = subprocess.check_output([sys.executable, *command, "--json"], env=environment)
        return json.loads(output)[0]["map"]

    before = figure()
    with (package / "descriptors/standard/cld.py").open("a") as file:
        file.write("\nColorLayout.extract = lambda self, pixels: bytes(self.dtype.itemsize)\n")
    assert figure() < before
    assert len(caches()) == 1
