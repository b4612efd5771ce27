import pytest

from ir_perception.errors import InputError
from ir_training.classification import footage
from ir_training.halmstad import Box

LABELS = "clip,frame,class,x,y,w,h\na,0,möwe,1,2,3,4\nb,7,kite,5,6,7,8.5\n"


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def boxed(folder, text):
    touch(folder, "clips/a.mp4", "clips/b.mp4")
    (folder / "labels.csv").write_bytes(text.encode())
    return folder


@pytest.mark.parametrize(
    "text",
    [
        LABELS,
        "\ufeff" + LABELS.replace("\n", "\r\n"),
        "Flights\n" + LABELS.replace(",", ";").replace("8.5", "8,5"),
        LABELS.replace(",", ", ") + "\n,,,,,,\n",
        LABELS.replace("clip,frame", "Clip,Frame").replace("\n", ",note\n").replace("a,0", "a.mp4,0.0"),
    ],
)
def test_boxes_as_spreadsheets_save_them(tmp_path, text):
    found = footage.labelled(boxed(tmp_path, text))
    assert [each.boxes for each in found] == [{0: [Box(1, 2, 3, 4, "möwe")]}, {7: [Box(5, 6, 7, 8.5, "kite")]}]


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "clip"),
        (LABELS.replace("class", "kind"), "class"),
        (LABELS.replace("8.5", "8,5"), "line 3"),
        (LABELS.replace("8.5", "tall"), "line 3.*h"),
        (LABELS.replace("b,7", "b,-7"), "line 3.*frame"),
        (LABELS.replace("b,7", "c,7"), "clip 'c' is not in"),
    ],
)
def test_bad_boxes_are_refused_by_name(tmp_path, text, message):
    with pytest.raises(InputError, match=f"labels.csv.*{message}"):
        footage.labelled(boxed(tmp_path, text))


def test_test_clips_reach_neither_training_nor_pretraining(tmp_path):
    (boxed(tmp_path, LABELS) / "scenes.csv").write_text("clip,split\na,train\nb,test\n")
    assert [each.name for each in footage.labelled(tmp_path)] == ["a.mp4"]
    assert [each.path.name for each in footage.unlabelled(tmp_path)] == ["a.mp4"]
    assert [each.name for each in footage.labelled(tmp_path, "test")] == ["b.mp4"]


def test_a_folder_for_each_class(tmp_path):
    touch(tmp_path, "gull/10.png", "gull/2.PNG", "gull/._2.png", "gull/Thumbs.db", "notes.txt")
    touch(
        tmp_path,
        "kite/day/a.mp4",
        "kite/frames/0.png",
        "kite/frames/1.png",
        "kite/bag/metadata.yaml",
        "kite/bag/a.mcap",
    )
    assert [(each.name, each.label, each.still) for each in footage.labelled(tmp_path)] == [
        ("gull/2.PNG", "gull", True),
        ("gull/10.png", "gull", True),
        ("kite/bag", "kite", False),
        ("kite/day/a.mp4", "kite", False),
        ("kite/frames", "kite", False),
    ]


@pytest.mark.parametrize("find", [footage.labelled, footage.unlabelled, footage.pictures])
@pytest.mark.parametrize("name", ["", "missing"])
def test_a_folder_with_nothing_is_refused(tmp_path, find, name):
    with pytest.raises(InputError, match=str(tmp_path / name)):
        find(tmp_path / name)
