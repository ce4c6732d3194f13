"""An API client, and a browser with a real server behind it."""

import shutil
import socket
import threading
from contextlib import ExitStack, contextmanager
from urllib.parse import quote

import pytest
import uvicorn
from fastapi.testclient import TestClient
from PIL import Image
from PIL.ExifTags import IFD, Base

from lookalike.web.access import Access
from lookalike.web.app import create_app
from lookalike.web.server import configured
from tests.support import require, save_scene

TOKEN = "a token, with spaces"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture
def filled(index, photos):
    index.add(photos)
    return index


@pytest.fixture
def dated(photos):
    """`photos`, and in its folder `camera` three pictures with a date taken."""
    for number, month in enumerate(["2019-07", "2019-08", "2021-01"]):
        exif = Image.Exif()
        exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = f"{month.replace('-', ':')}:14 12:00:00"
        save_scene(photos / "camera" / f"{month}.jpg", "city", 10 + number, exif=exif)
    return photos


@pytest.fixture
def connect(index):
    """Makes a client of an application in this process. No socket is opened."""
    with ExitStack() as stack:

        def connect(folder=None, **rules):
            app = create_app(index, Access(token=TOKEN, **rules), folder and str(folder))
            client = stack.enter_context(TestClient(app, "http://localhost", headers=BEARER))
            app.state.library.indexer.wait()
            return client

        yield connect


@pytest.fixture
def client(filled, connect):
    return connect()


@contextmanager
def running(index, folder=None):
    """The address of a server on a free loopback port."""
    server = uvicorn.Server(configured(create_app(index, Access(token=TOKEN), folder)))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    chromium = shutil.which("chromium")
    require(chromium, "no chromium on the PATH")
    expect.set_options(timeout=60_000)  # A first search may have kernels to compile.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, index, request):
    """A signed-in page. The test fails on a console error, or a request to another host.

    An indirect parameter gives the options of the browser's context.
    """
    device = getattr(request, "param", {})
    with running(index) as address, browser.new_context(base_url=address, **device) as context:
        page = context.new_page()
        page.goto(f"/?token={quote(TOKEN)}", wait_until="networkidle")
        page.goto("about:blank")
        page.faults = faults = []
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on(
            "request",
            lambda sent: (
                sent.url.removeprefix("blob:").startswith(address) or faults.append(sent.url)
            ),
        )
        yield page
        assert faults == []
