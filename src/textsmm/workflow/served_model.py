"""The script that MLflow logs, as a model from code, beside a model file."""

import sys
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

OUTPUTS = ("vectors", "labels", "probabilities")


class ServedModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        # Last on the path, so that the logged source never hides an installed package.
        sys.path.append(str(Path(context.artifacts["package"]).parent))
        import textsmm

        self.model = textsmm.load(context.artifacts["model"])

    # MLflow reads a hint on the input as a schema.
    def predict(self, context, model_input, params=None) -> Any:  # type: ignore[no-untyped-def]
        """One answer for each text of a list, or each row of a table with the columns that it learnt from."""
        output = (params or {}).get("output", "vectors")
        if output not in OUTPUTS:
            raise ValueError(f"output must be one of {', '.join(OUTPUTS)}, not {output!r}")
        table = pd.DataFrame([model_input] if isinstance(model_input, str) else model_input)
        cells = (table if table.shape[1] == 1 else table[self.model.text_columns]).fillna("").astype(str)
        table = list(map("\n".join, cells.to_numpy()))
        if output == "labels":
            return self.model.predict(table)
        if output == "probabilities":
            return pd.DataFrame(self.model.predict_proba(table), columns=self.model.classes)
        vectors = self.model.transform(table)
        return vectors.toarray() if hasattr(vectors, "toarray") else vectors


set_model(ServedModel())
