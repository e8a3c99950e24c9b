"""Requests to a logged model, through the code of MLflow's scoring server but in this process."""

import json

import numpy as np

from suffrage.experiments.tracking.store import Store


def logged_model(run_id):
    """From the store that suffrage would use: MLFLOW_TRACKING_URI, else ./mlruns."""
    import mlflow

    folder = mlflow.MlflowClient(Store.find().uri).get_run(run_id).info.artifact_uri
    return mlflow.pyfunc.load_model(f"{folder}/model")


def ask(model, body):
    """The predictions for CSV text, or for a dict that is sent as JSON. A refusal raises MlflowException."""
    from mlflow.pyfunc.scoring_server import invocations

    text, kind = (body, "text/csv") if isinstance(body, str) else (json.dumps(body), "application/json")
    reply = invocations(text, kind, model, model.metadata.get_input_schema())
    assert reply.status == 200, reply.response
    return json.loads(reply.response)["predictions"]


def served(run_id, frame):
    """A list of labels, and an array of probabilities with a column for each of the model's classes, in order."""
    model, cells = logged_model(run_id), frame.astype(object).where(frame.notna(), None)
    request = {"dataframe_split": cells.to_dict(orient="split", index=False)}
    labels, rows = ask(model, request), ask(model, request | {"params": {"probabilities": True}})
    assert [row.pop("prediction") for row in rows] == labels
    return labels, np.array([list(row.values()) for row in rows])
