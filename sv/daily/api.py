"""The names that `sv.daily` offers to programs."""

from sv.daily.adaptation import AdaptSettings, adapt
from sv.daily.decision import DecisionSettings, IdentifySettings
from sv.daily.diarisation import DiarizeSettings, diarize
from sv.daily.enrolling import EnrollSettings, enroll, remove_recording
from sv.daily.grouping import ClusterSettings, LabelSettings, check_labels, cluster
from sv.daily.index import Index
from sv.daily.indexing import build_index
from sv.daily.ranking import SearchSettings, search, search_speaker
from sv.daily.results import EnrolledRecording, Hit, Identification, Match, ScoredVoice, Speaker, Suspect, Verdict
from sv.daily.speakers import compare, embed, identify, verify
from sv.daily.store import Store
from sv.errors import InputError
from sv.io.lists.rttm import Turn
from sv.recording import AudioSettings
from sv.system.loading import StoredSystem as System

__all__ = [
    "AdaptSettings",
    "AudioSettings",
    "ClusterSettings",
    "DecisionSettings",
    "DiarizeSettings",
    "EnrollSettings",
    "EnrolledRecording",
    "Hit",
    "Identification",
    "IdentifySettings",
    "Index",
    "InputError",
    "LabelSettings",
    "Match",
    "ScoredVoice",
    "SearchSettings",
    "Speaker",
    "Store",
    "Suspect",
    "System",
    "Turn",
    "Verdict",
    "adapt",
    "build_index",
    "check_labels",
    "cluster",
    "compare",
    "diarize",
    "embed",
    "enroll",
    "identify",
    "remove_recording",
    "search",
    "search_speaker",
    "verify",
]
