"""Which utterances of a run's data directory are unusable, once stage 1 has tried them."""

from collections.abc import Mapping
from pathlib import Path

from sv.datatools.losses import report_losses
from sv.io.text import read_table, write_table
from sv.progress import SkipSettings
from sv.recipe.copies import unmade_copies
from sv.recipe.results import read_skipped


def all_losses(data: Path, reasons: Mapping[str, str], settings: SkipSettings) -> dict[str, str]:
    """These utterances and their copies, each with the reason. Fails if they are over the loss budget."""
    utts = read_table(data / "utt2spk", 2)
    originals = read_table(data / "utt2uniq", 2) if (data / "utt2uniq").exists() else {}
    copies = {copy: utt for copy, utt in originals.items() if copy != utt and utt in utts and copy in utts}
    unmade = unmade_copies(data)
    reasons = {**reasons, **dict.fromkeys(unmade, "no noise could be added")}
    skipped = report_losses(data, utts, copies | unmade, reasons, settings)
    return {utt: reason for utt, reason in skipped.items() if utt in utts}


def add_losses(data: Path, reasons: Mapping[str, str], settings: SkipSettings) -> dict[str, str]:
    """Add to the directory's `skipped`, since an utterance is used by every stream or by none."""
    skipped = all_losses(data, {**reasons, **read_skipped(data)}, settings)
    write_table(data / "skipped", skipped)
    return skipped
