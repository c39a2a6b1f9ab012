"""The names that `sv.daily` offers to programs."""

from sv.daily.adaptation import AdaptSettings, adapt
from sv.daily.decision import DecisionSettings
from sv.daily.enrolling import EnrollSettings, enroll
from sv.daily.index import Index
from sv.daily.indexing import build_index
from sv.daily.ranking import SearchSettings, search
from sv.daily.results import Hit, Identification, Speaker, Verdict
from sv.daily.speakers import compare, identify, verify
from sv.daily.store import Store
from sv.errors import InputError
from sv.recording import AudioSettings
from sv.system.loading import StoredSystem as System

__all__ = [
    "AdaptSettings",
    "AudioSettings",
    "DecisionSettings",
    "EnrollSettings",
    "Hit",
    "Identification",
    "Index",
    "InputError",
    "SearchSettings",
    "Speaker",
    "Store",
    "System",
    "Verdict",
    "adapt",
    "build_index",
    "compare",
    "enroll",
    "identify",
    "search",
    "verify",
]
