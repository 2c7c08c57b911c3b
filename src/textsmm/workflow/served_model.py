"""The script that MLflow logs, as a model from code, beside a model file: raw texts in, vectors out."""

import numpy as np
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel  # type: ignore[attr-defined]

import textsmm


class ServedModel(PythonModel):
    # MLflow reads type hints here as a schema, and the logged signature already is one.
    def load_context(self, context):  # type: ignore[no-untyped-def]
        self.model = textsmm.load(context.artifacts["model"])

    def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]
        """One vector for each text, or one label if `params` is {"output": "labels"}."""
        documents = np.asarray(model_input, dtype=object)
        output = (params or {}).get("output", "vectors")
        if output not in ("vectors", "labels"):
            raise ValueError(f"output must be 'vectors' or 'labels', not {output!r}")
        texts = documents.ravel().tolist()
        return self.model.transform(texts) if output == "vectors" else self.model.predict(texts)


set_model(ServedModel())
