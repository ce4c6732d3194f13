"""From any of Pillow's modes and colour profiles to opaque 8-bit sRGB."""

import io
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

_SAMPLE_SIDE = 128
_NEAR_WHITE_INK = 1 - 227.5 / 255  # Between two levels, so that no flat colour is on the edge.


def to_eight_bits(image: Image.Image) -> Image.Image:
    """The image in one of the modes L, RGB, CMYK and LAB, or LA and RGBA if it has transparency."""
    if image.mode.startswith(("I", "F")):
        return _scaled_grey(image)
    is_grey = Image.getmodebase(image.mode) == "L" and image.mode not in ("P", "PA")
    if image.has_transparency_data:
        mode = "LA" if is_grey else "RGBA"
    elif image.mode in ("CMYK", "LAB"):
        mode = image.mode
    else:
        mode = "L" if is_grey else "RGB"
    return image if image.mode == mode else image.convert(mode)


def flattened(image: Image.Image) -> Image.Image:
    """An RGBA image laid over white, or over black if it would vanish there."""
    opaque = Image.new("RGB", image.size, "black" if _is_white_shape(image) else "white")
    opaque.paste(image, mask=image)
    return opaque


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """A result of `to_eight_bits` as RGB, or as RGBA if it has transparency."""
    if image.mode in ("LA", "RGBA") and profile:
        colors = to_srgb(image.convert(image.mode[:-1]), profile)
        colors.putalpha(image.getchannel("A"))
        return colors
    if image.mode in ("LA", "RGBA"):
        return image if image.mode == "RGBA" else image.convert("RGBA")
    if profile and (transform := _transform_to_srgb(profile, image.mode)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


def scaled_to_bytes(samples: NDArray[Any], white: float | None) -> NDArray[np.uint8]:
    """Deep samples on the scale 0 to 255. Without `white`, the least usual range that fits."""
    scaled = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0, neginf=0)
    if white is None:
        peak = float(scaled.max())
        # Floating-point highlights run somewhat past a white of 1.
        white = 1 if peak <= 2 else 255 if peak <= 255 else max(peak, 65535)
    scaled *= 255 / white
    return np.asarray(scaled.round(out=scaled).clip(0, 255, out=scaled), np.uint8)


def embedded_profile(image: Image.Image) -> bytes | None:
    """The ICC profile that says what an image's samples mean."""
    profile: bytes | None = image.info.get("icc_profile")
    if not profile and (codes := image.info.get("nclx_profile")):
        from lookalike.images.nclx import profile_for

        return profile_for(codes["color_primaries"], codes["transfer_characteristics"])
    return profile if isinstance(profile, bytes) else None


def _is_white_shape(image: Image.Image) -> bool:
    """Judged by means over the area, which a resized copy shares with its original."""
    size = min(image.width, _SAMPLE_SIDE), min(image.height, _SAMPLE_SIDE)
    sample = np.asarray(image.resize(size, Image.Resampling.NEAREST)).reshape(-1, 4) / 255
    colors, alpha = sample[:, :3], sample[:, 3]
    cover = float(alpha.mean())
    if cover in (0, 1):
        return False
    # Soft edges count for little: careless resizing mixes the hidden colour into them.
    ink = 1 - float(np.average(colors, axis=0, weights=alpha**4).min())
    # A page with clear corners is told by its print, and not by its outline.
    return ink < _NEAR_WHITE_INK and ink * cover < 1 - cover


def _scaled_grey(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep samples at 255 and does not scale them."""
    samples = np.asarray(image)
    tags = getattr(image, "tag_v2", {})
    white = None
    if image.mode.startswith("I;16") or image.format == "PPM":
        white = 2 ** tags.get(ExifTags.Base.BitsPerSample, [16])[0] - 1
    scaled = scaled_to_bytes(samples, white)
    is_negative = tags.get(ExifTags.Base.PhotometricInterpretation) == 0
    grey = Image.fromarray(255 - scaled if is_negative else scaled)
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(samples != image.info["transparency"]))
    return grey


@lru_cache(maxsize=16)
def _transform_to_srgb(profile: bytes, mode: str) -> ImageCmsTransform | None:
    """None for a profile that is sRGB already, or that a viewer would ignore as unusable."""
    from PIL import ImageCms

    try:
        transform: ImageCmsTransform = ImageCms.buildTransform(
            io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB"
        )
    except ImageCms.PyCMSError:
        return None
    if mode == "RGB":
        probe = (np.indices((6, 6, 6), np.uint8).T * 51).reshape(1, -1, 3)
        converted = np.asarray(transform.apply(Image.fromarray(probe)), np.int16)
        if np.abs(converted - probe).max() <= 2:
            return None
    return transform
