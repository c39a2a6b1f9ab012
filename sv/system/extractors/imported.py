"""Vectors that another program has made, in a table of each data directory."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NoReturn

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.io.lists.datadir import is_vector_table
from sv.settings import Settings, setting
from sv.system.extractors.base import Extractor


@dataclass(frozen=True)
class ImportedOptions(Settings):
    vectors: str = setting("xvector.scp", "The table of each data directory that holds imported vectors", stage=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (re.fullmatch(r"\w[\w.-]*", self.vectors) and is_vector_table(self.vectors)):
            raise InputError(
                f"--vectors must name an scp file of its own inside each data directory, such as xvector.scp, "
                f"not '{self.vectors}'"
            )


class Imported(Extractor):
    """It takes no audio. Whoever scores with it reads its `table` instead."""

    Options = ImportedOptions
    description = "Vectors that another program has made"
    folder_name = "vectors"
    input_folder_name = "imported"

    @classmethod
    def table(cls, options: Mapping[str, str]) -> str:
        return ImportedOptions.from_options(options).vectors

    @property
    def front_end(self) -> NoReturn:
        raise InputError(
            "the system was trained on imported vectors, so it cannot listen to audio; "
            "score directories of vectors with score_trials.py, or train with --preset neural"
        )

    def embed(self, frames: FloatArray) -> NoReturn:
        raise InputError("imported vectors are read from their table, and cannot be computed")
