"""What each labelling tool exports is read as it meant it, or refused by name."""

import json
import re

import cv2
import numpy as np
import pytest
from builders import BOX, YOLO_ROW, coco, encoded, labelme, marks, oval, photo, pixels, voc
from hypothesis import given
from hypothesis import strategies as st

from tubergrade.core.errors import TubergradeError
from tubergrade.core.images import read_mask, read_rgb
from tubergrade.datasets.formats.label_file import LabelFile
from tubergrade.datasets.formats.table import read_labels
from tubergrade.datasets.formats.yolo import ClassList

ROT = [("rot", BOX)]
PER_CENT = {"x": 12.5, "y": 100 / 3, "width": 50, "height": 40}  # BOX
SIZE = {"original_width": 80, "original_height": 60}
CVAT_BOX = '<box label="rot" xtl="10" ytl="20" xbr="50" ybr="44"/>'
# A box of 40x16 about (40, 30), turned 30 degrees clockwise, and the box of the ellipse inside it.
TURNED = cv2.boxPoints(((40, 30), (40, 16), 30)).astype(float)[[1, 2, 3, 0]]
IN_TURNED = (22.22, 17.83, 57.78, 42.17)


def cvat(*shapes):
    image = f'<image id="0" name="task/a.jpg" width="80" height="60">{"".join(shapes)}</image>'
    return f"<annotations><version>1.1</version><meta/>{image}</annotations>"


def task(*values, image="/data/upload/3/0a1b2c3d-a.jpg"):
    results = [SIZE | {"id": value.pop("id", f"r{number}"), "value": value} for number, value in enumerate(values)]
    return {"id": 1, "data": {"image": image}, "annotations": [{"result": results}]}


def voc_object(inside):
    return f"<annotation><object><name>rot</name>{inside}</object></annotation>"


def yolo(text, **more):
    return {"a.txt": text, "classes.txt": "rot"} | more


def runs_of(mask):
    return np.diff([0, *np.flatnonzero(np.diff(mask.ravel(), prepend=False)), mask.size]).tolist()


def brush(mask):
    """Label Studio's packing of an RGBA canvas, with runs of one value only."""
    runs = "".join(f"1{0:02b}{4 * run - 1:016b}{255 * (n % 2):08b}" for n, run in enumerate(runs_of(mask)))
    bits = f"{4 * mask.size:032b}{7:05b}{'1111' * 4}{runs}"
    return np.packbits([int(bit) for bit in bits]).tolist()


SAME_BOX = {
    "cvat": {"annotations.xml": cvat('<tag label="week 1"/>', CVAT_BOX)},
    "label studio": {"p.json": [task(PER_CENT | {"rotation": 0, "rectanglelabels": ["rot"]})]},
    "local files": {"p.json": [task(PER_CENT | {"labels": ["rot"]}, image="/data/local-files/?d=day%201/a.jpg")]},
    "two tools": {"p.json": [task(PER_CENT | {"id": "x"}, PER_CENT | {"id": "x", "labels": ["rot"]})]},
    "json-min": {"p.json": [{"id": 1, "annotation_id": 1, "img": "a.jpg", "l": [PER_CENT | {"labels": ["rot"]}]}]},
    "uploaded yolo": {
        "labels/0a1b2c3d-a.txt": f"0 {YOLO_ROW}",
        "notes.json": {"categories": [{"id": 0, "name": "rot"}]},
    },
    "tensorflow": {"_annotations.csv": "filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,80,60,rot,10,20,50,44"},
    "spreadsheet": {"b.csv": "\ufeffBoxes\r\n\r\nImage;Label;XMin;YMin;XMax;YMax\r\na.jpg;rot;10,0;20;50;44\r\n;;;;;"},
    "make-sense": {"b.csv": "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name\nrot,10,20,40,24,a.jpg"},
    "open images": {"b.csv": "ImageID,LabelName,XMin,XMax,YMin,YMax\na,rot,0.125,0.625,0.333333,0.733333"},
    "retinanet": {"b.csv": "/data/a.jpg,10,20,50,44,rot"},
    "commas": yolo("0," + YOLO_ROW.replace(" ", ",")),
    "commas and spaces": yolo("0, " + YOLO_ROW.replace(" ", ", ")),
    "decimal commas": yolo("0 " + YOLO_ROW.replace(".", ",")),
    "semicolons": yolo("0;" + YOLO_ROW.replace(".", ",").replace(" ", ";")),
    "confidence": yolo(f"0 {YOLO_ROW} 0.91"),
    "track": yolo(f"0 {YOLO_ROW} 0"),
    "json-min with two tools": {
        "p.json": [{"id": 1, "annotation_id": 1, "i": "a.jpg", "r": [PER_CENT], "l": [PER_CENT | {"labels": ["rot"]}]}]
    },
    "pose": yolo(f"0 {YOLO_ROW} 0.2 0.5 2 0.6 0.5 1"),
    "declared pose": {"a.txt": f"0 {YOLO_ROW} 0.2 0.5 0.6 0.5", "pose.yaml": "kpt_shape: [2, 2]\nnames: [rot]"},
    "labels.txt": {"a.txt": f"0 {YOLO_ROW}", "labels.txt": "rot"},
    "potato.names": {"a.txt": f"0 {YOLO_ROW}", "potato.names": "rot"},
    "blank line counted": {"a.txt": f"2 {YOLO_ROW}", "classes.txt": "health\n\nrot\ntuber"},
    "blank line skipped": {"a.txt": f"1 {YOLO_ROW}", "classes.txt": "health\n\nrot\n\ntuber"},
    "notes": yolo(f"0 {YOLO_ROW}", **{"source.txt": "Week 12.", "a.json": {"iso": 100}, "plots.csv": "plot\n7"}),
    "voc decimal commas": {"a.xml": voc(("rot", ("10,0", 20, "50,00", 44)))},
    "a pixel off": {"a.xml": voc(size=(81, 59))},
    "ids as text": {"c.json": coco({"image_id": "1", "category_id": "1"})},
    "rectangle as polygon": {"c.json": coco({"segmentation": [[10, 20, 50, 20, 50, 44, 10, 44, 10, 20]]})},
}


@pytest.mark.parametrize("files", SAME_BOX.values(), ids=SAME_BOX)
def test_each_export_gives_the_same_box(read, files):
    result = read({"a.jpg": photo(), **files})
    assert result.tubers == {"a.jpg": ROT} and result.samples[0].tubers[0].outline is None
    assert result.done.faulty_share == 0


def test_rows_with_a_confidence_are_unverified(read):
    assert not read({"a.jpg": photo(), **SAME_BOX["confidence"]}).samples[0].verified
    assert read(yolo(f"0 {YOLO_ROW} 1")).samples[0].verified


TURNED_BOX = {
    "cvat": {"x.xml": cvat('<box label="rot" xtl="20" ytl="22" xbr="60" ybr="38" rotation="30.0"/>')},
    "cvat's coco": {"c.json": coco({"bbox": [20, 22, 40, 16], "attributes": {"rotation": 30}})},
    "cvat's voc": {
        "a.xml": voc(("rot", (20, 22, 60, 38))).replace(
            "</bndbox>",
            "</bndbox><attributes><attribute><name>rotation</name><value>30</value></attribute></attributes>",
        )
    },
    "rolabelimg": {
        "a.xml": voc_object("<robndbox><cx>40</cx><cy>30</cy><w>40</w><h>16</h><angle>0.523599</angle></robndbox>")
    },
    "yolo obb": yolo("0 " + " ".join(map(str, (TURNED / (80, 60)).ravel()))),
    "labelme": {"a.json": labelme(("rot", "oriented_rectangle", TURNED.tolist()))},
    "label studio": {
        "p.json": [
            task(
                {"x": TURNED[0, 0] / 0.8, "y": TURNED[0, 1] / 0.6, "width": 50, "height": 16 / 0.6}
                | {"rotation": 30, "rectanglelabels": ["rot"]}
            )
        ]
    },
}


@pytest.mark.parametrize("files", TURNED_BOX.values(), ids=TURNED_BOX)
def test_a_rotated_box_is_a_box_around_the_tuber_and_no_outline(read, files):
    ((tuber,),) = [sample.tubers for sample in read({"a.jpg": photo(), **files}).samples]
    assert tuber.box == pytest.approx(IN_TURNED, abs=0.02) and tuber.outline is None


SPOT = marks() == 2
POINTS = ";".join(f"{x},{y}" for x, y in oval())
RUNS = ", ".join(map(str, runs_of(SPOT[28:, 15:])))
VOC_POINTS = "".join(f"<x{n}>{x}</x{n}><y{n}>{y}</y{n}>" for n, (x, y) in enumerate(oval(), 1))
OUTLINE_AND_SPOT = {
    "cvat polygon": {
        "x.xml": cvat(
            f'<polygon label="rot" points="{POINTS}"/>',
            f'<mask label="scab" rle="{RUNS}" left="15" top="28" width="65" height="32"/>',
        )
    },
    "cvat ellipse": {
        "x.xml": cvat(
            '<ellipse label="rot" cx="30" cy="32" rx="12" ry="20" rotation="90"/>',
            '<box label="scab" xtl="20" ytl="30" xbr="30" ybr="36"/>',
        )
    },
    "cvat's crowds": {
        "c.json": coco(
            {"segmentation": [np.ravel(oval()).tolist()]},
            {"category_id": 2, "iscrowd": 1, "segmentation": {"size": [60, 80], "counts": runs_of(SPOT.T)}},
        )
    },
    "label studio polygon": {
        "p.json": [
            task(
                {"points": (np.array(oval()) / (0.8, 0.6)).tolist(), "polygonlabels": ["rot"]},
                {"format": "rle", "rle": brush(SPOT), "brushlabels": ["scab"]},
            )
        ]
    },
    "label studio ellipse": {
        "p.json": [
            task(
                {"x": 37.5, "y": 32 / 0.6, "radiusX": 25, "radiusY": 20, "ellipselabels": ["rot"]},
                {"x": 25, "y": 50, "width": 12.5, "height": 10, "rectanglelabels": ["scab"]},
            )
        ]
    },
    "roboflow's voc": {
        "a.xml": voc(("rot", BOX), ("scab", (20, 30, 30, 36))).replace(
            "</bndbox>", f"</bndbox><polygon>{VOC_POINTS}</polygon>", 1
        )
    },
}


@pytest.mark.parametrize("files", OUTLINE_AND_SPOT.values(), ids=OUTLINE_AND_SPOT)
def test_each_export_gives_the_same_outline_and_spot(read, files):
    result = read({"a.jpg": photo(), **files})
    assert result.tubers == {"a.jpg": ROT} and not result.problems
    assert result.samples[0].tubers[0].outline and ((read_mask(result.samples[0].mask) == 2) == SPOT).all()


ONE_BAD_SHAPE = [
    ({"c.json": coco({}, {"category_id": None, "id": 9})}, "annotation 9 has no category"),
    ({"c.json": coco({}, {"bbox": [0, 0, 70, 18], "iscrowd": 1})}, "is a crowd"),
    ({"c.json": coco({}, {"bbox": [1, 2, 30, 40, 15]})}, "rotated box of five numbers"),
    ({"c.json": coco({}, {"segmentation": {"size": [60, 80], "counts": [5, 5]}})}, "does not fit"),
    ({"a.json": labelme(("rot", "polygon", []), ("rot", "polygon", oval()))}, "fewer than three points"),
    ({"a.xml": voc(("rot", BOX), ("rot", (1, "", 5, 9)))}, "line 3 lacks its name, a coordinate"),
    ({"x.xml": cvat(CVAT_BOX, '<polyline label="rot" points="1,1;9,9"/>')}, "polyline on line 1 encloses nothing"),
    ({"p.json": [task(PER_CENT | {"labels": ["rot"]}, {"x": 1, "y": 1, "width": 1})]}, "encloses nothing"),
    ({"b.csv": "image,class,x1,y1,x2,y2\na.jpg,rot,10,20,50,44\na.jpg,,1,1,9,9"}, "row 3 has no class"),
    (yolo(f"checked by Anna\n0 {YOLO_ROW}"), "line 1 ('checked by Anna') is not a YOLO row"),
    (yolo(f"0 {YOLO_ROW}\n0 0.5 0.5 0.2 0.2 1.57"), "rotated boxes"),
    (yolo(f"0 {YOLO_ROW}\n0 {YOLO_ROW}"), "drawn twice"),
    ({"a.xml": voc(("health", BOX), ("rot", BOX))}, "'health' at (10, 20) is also labelled 'rot'"),
]


@pytest.mark.parametrize(("files", "text"), ONE_BAD_SHAPE)
def test_one_bad_shape_costs_that_shape(read, files, text):
    result = read({"a.jpg": photo(), **files})
    (problem,) = result.done.problems
    assert result.tubers == {"a.jpg": ROT} and problem.kind == "box set aside" and text in problem.message


NOTHING_USABLE = [
    ({"v.json": {"a.jpg9": {"regions": [{"shape_attributes": {}}]}}}, "VIA"),
    ({"ann/a.jpg.json": {"size": {}, "objects": [{"classTitle": "rot"}]}}, "Supervisely"),
    ({"d.json": {"dm_format_version": "1.0", "categories": {}, "items": []}}, "Datumaro"),
    ({"x.xml": '<annotations><track id="0"/></annotations>'}, "CVAT for images"),
    ({"p.csv": "annotation_id,image,label\n1,a.jpg,[]"}, "Label Studio's CSV"),
    ({"b.csv": "image,class,x,y,w,h\na.jpg,rot,1,2,3,4"}, "the corner or the centre"),
    ({"a.txt": "10 20 50 20 50 44 10 44 rot 0"}, "DOTA"),
    ({"a.txt": f"0 {YOLO_ROW}".encode("utf-16")}, "not UTF-8"),
    ({"_classes.csv": "filename, health, rot\na.jpg, 0, 1"}, "each whole photo"),
    ({"p.json": [task({"choices": ["rot"]})]}, "whole photo"),
    ({"p.json": [task() | {"annotations": [{"was_cancelled": True, "result": []}]}]}, "labels no photo"),
    ({"rot/b.jpg": photo(1), "sound/c.jpg": photo(2)}, "rot, sound may be classes"),
    ({"truth/a.png": encoded(marks())}, "rename their folder to masks"),
    ({"gt/gt.txt": "1,1,10,20,40,24,1,2,1.0"}, "MOT's text"),
    ({"task-1-annotation-1-by-1-tag-rot-0.png": encoded(marks())}, "export its JSON"),
    ({"instances/a.png": encoded(marks().astype(np.uint16) * 1001)}, "MOTS"),
    ({"a.json": labelme() | {"flags": {"rot": True}}}, "whole photo"),
    ({"p.json": [{"id": 1, "annotation_id": 1, "image": "a.jpg", "choice": "rot"}]}, "whole photo"),
    ({"boxes.xlsx": b"PK"}, "No format that is read fits boxes.xlsx"),
    ({}, "no label file"),
]


@pytest.mark.parametrize(("files", "text"), NOTHING_USABLE)
def test_a_batch_with_nothing_usable_names_the_cause(read, files, text):
    assert text in read({"a.jpg": photo(), **files}).done.unusable


def test_two_lists_that_disagree_are_refused(read):
    files = {"images/a.jpg": photo(), "labels/a.txt": f"0 {YOLO_ROW}", "data.yaml": "names: [rot, health]"}
    assert read(files | {"labels/classes.txt": "rot"}).tubers == {"images/a.jpg": ROT}
    with pytest.raises(TubergradeError, match="number the classes differently"):
        read(files | {"labels/classes.txt": "health"})


def test_boxes_that_belie_the_declared_size_are_upright_in_the_whole_file(read):
    document = coco({"bbox": [40, 20, 38, 24]}, {"image_id": 2}, size=(60, 80))
    document["images"].append(document["images"][0] | {"id": 2, "file_name": "b.jpg"})
    turned = {f"{name}.jpg": photo(n, (60, 80), orientation=6) for n, name in enumerate("ab")}
    result = read(turned | {"result.json": document})
    assert result.tubers == {"a.jpg": [("rot", (40, 20, 78, 44))], "b.jpg": ROT}
    assert result.problems["b.jpg"].startswith("rotated")


@pytest.mark.parametrize(
    ("files", "text"),
    [
        ({"a.txt": ""}, "no tuber"),
        ({"a.xml": voc(("rot", BOX), ("rot", (12, 20, 52, 44)))}, "nearly the same box"),
        ({"c.json": coco()}, "no tuber"),
        ({"c.json": coco({"attributes": {"occluded": True, "state": "green"}})}, "state = green is not read"),
        ({"c.json": coco({"segmentation": [[1, 1, 9, 1, 5, 9], [60, 40, 70, 40, 65, 50]]})}, "parts far apart"),
        ({"a.xml": voc(("rot", (10, 20, 120, 44)))}, "reaches past the photo"),
        ({"a.xml": voc(), "a.jpg": encoded(pixels() // 64, "JPEG")}, "nearly black"),
        ({"a.xml": voc(("rot", (60, 2, 78, 14))), "a_mask.png": encoded(marks())}, "a tuber that has no box"),
    ],
)
def test_what_is_suspect_is_used_and_noted(read, files, text):
    result = read({"a.jpg": photo(), **files})
    assert result.samples and text in result.problems["a.jpg"]


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channels", [[0], [0, 1, 2]])
def test_twelve_bits_in_a_file_of_sixteen_are_scaled(suffix, channels):
    rgb = pixels()[..., channels]
    data = cv2.imencode(suffix, rgb[..., ::-1].astype(np.uint16) * 16)[1].tobytes()
    assert np.abs(read_rgb(data).astype(int) - rgb).max() <= 1


WHOLE = [files for table in (SAME_BOX, OUTLINE_AND_SPOT) for files in table.values()]
TEXTS = [(name, text if isinstance(text, str) else json.dumps(text)) for files in WHOLE for name, text in files.items()]


@pytest.mark.parametrize(("name", "text"), TEXTS, ids=range(len(TEXTS)))
@given(data=st.data())
def test_no_damage_to_a_file_shows_a_python_error(name, text, data):
    word = data.draw(st.sampled_from(list(re.finditer(r'"[^"]*"|[\w.]+|\[[^][]*\]', text))))
    other = data.draw(st.sampled_from(["", "null", '"x"', "[]", "{}", "-1", "1e999", "[1]"]))
    damaged = (text[: word.start()] + other + text[word.end() :]).encode()
    file = LabelFile(damaged, name[name.rindex(".") :], "utf-8", lambda: ClassList("classes.txt", {0: "rot"}))
    try:
        said = [why for labels in read_labels(file) or () for why in labels.unread]
    except TubergradeError as error:
        said = [str(error)]
    assert not re.search("object (has|is)|NoneType|could not convert|Error", " ".join(said))
