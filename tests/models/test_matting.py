import numpy as np
import pytest
from builders import encoded, photo, voc, write
from commands import run_here, tubergrade
from scipy import ndimage, sparse
from scipy.sparse.linalg import spsolve

from tubergrade import matte
from tubergrade.core.errors import TubergradeError
from tubergrade.core.geometry import crop, window_around
from tubergrade.core.images import read_mask, write_image
from tubergrade.matting import solver
from tubergrade.synthetic.scene import render_scene
from tubergrade.workspace.workspace import Workspace


def one_tuber(seed, size=(640, 480)):
    scene = render_scene(np.random.default_rng(seed), size)
    box = next(box for box, label in scene.tubers if label != "sprouting")
    true = np.zeros(scene.mask.shape, bool)
    crop(true, box)[:] = crop(scene.mask, box) > 0
    return scene.rgb, box, true


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


@pytest.mark.parametrize("seed", range(8))
def test_a_box_gives_the_tubers_outline(seed):
    rgb, box, true = one_tuber(seed)
    alpha = matte(rgb, box=box)
    assert alpha.shape == true.shape and 0 <= alpha.min() < alpha.max() <= 1
    assert overlap(alpha > 0.5, true) > 0.97


def test_a_small_trimap_gives_the_closed_form_solution():
    """Against Levin's equation 12, built window by window and solved directly."""
    rgb, box, true = one_tuber(1, (160, 120))
    rgb, true = (crop(pixels, window_around(box, 0.2, (160, 120))) for pixels in (rgb, true))
    trimap = (ndimage.binary_erosion(true, iterations=3) * 1.0 + ndimage.binary_dilation(true, iterations=3)) / 2
    windows = np.lib.stride_tricks.sliding_window_view(np.arange(true.size).reshape(true.shape), (3, 3)).reshape(-1, 9)
    colours = rgb.reshape(-1, 3)[windows] / 255
    colours -= colours.mean(1, keepdims=True)
    inverses = np.linalg.inv((colours.mT @ colours + solver.EPSILON * np.eye(3)) / 9)
    weights = np.eye(9) - (1 + colours @ inverses @ colours.mT) / 9
    laplacian = sparse.csr_array((weights.ravel(), (windows.repeat(9, 1).ravel(), np.tile(windows, 9).ravel())))
    expected, unknown = trimap.ravel().copy(), trimap.ravel() == 0.5
    expected[unknown] = spsolve(laplacian[unknown][:, unknown], -laplacian[unknown][:, ~unknown] @ expected[~unknown])
    assert np.abs(matte(rgb, trimap=trimap).ravel() - expected.clip(0, 1)).max() < 1e-3


def test_scribbles_from_the_command_line(tmp_path):
    rgb, box, true = one_tuber(2)
    strokes = np.full(true.shape, 128, np.uint8)
    strokes[~ndimage.binary_dilation(true, iterations=25)], strokes[ndimage.binary_erosion(true, iterations=25)] = (
        0,
        255,
    )
    write_image(tmp_path / "a.png", rgb)
    write_image(tmp_path / "s.png", strokes)
    for seeds in (["--scribbles", "s.png"], ["--box", ",".join(map(str, box))]):
        tubergrade(tmp_path, "matte", "a.png", *seeds, "--out", "alpha.png")
        assert overlap(read_mask(tmp_path / "alpha.png") > 127, true) > 0.97


def test_a_box_outside_the_photo_is_an_error():
    with pytest.raises(TubergradeError, match="covers under 3x3"):
        matte(np.zeros((50, 50, 3), np.uint8), box=(60, 0, 90, 20))


def test_a_tuber_that_will_not_converge_is_reported_and_the_step_goes_on(tmp_path, monkeypatch):
    mask = np.pad(np.ones((24, 40), np.uint8), ((20, 16), (10, 30)))
    write(
        tmp_path / "b",
        {"a.jpg": photo(), "a.xml": voc(), "b.jpg": photo(1), "b.xml": voc(), "b_mask.png": encoded(mask)},
    )
    tubergrade(tmp_path, "init", "w")
    tubergrade(tmp_path / "w", "add", tmp_path / "b")
    workspace = Workspace.find(tmp_path / "w")
    for step in ("ingest", "convert"):
        run_here(workspace, f"{step}@b")
    monkeypatch.setattr(solver, "MAX_ITERATIONS", 1)
    summary = run_here(workspace, "matte@b").model_dump()
    assert summary["from_labels"] == summary["failed"] == 1
    assert summary["failures"][0].startswith("a.jpg: the tuber at (10, 20): matting did not converge")
