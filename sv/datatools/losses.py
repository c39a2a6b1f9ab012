"""The loss budget of a data directory."""

import logging
from collections.abc import Collection, Mapping
from pathlib import Path

from sv.errors import InputError, examples
from sv.progress import SkipSettings

log = logging.getLogger(__name__)


def report_losses(
    data: Path, utts: Collection[str], copies: Mapping[str, str], reasons: Mapping[str, str], settings: SkipSettings
) -> dict[str, str]:
    """Warn of the unusable utterances, or fail if they are too many. Returns why each is, for the file `skipped`.

    Originals and copies each have the whole budget, so that neither can hide the loss of the other.

    Args:
        copies: The original of each altered copy. The copies of an unusable original are lost with it.
    """
    orphans = {copy: f"a copy of {original}" for copy, original in copies.items() if original in reasons}
    groups = {
        "utterances": [utt for utt in utts if utt not in copies],
        "copies": [copy for copy in copies if copy not in orphans],
    }
    for what, group in groups.items():
        if lost := [utt for utt in group if utt in reasons]:
            first = examples(f"{utt} ({reasons[utt]})" for utt in lost)
            loss = f"{len(lost)} of {len(group)} {what} in {data} are unusable"
            if 100 * len(lost) > settings.max_skipped * len(group):
                raise InputError(f"{loss}, more than --max-skipped={settings.max_skipped:g} percent: {first}")
            log.warning("%s, and are left out: %s", loss, first)
    return {**reasons, **orphans}
