"""The date taken is found wherever it was written, and no other date is taken for it."""

import struct
from datetime import datetime

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from lookalike.images.reading import read_picture
from tests.images.making import encoded, psd, scene, tiff

SMALL = scene().reduce(8)
DAY, MINUTE, SECOND = (datetime(2011, 7, 13, *time) for time in ((), (9, 5), (9, 5, 7)))
STAMP, LATER = "2011:07:13 09:05:07", "2020:01:02 03:04:05"
ORIGINAL, DIGITIZED, MODIFIED = 0x9003, 0x9004, 0x0132


def taken(data):
    return read_picture(data, 20).facts.taken


def exif(inner=(), outer=()):
    tags = Image.Exif()
    tags.update(outer)
    tags.get_ifd(0x8769).update(inner)
    return tags.tobytes()


def xmp(attributes="", elements=""):
    return (
        '<?xpacket begin="\ufeff"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/"'
        ' xmlns:xap="http://ns.adobe.com/xap/1.0/" xmlns:mm="http://ns.adobe.com/xap/1.0/mm/"'
        f' xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" {attributes}>{elements}'
        '</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>\0'
    ).encode()


def png_with(texts):
    chunks = PngImagePlugin.PngInfo()
    for name, text in texts.items():
        chunks.add_text(name, text)
    return encoded(SMALL, "PNG", pnginfo=chunks)


PACKET = xmp('exif:DateTimeOriginal="2011-07-13T09:05:07"')


@pytest.mark.parametrize(
    ("stamp", "expected"),
    [
        (STAMP, SECOND),
        ("2011-07-13T09:05:07.25+02:00", SECOND),
        ("2011/7/13 9:05:07", SECOND),
        ("20110713T090507Z", SECOND),
        ("Wed, 13 Jul 2011 09:05:07 -0700", SECOND),
        ("Wed Jul 13 09:05:07 2011", SECOND),
        ("2011:07:13 09:05", MINUTE),
        ("2011:07:13", DAY),
        ("2011:07:13   :  :  ", DAY),
        ("13 July 2011", DAY),
        ("0000:00:00 00:00:00", None),
        ("    :  :     :  :  ", None),
        ("2011-12", None),
        ("07/08/2011", None),
        ("2011:02:30 09:05:07", None),
    ],
)
def test_spellings(stamp, expected):
    assert taken(encoded(SMALL, "JPEG", exif=exif({ORIGINAL: stamp}))) == expected
    assert taken(png_with({"Creation Time": stamp})) == expected


@pytest.mark.parametrize("format_name", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_exif_fields(format_name):
    for tags in (
        exif({ORIGINAL: STAMP, DIGITIZED: LATER}),
        exif({ORIGINAL: "0000:00:00 00:00:00", DIGITIZED: STAMP}, {MODIFIED: LATER}),
        exif({DIGITIZED: LATER}, {ORIGINAL: STAMP}),
    ):
        assert taken(encoded(SMALL, format_name, exif=tags)) == SECOND


@pytest.mark.parametrize("format_name", ["JPEG", "WEBP", "AVIF", "HEIF"])
def test_xmp_fields(format_name):
    for packet in (
        xmp('xap:CreateDate="2020-01-02" exif:DateTimeOriginal="2011-07-13T09:05+02:00"'),
        xmp(elements="<photoshop:DateCreated>2011-07-13T09:05</photoshop:DateCreated>"),
        xmp('xap:CreateDate="2011-07-13T09:05Z" xap:ModifyDate="2020-01-02"'),
    ):
        assert taken(encoded(SMALL, format_name, xmp=packet)) == MINUTE


def test_date_taken_in_xmp_outranks_the_date_of_a_scan():
    assert taken(encoded(SMALL, "JPEG", xmp=PACKET, exif=exif({DIGITIZED: LATER}))) == SECOND


def test_png_text():
    for texts in (
        {"XML:com.adobe.xmp": PngImagePlugin.iTXt(PACKET.decode())},
        {"Raw profile type xmp": f"\nxmp\n{len(PACKET):8}\n{PACKET.hex('\n', 36)}\n"},
        {"Creation Time": LATER, "exif:DateTimeOriginal": STAMP},
    ):
        assert taken(png_with(texts)) == SECOND


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_tiff_tags(dtype):
    for tag in (700, "B", len(PACKET), PACKET), (ORIGINAL, "s", 0, STAMP):
        assert taken(tiff(np.ones((4, 4, 3), dtype), photometric="rgb", extratags=[tag])) == SECOND


@pytest.mark.parametrize("compressed", [False, True])
def test_jxl_boxes(compressed):
    tags = exif({ORIGINAL: STAMP})
    for metadata in {"exif": tags}, {"exif": bytes(4) + tags[6:]}, {"xmp": PACKET}:
        data = encoded(SMALL, "JXL", effort=1, compress_metadata=compressed, **metadata)
        assert (b"brob" in data) == compressed
        assert taken(data) == SECOND


def test_damaged_jxl_box_costs_only_the_date():
    data = encoded(SMALL, "JXL", effort=1, use_container=True)
    assert taken(data + struct.pack(">I", 20) + b"brobExif" + b"\xff" * 8) is None


def test_psd_resource():
    assert taken(psd(np.zeros((4, 2, 2), np.uint8), xmp=PACKET)) == SECOND


def test_iptc():
    record = b"\x1c\x02\x37\0\x0820110713\x1c\x02\x3c\0\x0b090507+0200"
    body = b"Photoshop 3.0\08BIM\x04\x04\0\0" + struct.pack(">I", len(record)) + record + b"\0"
    segment = b"\xff\xed" + struct.pack(">H", len(body) + 2) + body
    assert taken(encoded(SMALL, "JPEG", extra=segment)) == SECOND


def test_other_dates_do_not_count():
    ingredient = '<mm:Pantry><rdf:Description xap:CreateDate="2020-01-02"/></mm:Pantry>'
    packet = xmp('xap:ModifyDate="2020-01-02" xap:MetadataDate="2020-01-02"', ingredient)
    assert taken(encoded(SMALL, "JPEG", exif=exif(outer={MODIFIED: LATER}), xmp=packet)) is None
    assert taken(png_with({"date:create": LATER, "date:modify": LATER})) is None


def test_broken_metadata_hides_no_other():
    assert taken(encoded(SMALL, "JPEG", xmp=b"Date <<", exif=exif({DIGITIZED: STAMP}))) == SECOND
    assert taken(encoded(SMALL, "JPEG", xmp=PACKET, exif=b"Exif\0\0junk")) == SECOND
