"""The `resnet` workload: machine learning on the CPU."""

from __future__ import annotations

import math
from typing import TypedDict

from ..common import paths, units
from ..common.errors import InvalidResult
from ..model import Metrics
from ..parsers import documents
from ..parsers.metrics import rate, seconds
from .base import Offer, Param, Workload
from .trial import Trial


class ResnetParams(TypedDict):
    """The checked parameters of `resnet`. docs/workloads.md explains each."""

    batch_size: int
    batches: int
    image_size: int


class Resnet(Workload[ResnetParams]):
    """Measures the images per second at which TensorFlow trains ResNet-50 on synthetic data."""

    name = "resnet"
    area = "CPU"
    packages = ("python:tensorflow", "python:tensorflow_cpu")
    params = {
        "batch_size": Param(units.count, 8),
        "batches": Param(units.count, 5, least=2),
        "image_size": Param(lambda value: units.whole(value, least=32), 224),
    }
    headline = "rate"
    programs = ("python3", "tf_*")

    def skip_reason(self, params: ResnetParams, offer: Offer) -> str | None:
        if self.name in offer.images:
            return None
        return "its image is large, so it is optional; set testbed_optional_images: [resnet]"

    def image(self, params: ResnetParams) -> str:
        return self.name

    def timeout(self, params: ResnetParams) -> float:
        return 600 + 5 * float(params["batch_size"] * params["batches"])

    def measure(self, trial: Trial[ResnetParams]) -> None:
        script = f"{paths.PROGRAMS}/resnet.py"
        params = trial.params
        arguments = (params["batch_size"], params["batches"], params["image_size"])
        argv = ["python3", script, *map(str, arguments)]
        # oneDNN can die of SIGFPE under gVisor, so every stack does without it.
        trial.run(["env", "KERAS_HOME=/tmp", "TF_ENABLE_ONEDNN_OPTS=0", *argv])

    def read(self, text: str, params: ResnetParams) -> Metrics:
        with documents.reading(text, "the training", "see its raw output") as report:
            if sum(map(math.isfinite, report["losses"])) != params["batches"]:
                raise InvalidResult("not every batch was trained to a finite loss")
            images = params["batch_size"] * params["batches"]
            return {"rate": rate(images / report["seconds"]), "time": seconds(report["seconds"])}
