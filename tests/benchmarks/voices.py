#!/usr/bin/env python3
"""Measure the daily jobs on simulated calls, for docs/results.md.

The people in a corpus's calls share one store. They enrol on clean speech: three sentences from another chapter of
LibriSpeech, if they have one, or speechocean's five. Absent people are those of the call's gender who are not in it.
Single voices are whole sessions of 20 s or more. <corpora-dir> is as for diarisation.py, with speechocean762/enroll.

Usage: voices.py [options] <system-dir> <corpora-dir>
 e.g.: tests/benchmarks/voices.py pretrained /corpora
"""

import tempfile
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

from conversations import calls, librispeech, speechocean

from sv import cli, daily
from sv.daily.voices import separate
from sv.frontend.features import WHOLE
from sv.settings import Settings, setting
from sv.system.part import Part


@dataclass(frozen=True)
class Options(Settings):
    singles: int = setting(99, "Try only so many single voices of each corpus", minimum=0)


def compute_once():
    """Each recording is separated and embedded once, however many claims are made on it."""
    vectors, voices = cache(Part.vectors), cache(separate)
    Part.vectors = lambda part, recordings, spans=(WHOLE,): vectors(part, tuple(recordings), tuple(map(tuple, spans)))
    for module in "speakers", "enrolling":
        patch(f"sv.daily.{module}.separate", lambda system, heard, _least=1: voices(system, heard)).start()


def enrols(system, store, name, audio, **settings):
    try:
        return bool(daily.enroll(system, store, name, audio, daily.EnrollSettings(replace=True, **settings)))
    except daily.InputError as error:
        if "--voice" not in str(error):
            raise
        return False


def is_refused(system, recording):
    with tempfile.TemporaryDirectory() as folder:
        return not enrols(system, daily.Store(folder), "someone", recording)


def share_of(name, turns, truth):
    """The share of some turns in which a person truly speaks."""
    own = [turn for turn in truth if turn.speaker == name]
    shared = sum(max(0, min(end, turn.end) - max(start, turn.start)) for start, end in turns for turn in own)
    return shared / sum(end - start for start, end in turns)


def measure(system, store, speakers, enrolments, data):
    """Yields what is counted, and whether it holds in one case."""
    talks = [(system.hear(recording), truth) for recording, truth in calls(speakers, data)]
    people = {recording: {turn.speaker for turn in truth} for recording, truth in talks}
    genders = {speaker.name: speaker.gender for speaker in speakers}
    enrolled = sorted(set.union(*people.values()) & enrolments.keys())
    for name in enrolled:
        daily.enroll(system, store, name, enrolments[name], daily.EnrollSettings(force=True))
    for recording, truth in talks:
        present = people[recording]
        for name in (name for name in enrolled if genders[name] == genders[truth[0].speaker]):
            verdict = daily.verify(system, store, name, recording)
            yield ("Enrolled people found" if name in present else "Absent people accepted"), verdict.accepted
            if verdict and verdict.voices and name in present:
                yield "Found voices that are mostly theirs", share_of(name, verdict.voices[0].turns, truth) > 0.5
        answer = daily.identify(system, store, recording)
        named = {answer.speaker, *(voice.speaker for voice in answer.voices)} - {None}
        yield from (("Enrolled people identified", name in named) for name in present.intersection(enrolled))
        yield "Calls in which an absent person is named", bool(named - present)
        yield "Calls refused at enrolment", is_refused(system, recording)
    for (one, truth), (other, others) in combinations(talks, 2):
        if genders[truth[0].speaker] == genders[others[0].speaker]:
            yield "Pairs of calls accepted", (verdict := daily.compare(system, one, other)).accepted
            kind = "someone" if people[one] & people[other] else "nobody"
            yield f"Pairs that share {kind}, with a match", any(each.decision == "accept" for each in verdict.matches)
    for recording in people:
        for agent in people[recording].intersection(enrolled):
            (customer,) = people[recording] - {agent}
            is_enrolled = enrols(system, store, "customer", recording, exclude=agent)
            yield "Enrolled with --exclude", is_enrolled
            if is_enrolled:
                yield (
                    "Then the excluded person is accepted",
                    bool(daily.verify(system, store, "customer", enrolments[agent][0])),
                )
                if customer in enrolments:
                    yield (
                        "Then the other is accepted",
                        bool(daily.verify(system, store, "customer", enrolments[customer][0])),
                    )
                store.remove("customer")


def main(system_dir: str, corpora: str, *, options: Options) -> None:
    system, data = daily.System(system_dir), Path(corpora)
    chapters = {each.name: sorted(each.glob("*/"))[1:] for each in data.glob("LibriSpeech/dev-clean/*/")}
    sets = {
        "LibriSpeech": (
            librispeech(data),
            {n: sorted(own[-1].glob("*.flac"))[:3] for n, own in chapters.items() if own},
        ),
        "speechocean": (speechocean(data), {speaker.name: speaker.files for speaker in speechocean(data, "enroll")}),
    }
    compute_once()
    for corpus, (speakers, enrolments) in sets.items():
        counts = defaultdict(list)
        with tempfile.TemporaryDirectory() as folder:
            for title, holds in measure(system, daily.Store(folder), speakers, enrolments, data):
                counts[title].append(holds)
        for speaker in speakers[: options.singles]:
            if system.speech_seconds(heard := system.hear(speaker.recording())) >= 20:
                counts["Single voices refused"].append(len(separate(system, heard)) > 1)
        for title, cases in counts.items():
            print(f"| {corpus} | {title} | {sum(cases)} of {len(cases)} |", flush=True)


if __name__ == "__main__":
    cli.run(main)
