"""Every model by its name. A builder imports torch in its body, so that listing the names stays quick."""

import difflib
from collections.abc import Callable
from importlib import import_module
from typing import Any, Literal

from tubergrade.core.errors import TubergradeError

Kind = Literal["detector", "segmenter"]
Builder = Callable[[Any, int], Any]  # from a recipe and the number of classes
_CATALOGUES = {
    "detector": "tubergrade.models.detection.catalogue",
    "segmenter": "tubergrade.models.segmentation.catalogue",
}
_BUILDERS: dict[str, dict[str, Builder]] = {"detector": {}, "segmenter": {}}


def register_segmenter[AnyBuilder: Builder](*names: str) -> Callable[[AnyBuilder], AnyBuilder]:
    """Register a function that builds a segmenter, so that a variant can name it as its `model`.

    The function takes the variant's recipe and the number of classes. Its network turns a batch of RGB crops
    (B, 3, S, S), with values from 0 to 1, into logits (B, classes, S, S): background, sound surface, then each defect.

    Args:
        names: What `model` may call it.

    Example:
        ```python
        @register_segmenter("linknet")
        def linknet(recipe, classes):
            import segmentation_models_pytorch as smp

            return smp.Linknet("resnet18", encoder_weights=None, classes=classes)
        ```
    """
    return _register("segmenter", names)


def register_detector[AnyBuilder: Builder](*names: str) -> Callable[[AnyBuilder], AnyBuilder]:
    """Register a function that builds a detector, so that a variant can name it as its `model`.

    The function takes the variant's recipe and the number of classes, and returns an Ultralytics `DetectionModel`.

    Args:
        names: What `model` may call it.

    Example:
        ```python
        @register_detector("yolov8n-p2")
        def with_a_finer_level(recipe, classes):
            from ultralytics.nn.tasks import DetectionModel

            return DetectionModel("yolov8n-p2.yaml", nc=classes, verbose=False)
        ```
    """
    return _register("detector", names)


def model_names(kind: Kind) -> list[str]:
    import_module(_CATALOGUES[kind])
    return list(_BUILDERS[kind])


def builder_of(kind: Kind, name: str) -> Builder:
    names = model_names(kind)
    if name not in names:
        prefixed = [known for known in names if known.endswith(f":{name}")]
        closest = (prefixed or difflib.get_close_matches(name, names, 1, 0))[0]
        raise TubergradeError(
            f"no model is called '{name}'; the closest is '{closest}', and `tubergrade models` lists all"
        )
    return _BUILDERS[kind][name]


def _register[AnyBuilder: Builder](kind: Kind, names: tuple[str, ...]) -> Callable[[AnyBuilder], AnyBuilder]:
    if not names or not all(isinstance(name, str) for name in names):
        raise TubergradeError(f'a model needs a name, as in @register_{kind}("my-net")')

    def register(builder: AnyBuilder) -> AnyBuilder:
        import_module(_CATALOGUES[kind])
        for name in names:
            if name in _BUILDERS[kind] and _BUILDERS[kind][name].__module__ == _CATALOGUES[kind]:
                raise TubergradeError(f"tubergrade has a {kind} called '{name}'; choose another name")
            _BUILDERS[kind][name] = builder
        return builder

    return register
