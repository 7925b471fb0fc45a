"""Box labels, as tools and people leave them."""

import numpy as np
import pytest
from builders import BOX, YOLO_ROW, encoded, photo, pixels, voc
from PIL import Image, ImageOps

from tubergrade.core.errors import TubergradeError
from tubergrade.core.images import read_rgb

ROT = [("rot", BOX)]
CREATEML = [
    {"image": "a.jpg", "annotations": [{"label": "rot", "coordinates": {"x": 30, "y": 32, "width": 40, "height": 24}}]}
]
COCO = {
    "images": [{"id": 7, "file_name": "C:\\old\\a.jpg", "width": 80, "height": 60}],
    "categories": [{"id": 0, "name": "unused"}, {"id": 3, "name": "rot"}],
    "annotations": [{"image_id": 7, "category_id": 3, "bbox": [10, 20, 40, 24]}],
}
STOCK = "dog\nperson\ncat\ntv\ncar\nmeatballs\nmarinara sauce\ntomato soup\nchicken noodle soup\nfrench onion soup\n"
STOCK += "chicken breast\nribs\npulled pork\nhamburger\ncavity\n"


@pytest.mark.parametrize(
    ("image", "labels"),
    [
        ("a.jpg", {"a.xml": voc()}),
        ("a.jpg", {"a.json": CREATEML}),
        ("a.jpg", {"_annotations.coco.json": COCO}),
        ("a.jpg", {"a.txt": f"15 {YOLO_ROW}", "classes.txt": STOCK + "rot"}),
        ("a.jpg", {"a.txt": "0 0.125 0.333333333 0.625 0.333333333 0.4 0.733333333", "classes.txt": "rot"}),
        ("a.jpg", {"a.txt": f"\ufeff\r\n1\t{YOLO_ROW} \r\n\r\n", "classes.txt": "\ufeffhealth\r\n Rot \r\n"}),
        ("a.jpg", {"a.xml": voc(), "a.txt": f"0 {YOLO_ROW}", "classes.txt": "rot"}),
        ("train/images/a.jpg", {"train/labels/a.txt": f"1 {YOLO_ROW}", "data.yaml": "names: [no, rot]"}),
        ("images/val/a.jpg", {"labels/val/a.txt": f"4 {YOLO_ROW}", "data.yaml": "names:\n  4: rot"}),
        ("set/JPEGImages/a.jpg", {"set/Annotations/a.xml": voc()}),
        ("土豆/é 1.JPG", {"土豆/e\u0301 1.xml": voc()}),
        ("a.webp.jpg", {"a.webp.xml": voc()}),
        ("a.jpg", {"a.xml": voc(size=(0, 0))}),
        ("a.jpg", {"a.xml": voc(head="<filename>b.jpg</filename><path>/no/such/b.jpg</path>")}),
        ("a.jpg", {"a.xml": voc((" ROT ", (50.0, 44, 10, "2e1")))}),
        ("a.jpg", {"a.xml": ("\ufeff" + voc().replace("\n", "\r\n\t")).encode()}),
        ("a.jpg", {"a.xml": ('<?xml version="1.0" encoding="UTF-16"?>' + voc()).encode("utf-16")}),
    ],
)
def test_each_form_gives_the_same_box(read, image, labels):
    assert read({image: photo(), **labels}).tubers == {image: ROT}


@pytest.mark.parametrize("form", ["PNG", "WEBP"])
def test_a_photo_is_read_by_its_content(read, form):
    assert read({"a.jpg": photo(form=form), "a.xml": voc(size=(0, 0))}).tubers == {"a.jpg": ROT}


def test_voc_is_read_by_tag(read):
    part = "<part><name>eye</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>5</xmax><ymax>5</ymax></bndbox></part>"
    box = "<bndbox><ymax>61.5</ymax><xmax>80</xmax><ymin>0</ymin><xmin>-2</xmin></bndbox>"
    xml = f"<annotation><object>{part}<difficult>1</difficult>{box}<name>rot</name></object></annotation>"
    assert read({"a.jpg": photo(), "a.xml": xml}).tubers == {"a.jpg": [("rot", (0, 0, 80, 60))]}


def test_a_box_with_no_area_is_reported_and_the_others_stay(read):
    result = read({"a.jpg": photo(), "a.xml": voc(("rot", BOX), ("health", (5, 5, 5, 9)))})
    assert result.tubers == {"a.jpg": ROT}
    assert "no area" in result.problems["a.xml"]


def rotated(orientation):
    """A stored photo that is white in BOX."""
    stored = np.zeros((60, 80, 3), np.uint8)
    stored[20:44, 10:50] = 255
    return encoded(stored, "PNG", orientation)


def lands_on_the_tuber(sample):
    x0, y0, x1, y1 = map(int, sample.tubers[0].box)
    rgb = read_rgb(sample.image)
    return rgb[y0:y1, x0:x1].min() == 255 and np.count_nonzero(rgb[..., 0]) == (x1 - x0) * (y1 - y0)


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize("drawn_on", ["upright", "stored"])
def test_boxes_land_on_the_tuber_under_exif_rotation(read, tmp_path, orientation, drawn_on):
    (tmp_path / "a.png").write_bytes(rotated(orientation))
    shown = Image.open(tmp_path / "a.png")
    shown = ImageOps.exif_transpose(shown) if drawn_on == "upright" else shown
    size_decides = orientation > 4
    files = {"a.png": rotated(orientation), "a.xml": voc(("rot", shown.getbbox()), size=shown.size)}
    result = read(files, batch={} if size_decides or drawn_on == "upright" else {"drawn_on": "stored"})
    assert lands_on_the_tuber(result.samples[0])
    assert ("EXIF" in result.problems.get("a.png", "")) != size_decides


def test_classes_are_mapped_by_name_in_each_folder(read):
    first = {"x/a.jpg": photo(), "x/a.txt": f"0 {YOLO_ROW}", "x/classes.txt": "rot\nhealth"}
    second = {"y/a.jpg": photo(1), "y/a.txt": f"0 {YOLO_ROW}", "y/classes.txt": "health\nrot"}
    result = read(first | second)
    assert result.tubers == {"x/a.jpg": ROT, "y/a.jpg": [("health", BOX)]}
    assert result.samples[0].key != result.samples[1].key


def test_an_alias_leads_to_its_class(read):
    assert read({"a.jpg": photo(), "a.xml": voc(("Rotten", BOX))}, aliases={"rotten": "rot"}).tubers == {"a.jpg": ROT}


def test_one_error_lists_every_problem_with_its_fix(read):
    files = {"a.jpg": photo(), "a.xml": voc(("rotten", BOX)), "b.jpg": photo(1), "b.txt": f"3 {YOLO_ROW}"}
    files |= {"classes.txt": "rot", "c.jpg": photo(2), "c.png": photo(3, form="PNG"), "c.xml": voc()}
    files |= {"d.jpg": photo(4), "d.xml": voc(("health", BOX)), "d.txt": f"0 {YOLO_ROW}", "e.jpg": b""}
    with pytest.raises(TubergradeError) as error:
        read(files)
    for text in ('add `"rotten": "rot"`', "line 1 has class 3", "c.jpg and c.png", "d.txt and d.xml", "file is empty"):
        assert text in str(error.value)


def test_gbk_names_are_right_or_refused(read):
    xml = ('<?xml version="1.0" encoding="GBK"?>' + voc(("腐烂", BOX))).encode("gbk")
    files = {
        "a.jpg": photo(),
        "a.txt": f"0 {YOLO_ROW}",
        "classes.txt": "腐烂".encode("gbk"),
        "b.jpg": photo(1),
        "b.xml": xml,
    }
    with pytest.raises(TubergradeError, match=r"classes.txt is not utf-8.*day1: \{encoding: gbk"):
        read(files, classes=["腐烂"])
    tubers = read(files, classes=["腐烂"], batch={"encoding": "gbk"}).tubers
    assert tubers == {"a.jpg": [("腐烂", BOX)], "b.jpg": [("腐烂", BOX)]}


def test_an_empty_label_is_a_negative_and_no_label_is_left_out(read):
    result = read({"a.jpg": photo(), "a.txt": "", "b.jpg": photo(1)})
    assert result.tubers == {"a.jpg": []}
    assert result.problems["b.jpg"].startswith("unlabelled")
    assert result.done.faulty_share == 0


def test_broken_photos_are_set_aside_and_litter_is_ignored(read):
    whole = photo(size=(400, 300))
    files = {"a.jpg": photo(), "a.xml": voc(), "half.jpg": whole[: len(whole) // 2], "half.xml": voc(), "zero.jpg": b""}
    litter = {"._a.jpg": b"\0\5", "Thumbs.db": b"x", "labels.cache": b"\x80\x04", "__MACOSX/a.xml": "<"}
    result = read(files | litter)
    assert result.tubers == {"a.jpg": ROT}
    assert "truncated" in result.problems["half.jpg"] and "empty" in result.problems["zero.jpg"]
    assert all(result.problems[name].startswith("ignored") for name in litter)
    assert result.done.faulty_share == pytest.approx(3 / 5)


def test_an_entity_bomb_is_refused(read):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    result = read({"a.jpg": photo(), "a.xml": f'<!DOCTYPE a [<!ENTITY e0 "ha">{entities}]>' + voc(("&e10;", BOX))})
    assert not result.samples and "entit" in result.problems["a.xml"]


def test_a_photo_past_the_pixel_limit_is_refused(read):
    result = read({"a.png": encoded(Image.new("1", (12_000, 10_000))), "a.xml": voc()})
    assert "110 megapixels" in result.problems["a.png"]


@pytest.mark.parametrize("mode", ["L", "CMYK", "RGBA", "P", "I;16"])
def test_every_colour_mode_gives_the_right_rgb(tmp_path, mode):
    grey = mode in ("L", "I;16")
    rgb = pixels()[..., [0, 0, 0]] if grey else pixels() // 51 * 51
    image = (
        Image.fromarray(rgb[..., 0].astype(np.uint16) * 257) if mode == "I;16" else Image.fromarray(rgb).convert(mode)
    )
    (path := tmp_path / "a").write_bytes(encoded(image, "JPEG" if mode == "CMYK" else "PNG", quality=100))
    assert np.abs(read_rgb(path).astype(int) - rgb).max() <= 2


@pytest.mark.parametrize("text", ["image,Lot\na.jpg,007\n", "\ufeffDay 1\r\n\r\nFile ; LOT\r\na;007\r\n;\r\n"])
def test_metadata_stays_text(read, text):
    assert read({"a.jpg": photo(), "a.xml": voc(), "metadata.csv": text}).samples[0].metadata == {"lot": "007"}
