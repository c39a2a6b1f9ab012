"""Vectors that another program has made, in a table of each data directory."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.io.lists.datadir import is_vector_table
from sv.settings import Settings, setting
from sv.system.extractors.base import Extractor
from sv.system.speech import Speech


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
    Options = ImportedOptions
    folder_name = "vectors"
    input_folder_name = "imported"

    @classmethod
    def table(cls, options: Mapping[str, str]) -> str:
        return ImportedOptions.from_options(options).vectors

    @property
    def front_end(self) -> None:
        return None

    def model_files(self) -> list[str]:
        return []

    def vector(self, speech: Speech) -> FloatArray:
        return speech.imported[self.table(self._stream.options)]
