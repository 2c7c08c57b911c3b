"""The script that MLflow logs, as a model from code, beside a model file: raw texts in, vectors out."""

from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

import textsmm


class ServedModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.model = textsmm.load(context.artifacts["model"])

    def predict(self, context: Any, model_input: pd.DataFrame, params: dict[str, Any] | None = None) -> Any:
        """One vector for each text, or one label if `params` is {"output": "labels"}."""
        output = (params or {}).get("output", "vectors")
        if output not in ("vectors", "labels"):
            raise ValueError(f"output must be 'vectors' or 'labels', not {output!r}")
        if model_input.shape[1] != 1:
            raise ValueError(f"send a list or one column of texts, not {model_input.shape[1]} columns")
        texts = model_input.iloc[:, 0].tolist()
        return self.model.transform(texts) if output == "vectors" else self.model.predict(texts)


set_model(ServedModel())
