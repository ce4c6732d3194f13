"""Descriptions as other software writes them."""

import json

NAMESPACES = (
    'xmlns="urn:mpeg:mpeg7:schema:2004" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
)


def spaced(numbers):
    return " ".join(map(str, numbers))


def descriptor(kind, content, attributes=""):
    return f'<VisualDescriptor xsi:type="{kind}Type" {attributes}>\n{content}\n</VisualDescriptor>'


def edges(code=1):
    return descriptor("EdgeHistogram", f"<BinCounts>{spaced([code] * 80)}</BinCounts>")


def colors(*indices, head=""):
    values = (f"<Value><Percentage>9</Percentage><Index>{i}</Index></Value>" for i in indices)
    content = "\n".join([f"{head}<SpatialCoherency>0</SpatialCoherency>", *values])
    return descriptor("DominantColor", content)


def texture():
    return descriptor(
        "HomogeneousTexture",
        "<Average>90</Average><StandardDeviation>50</StandardDeviation>"
        f"<Energy>{spaced(range(30))}</Energy><EnergyDeviation>{spaced(range(30))}</EnergyDeviation>",
    )


def image(uri, *descriptors):
    locator = f"<MediaLocator><MediaUri>{uri}</MediaUri></MediaLocator>" if uri else ""
    content = "\n".join([locator, *descriptors])
    return f'<MultimediaContent xsi:type="ImageType"><Image>{content}</Image></MultimediaContent>'


def document(*images):
    content = "\n".join(images)
    return (
        f'<Mpeg7 {NAMESPACES}>\n<Description xsi:type="ContentEntityType">\n{content}\n'
        "</Description>\n</Mpeg7>\n"
    )


def collection(*descriptors):
    content = "\n".join(descriptors).replace("VisualDescriptor", "Descriptor")
    return (
        f'<Mpeg7 {NAMESPACES}>\n<DescriptionUnit xsi:type="DescriptorCollectionType">\n{content}\n'
        "</DescriptionUnit>\n</Mpeg7>\n"
    )


def edges_line(name="a", code=1, **more):
    return json.dumps({"path": name, "ehd": {"BinCounts": [code] * 80}, **more}) + "\n"


def line_of(text, part):
    return text[: text.index(part)].count("\n") + 1


def contents(index):
    """All that an index holds, by path."""
    return {entry.path: index.descriptions(entry) for entry in index.entries()}
