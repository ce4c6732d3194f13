"""Ground truths, as people write them."""

import contextlib
import csv
import io
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lookalike
from lookalike import FormatError, UsageError
from lookalike.evaluation.pictures import Pictures
from lookalike.evaluation.reading import TruthReader
from lookalike.evaluation.trec import identifiers

NAMES = ["cats/a.jpg", "cats/café.jpg", "cats/my cat.jpg", "dogs/a.jpg", "dogs/b.png", "x.jpg"]
CLEAN = "image,label\ncats/a.jpg,cat\ncats/café.jpg,cat\ndogs/a.jpg,dog\ndogs/b.png,dog\n"
PAIRS = {
    "cats/a.jpg": ["cats/café.jpg"],
    "cats/café.jpg": ["cats/a.jpg"],
    "dogs/a.jpg": ["dogs/b.png"],
    "dogs/b.png": ["dogs/a.jpg"],
}


def pictures_named(names):
    entries = [SimpleNamespace(path=f"/data/pets/{name}", picture_id=name) for name in names]
    return Pictures("/data/pets", entries)


def relevant_sets(source, names=NAMES):
    pictures = pictures_named(names)
    return {
        pictures.names[query]: [pictures.names[n] for n in pictures.others(members, query)]
        for query, _, members, *_ in TruthReader(source).read(pictures).questions
    }


@pytest.fixture
def read(tmp_path):
    def read(content, file_name="truth.csv", names=NAMES):
        path = tmp_path / file_name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return relevant_sets(path, names)

    return read


def test_folders_label_their_own_pictures():
    names = ["a/1.jpg", "a/2.jpg", "a/deep/3.jpg", "b/1.jpg", "loose.jpg", "loose2.jpg"]
    assert relevant_sets("folders", names) == {"a/1.jpg": ["a/2.jpg"], "a/2.jpg": ["a/1.jpg"]}


def test_hundreds_go_by_file_number():
    names = ["099.jpg", "sub/0.png", "100.jpg", "200.jpg", "notes.jpg", "other.jpg"]
    assert relevant_sets("hundreds", names) == {"099.jpg": ["sub/0.png"], "sub/0.png": ["099.jpg"]}


def test_a_mapping_gives_labels():
    labels = {"cats/a.jpg": 0, "café": 0, "dogs/a.jpg": 1, "b": 1, "x.jpg": None, "my cat": None}
    assert relevant_sets(labels) == PAIRS


def test_a_rule_that_makes_no_query_says_what_it_needs():
    with pytest.raises(FormatError, match="named by number"):
        relevant_sets("hundreds")


def test_a_mistyped_rule_lists_the_choices():
    with pytest.raises(UsageError, match=r"folder:.*folders, hundreds"):
        relevant_sets("folder")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "My pets,\n,\n" + CLEAN.replace("\n", ",,\n") + ",,\n\n",
        CLEAN.partition("\n")[2],
        CLEAN.partition("\n")[2].replace(",", ";").replace(";cat", ";cat, small"),
        CLEAN.replace(",", ";").replace("label", "label;size, in pixels"),
        CLEAN.replace("image,label", "File Name,CLASS"),
        "\n".join(f"7,{row.split(',')[1]},{row.split(',')[0]}" for row in CLEAN.split()),
        CLEAN + CLEAN + "# The end\nx.jpg,\ncats/my cat.jpg\n",
        CLEAN.replace(",cat", ',"cat, ""small"""'),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.replace("b.png", "B.PNG"),
        CLEAN.replace("dogs/b.png", "b").replace("cats/café", "café"),
        CLEAN.replace("dogs/", "./dogs/").replace("cats/", "/data/pets/cats/"),
        CLEAN.replace("dogs/", "pets/dogs/").replace("cats/", "C:\\Users\\me\\pets\\cats\\"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    assert read(text) == PAIRS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "gone.jpg,cat", "truth.csv, line 6: 'gone.jpg' matches no picture"),
        (CLEAN + "birds/x.jpg,cat", "'birds/x.jpg' matches no picture"),
        (CLEAN + "a.jpg,cat", "may be 'cats/a.jpg' or 'dogs/a.jpg'"),
        (CLEAN + "b.png,cat", "both 'dog' and 'cat'"),
        (CLEAN + "x.jpg,cat.", "'cat.' and 'cat' may be one class or two"),
        (CLEAN + "x.jpg,Cat", "'Cat' and 'cat' may be one class or two"),
        (CLEAN.replace(",cat", ",1") + "x.jpg,1.0", "'1.0' and '1'"),
        (CLEAN.replace(",cat", ",1") + "x.jpg,\uff11", "may be one class or two"),
        (CLEAN + "x.jpg,#N/A", "missing value"),
        (CLEAN + "x.jpg,cat, small", "3 cells where 2 belong"),
        (CLEAN + "x.jpg;cat", "is one cell"),
        (CLEAN + ",cat", "names no picture"),
        (CLEAN.replace("café.jpg,cat", 'café.jpg,"cat'), "line 3: .* close its quote"),
        (CLEAN.replace("image,label", "Bild,Art"), "'Bild' matches no .* head two columns"),
        (CLEAN.replace("image,label", "image,label,label"), "two columns are 'label'"),
        (CLEAN.encode("cp1252"), "line 3: .* save the file as UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("image,label\n", "makes no query"),
        ("", "makes no query"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(read, content, message):
    with pytest.raises(FormatError, match=message):
        read(content)


def test_qrels_give_each_query_its_own_set(read):
    text = (
        "# query iteration picture grade\n"
        "x.jpg 0 cats/my%20cat.jpg 2\nx.jpg\tQ0\tb\t1\r\n\nx.jpg 0 cats/a.jpg 0\n"
        "x.jpg 0 x.jpg 1\nb.png 0 x.jpg -1\n"
    )
    assert read(text, "judged.txt") == {"x.jpg": ["cats/my cat.jpg", "dogs/b.png"]}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("x.jpg 0 gone.jpg 0", "line 2: 'gone.jpg' matches no picture"),
        ("301 0 x.jpg 1", "'301' matches no picture"),
        ("x.jpg 0 my cat.jpg 1", "%20 for a space"),
        ("x.jpg 0 b.png 0", "judged both ways"),
    ],
)
def test_doubtful_qrels_are_refused_with_the_cause(read, line, message):
    with pytest.raises(FormatError, match=message):
        read(f"x.jpg 0 b.png 1\n{line}", "judged.txt")


@given(st.lists(st.binary(min_size=1, max_size=6), min_size=2, max_size=2, unique=True))
def test_any_name_survives_qrels(read, raw):
    names = ["%20 " + name.decode("utf-8", "surrogateescape").replace("/", "") for name in raw]
    names = [f"{number}{name}.jpg" for number, name in enumerate(names)]
    query, partner = identifiers(pictures_named(names))
    found = read(f"{query} 0 {partner} 1", "qrels", names)
    assert {query, partner} == set(identifiers(pictures_named([*found, *found.popitem()[1]])))


PIECES = [*NAMES, *',;\t|"\n\r #%/\\', "image", "label", " 0 ", " 1\n", "..", "%00", "NA", "1.0"]


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(PIECES).map(str.encode) | st.binary(max_size=3), max_size=30),
    st.sampled_from(["", CLEAN, "x.jpg 0 b.png 1\n"]),
    st.sampled_from(["truth.csv", "truth.txt", "qrels"]),
)
def test_any_file_gives_a_truth_or_one_of_our_errors(read, pieces, start, file_name):
    with contextlib.suppress(FormatError):
        sets = read(start.encode() + b"".join(pieces), file_name)
        assert all(relevant and query not in relevant for query, relevant in sets.items())


def test_a_huge_cell_is_one_of_our_errors(read):
    with pytest.raises(FormatError, match="line 6"):
        read(CLEAN + '"' + "x" * 200_000)


LABELS = st.text("ab ,;|\t'\"", max_size=5).map(lambda text: " ".join(f"x{text}x".split()))


@settings(max_examples=200)
@given(
    st.lists(LABELS, min_size=2, max_size=2, unique=True),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.booleans(),
)
def test_what_the_csv_module_writes_is_never_misread(read, labels, delimiter, quoting, is_headed):
    rows = [["My pets; 2026, May"], [], ["Image", "Label"]] if is_headed else []
    rows += [[name, labels[name.startswith("dogs")]] for name in PAIRS]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows(rows)
    # Only without headings can a label's own marks leave the delimiter in doubt.
    with contextlib.nullcontext() if is_headed else contextlib.suppress(FormatError):
        assert read(text.getvalue()) == PAIRS


def test_a_wrong_name_is_refused_before_indexing(photos, private_home, tmp_path):
    (tmp_path / "truth.csv").write_text("city/0.jpg,a\ngone.jpg,a\n")
    with pytest.raises(FormatError, match=r"line 2: 'gone\.jpg'"):
        lookalike.evaluate(photos, tmp_path / "truth.csv")
    assert not list(private_home.iterdir())


def test_a_file_beside_a_picture_makes_no_name_ambiguous(photos):
    (photos / "city/0.txt").write_text("A caption")
    assert lookalike.evaluate(photos, {"city/0": 1, "city/1": 1}, "cld").rows()[0]["queries"] == 2
