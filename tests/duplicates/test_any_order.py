"""Whatever users do, in any order, removing the whole list leaves a copy of each picture."""

import contextlib
import io
import itertools
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

import xxhash
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

import lookalike
from tests.duplicates.conftest import photo

ROOTS = ("home", "card")
paths = st.builds(
    "{}/{}.jpg".format, st.sampled_from([*ROOTS, "home/album"]), st.sampled_from("abc")
)
contents = st.tuples(st.integers(0, 1), st.integers(0, 2))
picks = st.integers(0, 99)


@cache
def encoded(picture, version):
    stream = io.BytesIO()
    photo(picture, (60, 40)).save(stream, "JPEG", quality=80 + version)
    return stream.getvalue()


CONTENT_OF = {encoded(*each): each for each in itertools.product(range(2), range(3))}


class Files(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.top = Path(tempfile.mkdtemp()).resolve()
        for folder in ("home/album", "card"):
            (self.top / folder).mkdir(parents=True)
        self.index = lookalike.Index(self.top / "index")
        self.shown = []

    def teardown(self):
        self.index.close()
        shutil.rmtree(self.top)

    def files(self):
        return sorted(path for path in self.top.rglob("*.jpg") if path.is_file())

    def pick(self, number):
        return (files := self.files())[number % len(files)]

    @initialize(written=st.dictionaries(paths, contents, min_size=5))
    def fill(self, written):
        for path, content in written.items():
            self.edit(path, content)
        self.refresh(ROOTS)
        self.look()

    @rule(path=paths, content=contents)
    def edit(self, path, content):
        with contextlib.suppress(OSError):  # Links in a circle.
            (self.top / path).write_bytes(encoded(*content))

    @rule(
        source=picks,
        path=paths,
        how=st.sampled_from([shutil.copy2, os.rename, os.link, os.symlink]),
    )
    def copy_move_or_link(self, source, path, how):
        if not os.path.lexists(self.top / path):
            how(self.pick(source), self.top / path)

    @rule(roots=st.sets(st.sampled_from(ROOTS), min_size=1))
    def refresh(self, roots):
        self.index.add(*(self.top / root for root in sorted(roots)), descriptors="cld", workers=1)

    @rule()
    def look(self):
        """As a page that is loaded, and then left open. It shows copies side by side."""
        digests = {xxhash.xxh3_128_digest(data): each for data, each in CONTENT_OF.items()}
        self.shown = [
            pair
            for pair in itertools.permutations(self.index.entries(), 2)
            if digests[pair[0].content_hash][0] == digests[pair[1].content_hash][0]
        ]

    def decide(self, number, decision):
        if self.shown:
            with contextlib.suppress(lookalike.ConflictError):
                decision(*self.shown[number % len(self.shown)])

    @rule(numbers=st.lists(picks, min_size=1, max_size=4))
    def mark(self, numbers):
        for number in numbers:
            self.decide(number, lambda extra, kept: self.index.mark_extra(extra, kept=kept))

    @rule(number=picks)
    def unmark(self, number):
        self.decide(number, lambda extra, _: self.index.unmark_extra(extra))

    @rule(number=picks, is_undone=st.booleans())
    def verdict(self, number, is_undone):
        call = self.index.unmark_not_duplicates if is_undone else self.index.mark_not_duplicates
        self.decide(number, lambda *pair: call(pair))

    @invariant()
    def the_list_can_go(self):
        home, card = (self.top / root for root in ROOTS)
        for folder, against in (None, None), (home, None), (home, card), (card, home):
            try:
                listed = set(map(Path, self.index.extra_copies(folder, against=against)))
            except lookalike.LookalikeError:  # One of the two was emptied.
                assert folder is not None
                continue
            assert all(path.is_relative_to(folder or self.top) for path in listed)
            real = [path for path in self.files() if not path.is_symlink()]
            pictures = {path: CONTENT_OF[path.read_bytes()][0] for path in real}
            assert listed <= pictures.keys()
            assert {pictures[path] for path in real if path not in listed} == {*pictures.values()}


TestFiles = Files.TestCase
TestFiles.settings = settings(max_examples=60, stateful_step_count=20)
