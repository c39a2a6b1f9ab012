"""What each training utterance is used for, and the sampling of a training set that is too large for a back end."""

import logging
from pathlib import Path

from sv.datatools.sampling import sample_by_speaker
from sv.errors import InputError, examples
from sv.io.lists.datadir import DataDir

log = logging.getLogger(__name__)

BACKEND_ROLES = ("background", "nap", "tnorm", "znorm")
DEFAULT_ROLES = ("ubm", "anchors", *BACKEND_ROLES)
ROLES = (*DEFAULT_ROLES, "mismatched")
# No enrolment or test set may have these names, which other folders and tables of a run have.
RESERVED_NAMES = {
    *ROLES,
    "train",
    "test2enroll",
    "band",
    "label",
    "notes",
    "final",
    "whitening",
    "cohort_scores",
    "calibrated",
}
MIN_SPEAKERS = 4
_COHORT_SHARE = 4  # The cohorts of a sample get a quarter of it, as each model is scored on each segment.
_COHORT_SPEAKERS = 32  # A small cohort is spread over this many, or one calibration fold could hold out all of it.


def roles_of(data: DataDir) -> dict[str, str]:
    return data.tables.get("utt2roles", dict.fromkeys(data.utt2spk, " ".join(DEFAULT_ROLES)))


def of_gender(data: DataDir, gender: str, path: Path) -> DataDir:
    """The utterances of `f` or `m`, or with `.` all."""
    if gender == ".":
        return data
    if not (genders := data.genders):
        raise InputError(f"gender-dependent models need {path / 'spk2gender'}")
    return data.subset(utt for utt, speaker in data.utt2spk.items() if genders[speaker] == gender)


def check_roles(train: DataDir, sets: Path) -> None:
    speakers: dict[str, set[str]] = {role: set() for role in DEFAULT_ROLES}
    for utt, listed in roles_of(train).items():
        for role in listed.split():
            speakers.setdefault(role, set()).add(train.utt2spk[utt])
    if unknown := speakers.keys() - set(ROLES):
        raise InputError(f"utt2roles: unknown role {examples(sorted(unknown))}; the roles are {', '.join(ROLES)}")
    for role, found in speakers.items():
        if len(found) < MIN_SPEAKERS:
            raise InputError(
                f"the training data is too small: {sets / role} would have {len(found)} speakers with usable speech, "
                f"and needs at least {MIN_SPEAKERS}"
            )


def sampled_roles(train: DataDir, limit: int, vectors_per_utterance: int) -> dict[str, str]:
    """The roles of each utterance, with those of the back ends cut to what `limit` vectors allow."""
    roles = {utt: listed.split() for utt, listed in roles_of(train).items()}
    size = limit // vectors_per_utterance
    for role in BACKEND_ROLES:
        if len(utts := [utt for utt, listed in roles.items() if role in listed]) <= size:
            continue
        wanted = (size // _COHORT_SHARE, _COHORT_SPEAKERS) if role.endswith("norm") else (size, MIN_SPEAKERS)
        kept = set(sample_by_speaker(train, utts, *wanted))
        speakers = len({train.utt2spk[utt] for utt in kept})
        log.warning(
            "Sampled %d of the %d training utterances, from %d speakers, for the role %s (--max-background)",
            *(len(kept), len(utts), speakers, role),
        )
        for utt in set(utts) - kept:
            roles[utt].remove(role)
    return {utt: " ".join(listed) for utt, listed in roles.items() if listed}
