"""A toy back end with a projection."""

from dataclasses import dataclass

import numpy as np

from sv.settings import Settings, setting
from sv.system.backends.base import Backend


@dataclass(frozen=True)
class NearestOptions(Settings):
    toy_axes: int = setting(10, "Principal axes to keep", stage=5)


class Nearest(Backend):
    Options = NearestOptions
    description = "toy distances along principal axes"
    folder_name = "nearest"
    projection_folder_name = "axes"

    def fit_projection(self):
        vectors = self.training.read("nap").vectors
        self.parameters["projection"] = np.linalg.svd(vectors - vectors.mean(axis=0))[2][: self.options.toy_axes]

    def enroll(self, enrolment, anti=False):
        labels = np.array(enrolment.labels)
        return [np.array([enrolment.vectors[labels == label].mean(axis=0) for label in sorted(set(labels))])]

    def score(self, models, tests):
        return -np.linalg.norm((models[:, None] - tests) @ self.parameters["projection"].T, axis=2)
