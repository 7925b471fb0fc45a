"""A grader as an MLflow model. MLflow keeps a copy of this file and runs it, so nothing is pickled."""

from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel, PythonModelContext

from tubergrade.core.images import BadImageError, read_rgb
from tubergrade.grading.columns import cells_of, columns_of
from tubergrade.grading.grader import Grader


class ServedGrader(PythonModel):
    """From a column `image` of photo files' bytes to a row for each tuber, whose `image` is its photo's position."""

    _skip_type_hint_validation = True

    def load_context(self, context: PythonModelContext) -> None:
        self.grader = Grader.load(context.artifacts["grader"])
        self.columns = columns_of(self.grader)

    def predict(self, context: Any, model_input: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        rows = []
        for position, data in enumerate(model_input["image"]):
            try:
                rgb = read_rgb(data)
            except BadImageError as error:
                raise MlflowException.invalid_parameter_value(f"image {position}: {error.reason}") from None
            for number, tuber in enumerate(self.grader.grade(rgb), 1):
                rows.append({"image": position, "tuber": number, **cells_of(tuber, self.columns)})
        # As objects, so that what was not measured is null in JSON rather than NaN.
        return pd.DataFrame(rows, columns=["image", "tuber", *(column.name for column in self.columns)], dtype=object)


set_model(ServedGrader())
