"""A store that fails costs no entry, and its settings show nowhere."""

import itertools
import re
import socket
import sys

import pytest

import lookalike
from lookalike.sources import downloads
from tests.bucket.conftest import KEY_ID, SECRET
from tests.bucket.relay import Answer, cut_off, refusal
from tests.indexing.support import FEW, counts, state


def without(element):
    return lambda body: Answer(200, re.sub(rb"<(%s)>.*?</\1>" % element, b"", body))


SPOILED_PAGES = [
    (refusal(403, "AccessDenied"), "access is denied"),
    (refusal(400, "ExpiredToken"), "expired"),
    (refusal(404, "NoSuchBucket"), "no such bucket"),
    (refusal(503, "SlowDown"), "throttles"),
    (refusal(500, "InternalError"), "InternalError"),
    (lambda _: None, "does not answer"),
    (cut_off, "broke off|does not answer"),
    (lambda body: Answer(200, body[:-40]), "broke off|answers 500"),
    (lambda _: Answer(200, b""), "broke off|answers 500"),
    (lambda _: Answer(200, b"<html><p>Sign in to this network</p></html>"), "broke off"),
    (without(b"NextContinuationToken"), "broke off"),
]


def test_a_listing_that_fails_on_a_later_page_removes_nothing(indexed, bucket, relay, small_pages):
    before = state(indexed)
    bucket.delete("city/0.jpg")
    for how, reason in SPOILED_PAGES:
        relay.spoil(lambda request: request.is_later_page, how)
        report = indexed.add()
        assert [(kept.path, kept.entries) for kept in report.kept] == [(bucket.url, 16)]
        assert re.search(reason, report.kept[0].reason)
        assert (counts(report), state(indexed)) == ({}, before)
    relay.reset()
    assert counts(indexed.add()) == {"removed": 1, "unchanged": 15}


def test_a_listing_that_goes_round_in_a_circle_ends(indexed, relay, small_pages):
    pages = []
    relay.spoil(lambda _: True, lambda body: pages.append(body) or Answer(200, pages[0]))
    assert [kept.entries for kept in indexed.add().kept] == [16]


def test_an_emptied_folder_is_kept(indexed, bucket):
    for url in bucket.contents():
        bucket.delete(url.removeprefix(f"{bucket.url}/"))
    assert [(kept.reason, kept.entries) for kept in indexed.add().kept] == [
        ("it is suddenly empty", 16)
    ]


@pytest.mark.parametrize("how", [refusal(503, "SlowDown"), cut_off])
def test_a_request_that_fails_once_is_made_again(
    index, bucket, relay, small_pages, monkeypatch, how
):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "2")
    relay.spoil(
        lambda request: (
            ("city/0" in request.target or relay.requests[3:] == [request])
            and relay.requests.count(request) == 1
        ),
        how,
    )
    report = index.add(bucket.url, descriptors=FEW)
    assert (counts(report), report.skipped) == ({"added": 16}, [])
    assert len(relay.requests) == len(set(relay.requests)) + 2


def test_an_object_that_cannot_be_read_is_reported_and_tried_again(indexed, bucket, photos, relay):
    picture = (photos / "city/1.jpg").read_bytes()
    urls = [bucket.put("city/0.jpg", picture), bucket.put("new.jpg", picture)]
    for how, reason in (
        (refusal(403, "InvalidObjectState"), "it is archived: restore it"),
        (refusal(404, "NoSuchKey"), "there is no such object"),
        (cut_off, "the store's answer broke off"),
    ):
        relay.spoil(lambda request: request.kind == "GET", how)
        assert [(each.path, each.reason) for each in indexed.add().skipped] == [
            (url, reason) for url in urls
        ]
        assert len(indexed) == 16
    relay.reset()
    assert counts(indexed.add()) == {"added": 1, "updated": 1, "unchanged": 15}


def test_a_store_that_goes_down_is_not_asked_for_every_object(index, bucket, relay, monkeypatch):
    for name in ("_MOST_OBJECTS", "_LEAST_OBJECTS", "_OUTAGE"):
        monkeypatch.setattr(downloads, name, 2)
    relay.spoil(lambda request: request.kind == "GET", refusal(503, "ServiceUnavailable"))
    assert len(index.add(bucket.url, descriptors=FEW, workers=1).skipped) == 16
    assert len(relay.targets("GET")) < 16
    relay.reset()
    assert index.add().added == 16


def test_a_mistaken_folder_is_refused_and_not_remembered(index, bucket, relay):
    for url, message in (
        (f"{bucket.url}/cit", "there is no folder"),
        (f"{bucket.url}/city/0.jpg", "is a file"),
        ("s3://no-such-bucket", "there is no such bucket"),
        (f"{bucket.url}/city/..", "give the folder above it"),
        ("s3://", "s3://BUCKET/KEY"),
    ):
        with pytest.raises(lookalike.UsageError, match=message):
            index.add(url)
    assert index.folders() == []


def test_without_s3fs_the_package_is_named(indexed, bucket, monkeypatch, run):
    monkeypatch.delitem(sys.modules, "lookalike.sources.s3")
    monkeypatch.setitem(sys.modules, "s3fs", None)
    for command in (["index"], ["index", f"{bucket.url}2"], ["search", f"{bucket.url}/a.jpg"]):
        assert "pip install s3fs" in run(*command).stderr
    assert len(indexed) == 16


def test_settings_are_neither_shown_nor_stored(indexed, bucket, photos, relay, monkeypatch, run):
    said = []

    def refresh(expected):
        done = run("index")
        assert expected in done.stderr
        said.extend([done.stdout, done.stderr])

    bucket.put("new.jpg", (photos / "city/0.jpg").read_bytes())
    relay.spoil(lambda request: request.kind == "GET", refusal(403, "InvalidAccessKeyId", KEY_ID))
    refresh("credentials are wrong")
    with monkeypatch.context() as patch:
        patch.delenv("AWS_ACCESS_KEY_ID")
        patch.delenv("AWS_SECRET_ACCESS_KEY")
        refresh("there are no credentials: set AWS_PROFILE")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", "http://{}:{}".format(*deaf.getsockname()))
        refresh("does not answer")
    monkeypatch.setenv("AWS_PROFILE", "absent")
    refresh("profile does not exist")

    stored = b"".join(path.read_bytes() for path in indexed.path.rglob("*") if path.is_file())
    for setting in (KEY_ID, SECRET, "127.0.0.1"):
        assert setting not in "".join(said)
        assert setting.encode() not in stored


def test_a_url_with_credentials_is_refused_without_repeating_it(indexed, relay, run):
    urls = (
        f"s3://{KEY_ID}:{SECRET}@pictures/a.jpg",
        f"s3://{KEY_ID}:a/{SECRET}@pictures/a.jpg",
        f"s3://pictures/a.jpg?X-Amz-Signature={SECRET}",
        f"https://{KEY_ID}:{SECRET}@127.0.0.1/a.jpg",
        f"https://127.0.0.1/a.jpg?X-Amz-Signature={SECRET}",
    )
    commands = (["index"], ["search"], ["copies"], ["describe"], ["duplicates"], ["clean"])
    for command, url in [*itertools.product(commands, urls), (["forget"], urls[0])]:
        done = run(*command, url)
        assert done.returncode
        assert SECRET not in done.stdout + done.stderr
    assert relay.requests == []
