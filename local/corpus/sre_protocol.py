"""Which sides train, enrol and test in Sun et al., section 4.2."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from corpus.disc import drawn
from corpus.sre_lists import Label, Side

SPLIT_CORPORA = ("sre06", "sre08", "sre10")
_MAX_TESTS = 4  # From one speaker. Keeps each partition's trials, which are all pairs, to a few million.
_UNKNOWN_EVERY = 4


@dataclass
class Partition:
    enrolment: list[Label] = field(default_factory=list)
    tests: list[Label] = field(default_factory=list)

    def within(self, sides: Collection[Side]) -> "Partition":
        return Partition(*([label for label in part if label.side in sides] for part in (self.enrolment, self.tests)))


def utt_id(label: Label) -> str:
    return f"{label.speaker}-{label.side}"


def _recording(label: Label) -> tuple[str, str, str]:
    """One speaker on one side of one base name is one recording, in however many corpora it was issued."""
    return label.speaker, label.side.name, label.side.channel


def without_reissues(labels: Iterable[Label]) -> list[Label]:
    latest_first = sorted(labels, reverse=True)
    return sorted({_recording(label): label for label in latest_first}.values())


def split(labels: Collection[Label], seed: int) -> dict[str, Partition]:
    """Deal each gender's speakers alternately to DEV and EVAL, leaving out any who are in the background or cohort.

    Up to a third of a speaker's sides are tests. A third of the others enrol in DEV, and twice as many in EVAL.
    Every fourth speaker, and any with under four sides, is only tested, as an unknown non-target.
    """
    impostors = {label.speaker for label in labels if label.side.corpus in ("sre04", "sre05")}
    sides: dict[str, list[Label]] = defaultdict(list)
    for label in labels:
        if label.side.corpus in SPLIT_CORPORA and label.speaker not in impostors:
            sides[label.speaker].append(label)
    partitions = {"dev": Partition(), "eval": Partition()}
    for gender in "mf":
        speakers = [speaker for speaker in drawn(sides, seed) if sides[speaker][0].gender == gender]
        for index, partition in enumerate(partitions.values()):
            for count, speaker in enumerate(speakers[index::2], 1):
                by_id = {utt_id(label): label for label in sides[speaker]}
                own = [by_id[utt] for utt in drawn(by_id, seed)]
                is_target = len(own) >= 4 and count % _UNKNOWN_EVERY > 0
                tests = min(_MAX_TESTS, max(1, len(own) // 3))
                partition.tests += own[:tests]
                if is_target:
                    partition.enrolment += own[tests:][: (len(own) - tests) // 3 * (index + 1)]
    return partitions


def training_roles(labels: Collection[Label], partitions: dict[str, Partition]) -> dict[Label, str]:
    """SRE04 and SRE05 stand in for each other, and lose any speaker of DEV or EVAL.

    Nothing tested, and nothing that enrols in EVAL, has a role, under whichever corpus it is listed.
    """
    present = [corpus for corpus in ("sre04", "sre05") if any(label.side.corpus == corpus for label in labels)]
    roles = {corpus: ["nap"] for corpus in (*SPLIT_CORPORA, "sre08-followup")}
    roles[present[0]] = ["ubm", "background", "nap", "znorm", "anchors"]
    roles.setdefault(present[-1], []).append("tnorm")
    held_out = [label for partition in partitions.values() for label in partition.tests]
    held_out += partitions["eval"].enrolment if "eval" in partitions else []
    sides, recordings = {label.side for label in held_out}, set(map(_recording, held_out))
    speakers = {label.speaker for partition in partitions.values() for label in partition.enrolment + partition.tests}
    return {
        label: " ".join(roles[label.side.corpus])
        for label in labels
        if label.side.corpus in roles
        and label.side not in sides
        and _recording(label) not in recordings
        and not (label.side.corpus in present and label.speaker in speakers)
    }
