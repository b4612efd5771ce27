from contextlib import closing

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ir_perception import Frame, InputError
from ir_perception.evaluation.table import Table
from ir_perception.evaluation.true_masks import Masks
from ir_perception.evaluation.truth import Boxes, Label

STAMP = 1_700_000_000_033_333_333
PIXELS = np.zeros((20, 30), np.uint8)


def read(folder, text, stamped=True, name="", cameras=("left", "right")):
    """The labels of the left camera's frame 1."""
    (path := folder / "truth.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    with closing(Boxes(path, cameras, stamped)) as boxes:
        labels = boxes.labels(Frame("left", STAMP if stamped else 33_333_333, PIXELS, name=name), 1)
        boxes.warnings()
        return labels


@pytest.mark.parametrize(
    "text",
    [
        "frame,x,y,w,h,class\n1,1100.5,20,3,4,drone",
        "\ufeffframe,x,y,w,h,class\r\n\r\n1,1100.5,20,3,4,Drone \r\n,,,,,\r\n",
        "sep=;\nFlight 3;;\n\nFrame;X [px];Y (px);Width;Height;Label;;\n1,0;1.100,5;20;3;4;drone;;\n",
        "class\th\tw\ty\tx\tframe\tnotes\rdrone\t4\t3\t20\t1100,5\t1\tlow\r",
        '"frame", "x", "y", "w", "h", "class"\n"1", "1,100.50", "2.0E+1", "3", "4", "drone"\n',
        "# frame,x,y,w,h,class\n# by eye\n0,1,1,1,1,bird\n1,1100.5,20,3,4,drone\n",
        "frame,camera,x,y,w,h,class,track\n1,LEFT,1100.5,20,3,4,drone,-1\n1,right,5,5,3,4,bird,2\n",
        f"stamp_ns,x,y,w,h,class\n{STAMP},1100.5,20,3,4,drone\n{STAMP + 33_333_333},1,1,1,1,bird\n",
        "stamp_ns,x,y,w,h,class\n1700000000033330000,1100.5,20,3,4,drone\n",  # a spreadsheet keeps 15 digits
        "frame,stamp_ns,x,y,w,h,class\n1,1.7E+18,1100.5,20,3,4,drone\n2,1.7E+18,1,1,1,1,bird\n",
    ],
)
def test_a_file_is_read_as_people_save_it(tmp_path, text):
    assert read(tmp_path, text) == [Label("left", 1100.5, 20, 3, 4, "drone")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no column 'frame or stamp_ns'"),
        ("frame,x,y,w\n", "no column 'h'"),
        ("frame,x,x,y,w,h\n", "line 1: more than one column could be 'x'"),
        ("frame,x,y,w,h\n1,1,5,2,3,4\n", "line 2: has more cells"),
        ("frame,x,y,w,h\n1,1,2,3\n", "line 2: h is empty"),
        ("frame,x,y,w,h\n1,#DIV/0!,2,3,4\n", "line 2: x: expected a number"),
        ("frame,x,y,w,h\n1.5,1,2,3,4\n", "line 2: frame: expected a whole number"),
        ("frame,x,y,w,h\n1,1,2,-3,4\n", "line 2: w: -3 is not possible"),
        ("frame,x,y,w,h\n1,0.41,0.52,0.01,0.02\n", "look like shares of the picture"),
        ("frame;x;y;w;h\n1;1.234;2;3;4\n", "line 2: x: '1.234' may hold decimals or thousands"),
        ("stamp_ns,x,y,w,h\n1.7E+18,1,2,3,4\n", "line 2: stamp_ns: 1.7E+18 has lost digits"),
        ("stamp_ns,x,y,w,h\n1700000000.033,1,2,3,4\n", "in nanoseconds"),
        ("frame,camera,x,y,w,h\n1,top,1,2,3,4\n", "'top' is not among the recording's: left, right"),
        ("frame,x,y,w,h\n1,1,2,3,4\n1,1,2,3,4\n", "lines 2 and 3: the same box is given twice"),
        ("frame,x,y,w,h,track\n1,1,2,3,4,7\n1,9,2,3,4,7.0\n", "one track has two boxes"),
        ("frame,x,y,w,h\n2,1,2,3,4\n", "1 of 1 rows belong to no frame, the first on line 2; frames count from 0"),
        ("clip,frame,x,y,w,h\na,1,1,2,3,4\nb,1,9,2,3,4\n", "line 3: clip: 'b' follows 'a'"),
        ("frame,x,y,w,h\n1,1,2,3,4\n".encode("utf-16"), "not a CSV file in UTF-8"),
    ],
)
def test_what_cannot_be_read_for_sure_is_refused_by_line_and_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=r"truth\.csv") as error:
        read(tmp_path, text)
    assert cause in str(error.value)


def test_a_video_goes_by_frame_and_a_bag_by_stamp(tmp_path):
    text = f"frame,stamp_ns,x,y,w,h\n1,5,10,2,3,4\n7,{STAMP},20,2,3,4\n"
    assert [read(tmp_path, text, stamped)[0].x for stamped in (False, True)] == [10, 20]


def test_a_frame_may_be_named_by_its_image_and_be_empty(tmp_path):
    assert read(tmp_path, "frame,x,y,w,h\nimages\\Misc_7.png,,,,\n", False, "Misc_7") == []
    assert read(tmp_path, "frame,x,y,w,h\n007.png,,,,\n", False, "007") == []


@pytest.mark.parametrize(("first", "warned"), [(0, True), (1, False)])
def test_images_numbered_otherwise_than_the_frames_are_pointed_out(tmp_path, first, warned):
    (tmp_path / "truth.csv").write_text("frame,x,y,w,h\n1,1,2,3,4\n")
    with closing(Boxes(tmp_path / "truth.csv", ["a"], False, first)) as boxes:
        for index in range(3):
            boxes.labels(Frame("a", index, PIXELS, name=f"000{index + 1}"), first + index)
        assert ["--first-frame" in warning for warning in boxes.warnings()] == [True] * warned


@given(st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=5), st.sampled_from([".,", ",.", ", ", ".'"]))
def test_numbers_survive_any_locale(tmp_path_factory, thousandths, marks):
    numbers = [0.125, *(each / 1000 for each in thousandths)][::-1]
    cells = [f"{number:,.3f}".translate(str.maketrans(".,", marks)) for number in numbers]
    (path := tmp_path_factory.getbasetemp() / "numbers.csv").write_text("x;y\n" + "".join(f"{c};1\n" for c in cells))
    assert [row.number("x") for row in Table(path, {"x": (), "y": ()}, "xy")] == numbers


def test_masks_are_found_by_name_or_number_and_checked(tmp_path):
    mask = PIXELS.copy()
    mask[2:4, 5:8], mask[10, 10] = 1, 2
    for name, pixels in (("Misc_1_pixels0", mask), ("0007", mask * 127), ("small", mask[:15])):
        cv2.imwrite(str(tmp_path / f"{name}.png"), pixels)
    masks = Masks(tmp_path, ["a"])
    found = masks.mask(Frame("a", 0, PIXELS, name="Misc_1"), 0)
    assert masks.labels("a", found) == [Label("a", 5, 2, 3, 2), Label("a", 10, 10, 1, 1)]
    assert masks.mask(Frame("a", 0, PIXELS), 7)[10, 10]
    assert masks.mask(Frame("a", 0, PIXELS), 8) is None
    with pytest.raises(InputError, match="the mask is 30x15, but its frame is 30x20"):
        masks.mask(Frame("a", 0, PIXELS, name="small"), 0)
