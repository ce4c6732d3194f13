import signal
import socket
import subprocess
import time
from contextlib import contextmanager

import httpx2

from tests.support import COMMAND


@contextmanager
def started(*arguments):
    """A client that has opened the printed address. Ctrl+C has to end the command cleanly."""
    command = [*COMMAND, *map(str, arguments), "--port", "0", "--no-browser"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            address = next(line for line in run.stdout if line.startswith("http")).strip()
            base, _, token = address.partition("/?token=")
            assert base.startswith("http://127.0.0.1:")
            with httpx2.Client(base_url=base, timeout=120, trust_env=False) as client:
                keys = client.get(address, follow_redirects=True).url.params["keys"]
                client.headers["Authorization"] = f"Bearer {keys.split('.')[0]}"
                yield client
        finally:
            run.send_signal(signal.SIGINT)
        messages = run.communicate(timeout=120)[1]
    assert run.returncode == 0, messages
    assert token not in messages


def test_serve_indexes_a_folder_in_the_background(photos):
    with started("serve", photos) as client:
        while client.get("/api/indexing").json()["folder"]:
            time.sleep(0.05)
        assert client.get("/api/info").json()["pictures"] == 16


def test_the_demo_exits_or_ends_in_the_page(run, private_home):
    result = run("demo", "--no-serve")
    assert result.returncode == 0
    assert "sunset" in result.stdout.splitlines()[1]
    with started("demo") as client:
        assert client.get("/api/info").json()["pictures"] >= 160
    assert not (private_home / "index").exists()


def test_serve_names_a_missing_folder_and_a_busy_port(run, tmp_path):
    result = run("serve", tmp_path / "none", "--no-browser")
    assert (result.returncode, "there is no folder" in result.stderr) == (2, True)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run("serve", "--port", taken.getsockname()[1], "--no-browser")
    assert (result.returncode, "--port" in result.stderr) == (1, True)
