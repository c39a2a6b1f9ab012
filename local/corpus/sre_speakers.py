"""One id for each person across the evaluations, from tables that overlap and sometimes disagree."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from corpus.sre_lists import Label, Side
from sv.cli import log
from sv.errors import examples

Labels = dict[Side, Label]


def _unambiguous(labels: Iterable[Label]) -> Labels:
    found: Labels = {}
    shared = {label.side for label in labels if found.setdefault(label.side, label).speaker != label.speaker}
    if shared:
        log.warning(
            "Leaving out %d sides that are listed under two speakers: %s", len(shared), examples(sorted(shared))
        )
    return {side: label for side, label in found.items() if side not in shared}


def _aliases(labels: Iterable[Label], known: Mapping[Side, Label]) -> dict[str, str]:
    """The known speaker, if any, with whom each new id shares most sides."""
    speakers = {label.speaker for label in known.values()}
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for label in sorted(labels):
        if label.speaker not in speakers and label.side in known:
            votes[label.speaker][known[label.side].speaker] += 1
    return {speaker: counts.most_common(1)[0][0] for speaker, counts in votes.items()}


def corrected(labels: list[Label], corrections: list[Label]) -> list[Label]:
    """The corrections, and the labels of all other sides."""
    sides = {label.side for label in corrections}
    return corrections + [label for label in labels if label.side not in sides]


def merge_labels(targets: list[Label], keys: list[Label], others: list[Label]) -> tuple[Labels, Labels]:
    """The sides that enrol SRE12's targets, and all sides. Where sources disagree, the earlier argument wins.

    Args:
        targets: From SRE12's tables.
        keys: From NIST's earlier keys and the I4U lists, which use the same speaker ids.
        others: From plain lists and data directories, whose ids may be older. They are linked by the sides they share.
    """
    enrolment = _unambiguous(targets)
    doubtful = {label.side for label in targets} - enrolment.keys()
    known = _unambiguous(keys) | enrolment
    aliases = _aliases(others, known)
    merged = _unambiguous(label._replace(speaker=aliases.get(label.speaker, label.speaker)) for label in others) | known

    genders: dict[str, set[str]] = defaultdict(set)
    for label in merged.values():
        genders[label.speaker].add(label.gender)
    genders.update({label.speaker: {label.gender} for label in targets})
    if both := sorted(speaker for speaker, found in genders.items() if len(found) > 1):
        log.warning("Leaving out %d speakers who are given both genders: %s", len(both), examples(both))
    return enrolment, {
        side: label
        for side, label in merged.items()
        if genders[label.speaker] == {label.gender} and side not in doubtful
    }


def unlinked_corpora(labels: Iterable[Label], overlapping: Collection[str]) -> Iterator[str]:
    """A note on each of the corpora that have people in common, if the ids show none."""
    speakers: dict[str, set[str]] = defaultdict(set)
    for label in labels:
        if label.side.corpus in overlapping:
            speakers[label.side.corpus].add(label.speaker)
    for name, own in sorted(speakers.items()):
        others = sorted(speakers.keys() - {name})
        if others and all(own.isdisjoint(speakers[other]) for other in others):
            yield (
                f"{name} shares no speaker id with {' or '.join(others)}: if their lists number people differently, "
                "one person counts as two, and some target trials as non-targets"
            )
