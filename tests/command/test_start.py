"""What one run has compiled, the next one loads."""

import shutil
import subprocess
import sys

WORK = """if True:
    import logging, sys, tempfile, lookalike
    logging.getLogger("lookalike.compile").addHandler(logging.StreamHandler(sys.stdout))
    logging.getLogger("lookalike.compile").setLevel("INFO")
    with tempfile.TemporaryDirectory() as home, lookalike.Index(home) as index:
        index.add(sys.argv[1])
        first, *_ = index.entries()
        index.search(first, where=lookalike.Filter(metadata={"color": ["blue", "grey", "black"]}))
        index.search(first.path), index.search_colors("red"), index.facets("color")
        index.duplicates(), index.copies_of(first)
"""


def test_a_second_run_compiles_nothing(photos):
    shutil.copy(photos / "city/0.jpg", photos / "twin.jpg")
    runs = [subprocess.check_output([sys.executable, "-c", WORK, photos]) for _ in range(2)]
    assert runs[1] == b""


def test_commands_without_a_kernel_import_nothing_heavy(index, photos):
    index.add(photos, descriptors="cld")
    script = """if True:
        import sys
        from lookalike.cli.app import run
        assert run(["info"]) == run(["forget", sys.argv[1]]) == 0
        print(sorted({"numba", "pydantic", "cv2", "fsspec", "onnxruntime"} & set(sys.modules)))
    """
    assert subprocess.check_output([sys.executable, "-c", script, photos / "city"]).endswith(
        b"[]\n"
    )
