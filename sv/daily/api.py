"""The names that `sv.daily` offers to programs."""

from sv.daily.adaptation import AdaptSettings, adapt
from sv.daily.decision import DecisionSettings, IdentifySettings
from sv.daily.enrolling import EnrollSettings, enroll, remove_recording
from sv.daily.index import Index
from sv.daily.indexing import build_index
from sv.daily.ranking import SearchSettings, search
from sv.daily.results import EnrolledRecording, Hit, Identification, Speaker, Verdict
from sv.daily.speakers import compare, embed, identify, verify
from sv.daily.store import Store
from sv.errors import InputError
from sv.recording import AudioSettings
from sv.system.loading import StoredSystem as System

__all__ = [
    "AdaptSettings",
    "AudioSettings",
    "DecisionSettings",
    "EnrollSettings",
    "EnrolledRecording",
    "Hit",
    "Identification",
    "IdentifySettings",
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
    "embed",
    "enroll",
    "identify",
    "remove_recording",
    "search",
    "verify",
]
