"""The script that MLflow logs, as a model from code, beside a model file."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

OUTPUTS = ("vectors", "labels", "probabilities", "topics")


class ServedModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        # Last on the path, so that the logged source never hides an installed package.
        sys.path.append(str(Path(context.artifacts["package"]).parent))
        import textsmm

        self.model = textsmm.load(context.artifacts["model"])

    # The input may also be a list or a dict, but with any other hint MLflow warns or converts it.
    def predict(self, context: Any, model_input: pd.DataFrame, params: dict[str, Any] | None = None) -> Any:
        """One answer for each text of a list, or each row of a table with the columns that it learnt from."""
        try:
            return self._answer(model_input, (params or {}).get("output", "vectors"))
        except ValueError as error:  # The server shows the message of no other kind.
            raise MlflowException.invalid_parameter_value(str(error)) from error

    def _answer(self, model_input: Any, output: str) -> Any:
        if output not in OUTPUTS:
            raise ValueError(f"output must be one of {', '.join(OUTPUTS)}, not {output!r}")
        if not len(table := _table(model_input)):  # Without a row, JSON names no columns.
            return []
        if output == "labels":
            return self.model.predict(table)
        if output == "probabilities":
            return pd.DataFrame(self.model.predict_proba(table), columns=self.model.classes)
        if output == "topics":
            return self.model.assign_topics(table)
        vectors = self.model.transform(table)
        return vectors.toarray() if hasattr(vectors, "toarray") else vectors


def _table(given: Any) -> pd.DataFrame:
    """The server hands over a request's JSON with an array in the place of each list and each single cell."""
    if isinstance(given, dict):
        given = {name: np.atleast_1d(column) for name, column in given.items()}
    table = pd.DataFrame([given] if np.isscalar(given) or getattr(given, "ndim", 1) == 0 else given)
    return table.map(lambda cell: cell.item() if isinstance(cell, np.ndarray) and not cell.ndim else cell)


set_model(ServedModel())
