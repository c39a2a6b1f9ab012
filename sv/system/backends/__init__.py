"""The kinds of back end, by the name that a stream file gives them."""

from sv.system.backends.base import Backend
from sv.system.backends.compensated import CompensatedCosine
from sv.system.backends.cosine import Cosine
from sv.system.backends.cosine_svm import CosineSvm
from sv.system.backends.distance import Angular, Correlation, Euclidean, Rank
from sv.system.backends.plda import LdaPlda
from sv.system.backends.svm import Svm
from sv.system.backends.wccn import WccnCosine

BACKENDS: dict[str, type[Backend]] = {
    "svm": Svm,
    "wccn": WccnCosine,
    "plda": LdaPlda,
    "cosine": Cosine,
    "cosine_svm": CosineSvm,
    "compensated": CompensatedCosine,
    "euclidean": Euclidean,
    "angular": Angular,
    "correlation": Correlation,
    "rank": Rank,
}
