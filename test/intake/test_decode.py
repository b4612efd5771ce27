from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from ir_perception import InputError
from ir_perception.intake.decode import ENCODINGS, decode_message
from ir_perception.intake.pictures import decode_file
from scenes import compressed_message, image_message, sky

GREY = {"mono8": "u1", "8UC1": "u1", "mono16": "u2", "16UC1": "u2", "16SC1": "i2", "32FC1": "f4", "64FC1": "f8"}


@given(st.data(), st.sampled_from(sorted(GREY)), st.integers(0, 9), st.booleans())
def test_grey_images_come_back_exactly_whatever_the_padding_and_byte_order(data, encoding, pad, big_endian):
    pixels = data.draw(arrays(GREY[encoding], array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=9)))
    decoded = decode_message(image_message(pixels, encoding, pad=pad, big_endian=big_endian))
    assert decoded.dtype == pixels.dtype
    np.testing.assert_array_equal(decoded, pixels)


@pytest.mark.parametrize(
    ("encoding", "channels", "expected"),
    [
        ("bgr8", (1, 2, 3), (1, 2, 3)),
        ("rgb8", (1, 2, 3), (3, 2, 1)),
        ("rgba8", (1, 2, 3, 4), (3, 2, 1)),
        ("8UC3", (1, 2, 3), (1, 2, 3)),
        ("yuv422", (128, 7), 7),
        ("yuv422_yuy2", (7, 128), 7),
    ],
)
def test_colour_is_bgr_and_yuv_is_its_luma(encoding, channels, expected):
    decoded = decode_message(image_message(np.full((4, 6, len(channels)), channels, np.uint8), encoding))
    assert decoded.shape[:2] == (4, 6)
    assert (decoded == expected).all()


def test_planar_yuv_gives_its_first_plane():
    planes = np.arange(36, dtype=np.uint8).reshape(6, 6)
    np.testing.assert_array_equal(decode_message(replace(image_message(planes, "nv21"), height=4)), planes[:4])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"data": np.zeros(40860, np.uint8)}, "expected 40960 bytes .* got 40860"),
        ({"step": 0}, "step is 0"),
        ({"height": 64}, "expected 20480 bytes .* got 40960"),
        ({"encoding": "bayer_rggb8"}, "unknown encoding 'bayer_rggb8'; accepted: mono8"),
        ({"width": 0}, "0x128"),
        ({"width": 2**31}, "2 to 4096"),
    ],
)
def test_a_malformed_image_is_refused_with_its_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        decode_message(replace(image_message(sky()), **change))


@given(st.sampled_from(sorted(ENCODINGS)), *[st.integers(0, 12)] * 2, st.integers(0, 60), st.integers(0, 400))
def test_any_header_gives_its_size_or_a_refusal(encoding, width, height, step, size):
    message = replace(image_message(sky()), encoding=encoding, width=width, height=height, step=step)
    try:
        shape = decode_message(replace(message, data=np.zeros(size, np.uint8))).shape[:2]
    except InputError:
        return
    assert shape == (height, width)


def test_compressed_depth_comes_from_the_content():
    pixels = sky()
    np.testing.assert_array_equal(decode_message(compressed_message(pixels)), pixels)
    assert (
        decode_message(replace(compressed_message(pixels.astype(np.uint8), "jpg"), format="mono16")).dtype == np.uint8
    )
    np.testing.assert_array_equal(decode_file(cv2.imencode(".tiff", np.float32(pixels))[1].tobytes()), pixels)


@pytest.mark.parametrize("kind", ["png", "jpg", "tiff", "pgm"])
@pytest.mark.parametrize("share", [0, 0.001, 0.5])
def test_a_file_cut_short_is_refused(kind, share):
    data = cv2.imencode(f".{kind}", sky().astype(np.uint8))[1].tobytes()
    with pytest.raises(InputError, match="not a whole image"):
        decode_file(data[: int(share * len(data))])


def test_a_huge_picture_is_refused_from_its_header():
    with pytest.raises(InputError, match="30000x30000; each side"):
        decode_file(b"P5 30000 30000 255 ")


def test_what_fuzzing_found_never_reaches_opencv(monkeypatch):
    """For each of these it allocates up to 2 GB before it gives up."""
    png = cv2.imencode(".png", sky())[1].tobytes()
    tiff = cv2.imencode(".tiff", np.float64(sky()))[1].tobytes()  # a kind that Pillow cannot open
    np.testing.assert_array_equal(decode_file(tiff), sky())
    at, width = png.index(b"IDAT") - 4, b"\0\1\3\0\1\0\0\0"
    monkeypatch.setattr(cv2, "imdecode", lambda *_: pytest.fail("it was decoded"))
    with pytest.raises(InputError, match="not a whole image"):
        decode_file(png[:at] + b"\x7f" + png[at + 1 :])
    with pytest.raises(InputError, match="65535x128"):
        decode_file(tiff.replace(width + b"\xa0\0", width + b"\xff\xff"))


@given(st.sampled_from(["png", "jpg", "tiff", "pgm", "bmp"]), st.lists(st.tuples(st.integers(), st.integers(0, 255))))
def test_a_damaged_file_gives_a_picture_or_a_refusal(kind, changes):
    data = bytearray(cv2.imencode(f".{kind}", sky(size=(8, 6)).astype(np.uint8))[1].tobytes())
    for place, value in changes:
        data[place % len(data)] = value
    try:
        pixels = decode_file(bytes(data))
    except InputError:
        return
    assert (pixels.shape[2:] in ((), (3,)), max(pixels.shape) <= 4096) == (True, True)


@pytest.mark.parametrize(("encoding", "dtype"), sorted(GREY.items()))
def test_it_agrees_with_cv_bridge(encoding, dtype):
    bridge = pytest.importorskip("cv_bridge", reason="cv_bridge is not installed").CvBridge()
    message = image_message(sky().astype(dtype), encoding)
    np.testing.assert_array_equal(decode_message(message), bridge.imgmsg_to_cv2(message))


@pytest.mark.parametrize("highest", [270, 16383, 65535])
@pytest.mark.parametrize("as_text", [False, True])
def test_a_pgm_of_any_depth_keeps_its_counts(highest, as_text):
    pixels = np.random.default_rng(0).integers(highest + 1, size=(60, 80), dtype=np.uint16)
    body = " ".join(map(str, pixels.ravel())).encode() + b"\n" if as_text else pixels.astype(">u2").tobytes()
    header = b"P%d\n# 9 9, from a camera\n80 60\n%d\n" % (2 if as_text else 5, highest)
    np.testing.assert_array_equal(decode_file(header + body), pixels)
