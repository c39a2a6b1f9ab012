"""The kinds of extractor, by the name that a stream file gives them."""

from sv.system.extractors.anchors import Anchors
from sv.system.extractors.base import Extractor
from sv.system.extractors.imported import Imported
from sv.system.extractors.ivector import Ivector
from sv.system.extractors.network import Embedding
from sv.system.extractors.supervector import Supervector

EXTRACTORS: dict[str, type[Extractor]] = {
    "supervector": Supervector,
    "ivector": Ivector,
    "anchors": Anchors,
    "network": Embedding,
    "imported": Imported,
}
