"""What the tests of the page in Chromium do and expect again and again."""

import base64
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect


def expect_hits(page, hits, column=0):
    assert hits
    results = page.locator(".results").nth(column)
    for position, hit in enumerate(hits[:4]):
        expect(results.locator(".tile").nth(position)).to_have_attribute(
            "data-id", str(hit.entry.id)
        )
    expect(results).not_to_have_attribute("aria-busy", "true")


def drag(page, selector, start, end):
    page.locator(selector).scroll_into_view_if_needed()
    box = page.locator(selector).bounding_box()
    for act, (x, y) in ((page.mouse.down, start), (page.mouse.up, end)):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
        act()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def unfold(page, title):
    page.locator("summary", has_text=title).click()


def pick(page, color, purpose="find"):
    page.get_by_role("group", name=f"Colours to {purpose}").get_by_label(color, exact=True).click()


def sketch_in(page):
    return base64.b64decode(
        page.evaluate("async () => (await import('/static/js/strokes.js')).sketchAsPng()")
    )


def settings(page):
    return dict(parse_qsl(urlsplit(page.evaluate("location.href")).fragment))


def expect_refusals(page, *statuses):
    """The browser logs each refused request as an error. These were meant."""
    assert {fault.split("status of ")[-1][:3] for fault in page.faults} == set(map(str, statuses))
    page.faults.clear()
