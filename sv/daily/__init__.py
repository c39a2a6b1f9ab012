"""Enrol, verify, identify and search with the system that a recipe leaves. See docs/daily-use.md."""

from sv.daily.decision import DecisionSettings
from sv.daily.index import Index, build_index
from sv.daily.ranking import Hit, SearchSettings, search
from sv.daily.speakers import EnrollSettings, Identification, Verdict, enroll, identify, verify
from sv.daily.store import Speaker, Store
from sv.daily.system import AudioSettings, System
from sv.errors import InputError

__all__ = [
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
    "build_index",
    "enroll",
    "identify",
    "search",
    "verify",
]
