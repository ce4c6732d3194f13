"""The main journeys in Firefox."""

import base64
import json
import shutil
from urllib.parse import quote

import pytest

import lookalike
from tests.support import require
from tests.web.conftest import TOKEN, running
from tests.web.firefox import firefox_tab

RIGHT, ESCAPE = "\ue014", "\ue00c"
IDS = "[...document.querySelectorAll('.results .tile')].slice(0, 4).map((tile) => tile.dataset.id)"


@pytest.fixture
def tab(filled, tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    require(program, "no firefox on the PATH")
    with running(filled) as address, firefox_tab(program, tmp_path_factory.mktemp("ff")) as tab:
        tab.goto(f"{address}/?token={quote(TOKEN)}")
        yield tab
        assert tab.faults == []


def expect_hits(tab, hits):
    ids = json.dumps([str(hit.entry.id) for hit in hits[:4]], separators=(",", ":"))
    assert tab.until(f"JSON.stringify({IDS}) === '{ids}' && !document.querySelector('[aria-busy]')")


def test_a_search_is_built_explained_and_taken_back(filled, tab):
    query, region, colors = filled.entry(1), (24, 16, 144, 80), {"#2f7d32": None}
    tab.click(".tile[data-id='1'] a")
    expect_hits(tab, filled.search(query))
    tab.drag(".frame", (0.1, 0.1), (0.3, 0.3), (0.6, 0.5))
    expect_hits(tab, hits := filled.search(query, region=region))
    tab.click(".results .tile .close")
    bad = hits[0].entry
    expect_hits(tab, filled.search(query, region=region, unlike=[bad]))

    tab.click(".part:has(.mix) summary")
    tab.click("[aria-label='Colours to find'] [aria-label='Green']")
    joint = lookalike.Query(like=query, unlike=bad, colors=colors)
    expect_hits(tab, filled.search(joint, region=region))
    tab.click(".part:has(canvas) summary")
    tab.drag(".easel canvas", (0.1, 0.2), (0.5, 0.2), (0.9, 0.2))
    png = tab.until("(await import('/static/js/strokes.js')).sketchAsPng()")
    joint = lookalike.Query(like=query, unlike=bad, colors=colors, sketch=base64.b64decode(png))
    expect_hits(tab, hits := filled.search(joint, region=region))

    tab.click(".results .tile .info")
    assert tab.until("document.querySelector('.verdict').textContent")
    tab.press(RIGHT)
    (explained,) = filled.explain(joint, hits[1].entry, region=region)
    assert tab.until(f"document.querySelector('.detail').textContent.includes('{hits[1].path}')")
    assert tab.until("document.querySelector('.verdict').textContent") == explained.summary
    tab.press(ESCAPE)
    assert tab.until("!location.hash.includes('detail')")
    assert tab.until("document.activeElement.closest('.tile').dataset.id") == str(hits[1].entry.id)

    tab.click("[aria-label='Remove Picture']")
    expect_hits(tab, filled.search(lookalike.Query(None, (), bad, colors, joint.sketch)))
    tab.do("browsingContext.traverseHistory", delta=-1)
    expect_hits(tab, hits)
    tab.do("browsingContext.reload", wait="complete")
    expect_hits(tab, hits)
