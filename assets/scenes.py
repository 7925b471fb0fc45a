"""The pictures that teach a detector to find tubers on any table."""

from tubergrade.assets.matte import matte
from tubergrade.assets.split import split
from tubergrade.datasets.settings import SceneSettings
from tubergrade.workspace.context import StepContext
from tubergrade.workspace.outputs import PREVIEW
from tubergrade.workspace.step import step
from tubergrade.workspace.summaries import ScenesSummary

_MOST_TRAINING, _MOST_VALIDATION = 3000, 400  # photos
_FEWEST_CHECKED = 50  # views of validation photos


@step(deps=[split, matte], params=SceneSettings, is_light=True)
def scenes(context: StepContext, settings: SceneSettings) -> ScenesSummary:
    """Cut the training tubers out, and lay them on random grounds in any number and size."""
    from tubergrade.core.images import write_image
    from tubergrade.core.samples import read_samples, spread
    from tubergrade.datasets.packs import pack_folder
    from tubergrade.datasets.scenes.writing import ANY_TUBER, cleanest, write_parts, write_scenes
    from tubergrade.reporting.drawing import sheet_of_samples
    from tubergrade.workspace.datasets import list_pictures, outlined_splits

    if not settings.count:
        return ScenesSummary()
    train, val = outlined_splits(context, context.batches, ("train", "val"))
    seed, loose = settings.seed, context.scratch
    views, close_ups = write_parts(spread(train, _MOST_TRAINING), settings.count // 4, seed, loose)
    val_views, val_close_ups = write_parts(spread(val, _MOST_VALIDATION), _FEWEST_CHECKED, seed, loose)
    cutouts = cleanest(close_ups)
    laid_out = write_scenes(cutouts, settings.count, seed, loose)

    pack_folder(loose, context.out / "pictures.zip")
    list_pictures(context.out, "finder", train=[*laid_out, *views], val=val_views)
    list_pictures(context.out, "classifier", train=close_ups, val=val_close_ups)
    first = read_samples(context.out / "finder" / "train", loose, limit=settings.count)
    write_image(context.out / PREVIEW, sheet_of_samples(first, [ANY_TUBER]))
    return ScenesSummary(scenes=len(laid_out), views=len(views), close_ups=len(close_ups), cutouts=len(cutouts))
