"""After any history of changes, the index is what a fresh build would be."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

import lookalike
from tests.images.making import encoded, scene
from tests.indexing.support import FEW, fresh_state, state

FOLDERS = st.sampled_from(["a", "b", "a/c"])
PATHS = st.builds("{}/{}".format, FOLDERS, st.sampled_from(["1.jpg", "2.jpg", "3"]))
CONTENTS = [encoded(scene("city", number).reduce(8), "JPEG") for number in range(4)]
CONTENTS += [b"", CONTENTS[0][:700], b"words"]


class Library(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.home = Path(tempfile.mkdtemp()).resolve()
        self.root = self.home / "photos"
        self.root.mkdir()
        (self.root / "notes.txt").touch()  # An empty root would count as unplugged.
        self.index = lookalike.Index(self.home / "index")
        self.index.add(self.root, descriptors=FEW)

    def teardown(self):
        try:
            self.refresh_and_search(workers=1)
        finally:
            self.index.close()
            shutil.rmtree(self.home)

    def place(self, name):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        return self.root / name

    @rule(files=st.dictionaries(PATHS, st.sampled_from(CONTENTS), min_size=1))
    def add_or_edit(self, files):
        for name, content in files.items():
            self.place(name).write_bytes(content)

    @rule(old=PATHS, new=PATHS)
    def move(self, old, new):
        if (self.root / old).exists():
            (self.root / old).replace(self.place(new))

    @rule(name=PATHS)
    def delete(self, name):
        (self.root / name).unlink(missing_ok=True)

    @rule(name=FOLDERS)
    def delete_folder(self, name):
        shutil.rmtree(self.root / name, ignore_errors=True)

    @rule(name=FOLDERS)
    def refresh_and_forget_a_part(self, name):
        if (self.root / name).is_dir():
            self.index.add(self.root / name)
            if name == "b":
                self.index.remove(self.root / name)
                self.index.add(self.root / name)  # Or else it would stay forgotten.

    @rule()
    def reopen(self):
        self.index.close()
        self.index = lookalike.Index(self.home / "index")

    @rule(workers=st.integers(1, 3))
    def refresh_and_search(self, workers):
        self.index.add(self.root, workers=workers)
        assert state(self.index) == fresh_state(self.root)


TestLibrary = Library.TestCase
TestLibrary.settings = settings(max_examples=20, stateful_step_count=25)
