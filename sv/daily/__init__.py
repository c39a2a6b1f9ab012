"""Enrol, verify, identify and search with the system that a recipe leaves. See docs/daily-use.md.

The names in `sv.daily.api` are loaded when the first is asked for, so a tool can import only the module that it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sv.daily.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name not in __dir__():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("sv.daily.api"), name)

    def __dir__() -> list[str]:
        return ["__all__", *import_module("sv.daily.api").__all__]
