#!/usr/bin/env python3
"""Measure the default decisions, for docs/results.md.

Each recording is analysed once. Each speaker then gets a store of each size, filled with others at random, and the
tools' own functions decide every trial. The system must be gender-independent and trained without these speakers.
<corpora-dir> holds LibriSpeech/, speechocean762/ (the data directories enroll and test), an4/, arabic/, noise/hum.flac
and channels/rooms/. It needs ffmpeg.

Usage: decisions.py [options] <system-dir> <corpora-dir>
 e.g.: tests/benchmarks/decisions.py --cache=vectors pretrained /corpora
"""

import shelve
import tempfile
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from decision_corpora import sets

from sv import cli, daily
from sv.daily.decision import above_strangers, stretch_vectors
from sv.daily.store import pooled
from sv.errors import UnusableError
from sv.models.cosine import on_sphere
from sv.recording import Recording
from sv.scoring.likeness import MAX_VOICES, POOLED_RECORDINGS, Voice, likeness, mean_conditions
from sv.scoring.threshold import anyone_llr, claim_threshold
from sv.settings import Settings, setting

SIZES = 1, 2, 3, 5, 12, 31
AVERAGED = "dev-clean", "dev-clean in a room", "speechocean", "AN4", "Arabic commands"


@dataclass(frozen=True)
class Options(Settings):
    cache: str = setting("", "File that keeps the vectors; remove it after a change to the front end")
    whole_chapters: bool = setting(False, "Also enrol all of dev-clean on whole chapters, and test every other file")


class Heard(NamedTuple):
    """All that a decision needs of one recording."""

    name: str
    gender: str
    seconds: float
    conditions: list
    vectors: list
    stretches: list
    plain: np.ndarray


def plain_vector(part, recording):
    """A network's embedding as it comes, or else the first stream's vector."""
    extractor = part.fitted[0].extractor
    frames = extractor.frames(recording)
    return extractor.network.plain_embedding(frames) if extractor.is_pretrained else extractor.embed(frames)


def hear(system, people, is_test):
    """The recordings that the tools would not refuse."""
    part, heard = system.parts["all"], []
    for name, gender, enrolment, tests in people:
        for number, load in enumerate(tests if is_test else enrolment):
            with suppress(UnusableError):
                recording = system.hear(Recording(*load()), daily.AudioSettings().min_speech if is_test else 0)
                vectors = part.vectors([recording] if is_test else system.for_enrolment(recording))
                about = name, gender, system.speech_seconds(recording), part.conditions(recording)
                stretches = stretch_vectors(part, recording) if is_test or not number else []
                heard.append((*about, vectors, stretches, plain_vector(part, recording)))
    return heard


def stacked(rows):
    """From a vector in each stream for each row to `Vectors`."""
    return [np.stack(stream) for stream in zip(*rows, strict=True)]


class Trials:
    """Speakers, each enrolled on some recordings, and their scores on the tests and on each other."""

    def __init__(self, part, enrolments, tests):
        self.part, self.speakers = part, len(enrolments)
        models = {f"speaker {n}": part.train("", [r.vectors for r in own]) for n, own in enumerate(enrolments)}
        score, voices = partial(part.llrs, models, known=part.moments(models)), []
        for own in enrolments:
            longest = [r.vectors for r in sorted(own, key=lambda r: -r.seconds)[:POOLED_RECORDINGS]]
            voices.append(Voice(pooled(longest), mean_conditions([(r.seconds, r.conditions) for r in own])))
        self.voices, strangers = voices, [*voices, *part.local_voices]
        self.on_strangers = score(stacked(voice.vectors for voice in strangers))
        self.likeness = np.array([[likeness(a.conditions, b.conditions) for b in strangers] for a in voices])
        self.llrs = score(stacked([rows[0] for rows in test.vectors] for test in tests))
        pieces = [test.stretches or [rows[:1] for rows in test.vectors] for test in tests]
        starts = np.cumsum([0, *(len(each[0]) for each in pieces[:-1])])
        self.weakest = np.minimum.reduceat(score(list(map(np.vstack, zip(*pieces, strict=True)))), starts, axis=1)
        self.target = np.equal.outer([own[0].name for own in enrolments], [test.name for test in tests])
        self.same_gender = np.equal.outer([own[0].gender for own in enrolments], [test.gender for test in tests])
        means = np.stack([on_sphere(np.stack([r.plain for r in own])).mean(axis=0) for own in enrolments])
        self.cosines = on_sphere(means) @ on_sphere(np.stack([test.plain for test in tests])).T

    def above_strangers(self, speaker, store):
        others = [other for other in store if other != speaker][:MAX_VOICES]
        others += range(self.speakers, self.likeness.shape[1])
        llrs, alike = self.on_strangers[speaker, others], self.likeness[speaker, others]
        return above_strangers(self.part, self.voices[speaker].conditions, llrs, alike)

    def decide(self, threshold, speaker, test, llr, *runner_up, evidence=None):
        return claim_threshold(threshold, llr, lambda: [self.weakest[speaker, test]], *runner_up).decide(llr, evidence)[
            0
        ]

    def verify(self, store, claimed, outcomes):
        """Strangers are people of the speaker's gender who are not enrolled."""
        for speaker in claimed:
            threshold = self.above_strangers(speaker, store)
            strangers = self.same_gender[speaker] & ~self.target[store].any(axis=0)
            for test in np.flatnonzero(strangers | self.target[speaker]):
                decision = self.decide(threshold, speaker, test, self.llrs[speaker, test])
                outcomes.add(not strangers[test], decision, self.cosines[speaker, test])

    def identify(self, store, outcomes):
        """Naming the wrong member counts as not accepting the true one."""
        thresholds = {speaker: self.above_strangers(speaker, store) for speaker in store}
        for test in np.flatnonzero(self.same_gender[store].any(axis=0)):
            llrs, cosines, is_member = self.llrs[store, test], self.cosines[store, test], self.target[store, test]
            best, *second = np.argsort(-llrs)[:2]
            speaker, evidence = store[best], anyone_llr(llrs)
            decision = self.decide(thresholds[speaker], speaker, test, llrs[best], *llrs[second], evidence=evidence)
            if is_member.any():
                cosine = cosines.max() if is_member[cosines.argmax()] else -1
                outcomes.add(True, decision if is_member[best] else "reject", cosine)
            else:
                outcomes.add(False, decision, cosines.max())


class Outcomes:
    """The decisions and the plain cosines of one set, for strangers and for true speakers."""

    def __init__(self):
        self.decisions, self.cosines = ([], []), ([], [])

    def add(self, is_true, decision, cosine):
        self.decisions[is_true].append(decision)
        self.cosines[is_true].append(cosine)

    def share(self, is_true, decision):
        return 100 * self.decisions[is_true].count(decision) / len(self.decisions[is_true])

    def cosine_shares(self, is_true, thresholds):
        """The percentage that reach each threshold."""
        return 100 - 100 * np.sort(self.cosines[is_true]).searchsorted(thresholds) / len(self.cosines[is_true])


def by_speaker(recordings):
    speakers = defaultdict(list)
    for recording in recordings:
        speakers[recording.name].append(recording)
    return list(speakers.values())


def in_stores(trials, size):
    """The outcomes of verification and of identification. Three people of a small set always stay outside."""
    verified, identified, random = Outcomes(), Outcomes(), np.random.default_rng(0)
    has_others = not trials.target.any(axis=0).all()
    size = min(size, trials.speakers if has_others else trials.speakers - 3)
    for speaker in range(trials.speakers):
        store = [speaker, *(other for other in random.permutation(trials.speakers).tolist() if other != speaker)][:size]
        trials.verify(store, [speaker], verified)
        trials.identify(store, identified)
    return verified, identified


def compared(part, enrolments, tests):
    """Each speaker's first sentence with each test. A test enrols without noisy copies."""
    firsts, outcomes = [own[0] for own in enrolments if own[0].seconds >= 1], Outcomes()
    forth, back = Trials(part, [[r] for r in firsts], tests), Trials(part, [[r] for r in tests], firsts)
    thresholds = [[each.above_strangers(n, []) for n in range(each.speakers)] for each in (forth, back)]
    for a, b in np.argwhere(forth.same_gender):
        llr = (forth.llrs[a, b] + back.llrs[b, a]) / 2
        both = {forth.decide(thresholds[0][a], a, b, llr), back.decide(thresholds[1][b], b, a, llr)}
        outcomes.add(bool(forth.target[a, b]), max(both), forth.cosines[a, b])  # Either may withhold `accept`.
    return outcomes


def summary(title, outcomes):
    """A row over several sets. The cosine gets the lowest threshold that accepts no more strangers on average."""
    accepted = [each.share(False, "accept") for each in outcomes]
    missed = np.mean([100 - each.share(True, "accept") for each in outcomes])
    rejected = np.mean([each.share(True, "reject") for each in outcomes])
    grid = np.linspace(0, 1, 1001)
    strangers, true = (np.array([each.cosine_shares(kind, grid) for each in outcomes]) for kind in (False, True))
    at = np.argmax(strangers.mean(axis=0) <= np.mean(accepted))
    ours = np.mean(accepted), max(accepted), missed, rejected
    plain = strangers[:, at].mean(), strangers[:, at].max(), 100 - true[:, at].mean()
    return [title, *(f"{x:.1f}" for x in ours), f"{grid[at]:.2f}", *(f"{x:.1f}" for x in plain)]


def print_table(header, rows):
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, *rows)]
    print(lines[0], "|---" * len(header) + "|", *lines[1:], "", sep="\n", flush=True)


def print_averages(part, heard):
    trials = {title: Trials(part, *heard(title)) for title in AVERAGED}
    results = {size: [in_stores(each, size) for each in trials.values()] for size in SIZES}
    rows = {
        f"{task}, {size} enrolled": [both[index] for both in results[size]]
        for index, task in enumerate(("Verify", "Identify"))
        for size in SIZES
    }
    if part.is_pretrained:
        rows["Compare two sentences"] = [compared(part, *heard(title)) for title in AVERAGED]
    room, mismatched = Trials(part, heard("dev-clean")[0], heard("dev-clean in a room")[1]), Outcomes()
    for speaker in range(room.speakers):
        room.verify([speaker], [speaker], mismatched)
    header = "%", "Strangers accepted", "In the worst set", "True speakers not accepted", "Rejected"
    header += "Plain cosine at", "Strangers accepted", "In the worst set", "True speakers not accepted"
    print_table(header, [*map(summary, rows, rows.values()), summary("Clean enrolment, tests in a room", [mismatched])])
    cells = {
        title: [f"{each.share(False, 'accept'):.1f} / {100 - each.share(True, 'accept'):.0f}" for each in outcomes]
        for title, outcomes in rows.items()
    }
    print_table(["Strangers accepted / true speakers not, %", *AVERAGED], ([t, *row] for t, row in cells.items()))


def print_shared_conditions(part, heard):
    """The strangers share the claimed speaker's condition, and so do the others in the store who are like."""
    cases = {title: heard(title) for title in ("dev-clean in a room", "One phrase", "A noise gate", "A greeting")}
    ocean, clean = heard("speechocean"), heard("dev-clean")[0]
    # The corpus numbers its youngest speakers below 1500, and adults from 9000.
    children = [own for own in ocean[0] if int(own[0].name) < 1500], [t for t in ocean[1] if int(t.name) < 1500]
    cases |= {"Children": children, "AN4": heard("AN4"), "Arabic commands": heard("Arabic commands")}
    rows, random = [], np.random.default_rng(0)
    for title, (enrolments, tests) in cases.items():
        others = [own for own in ocean[0] if int(own[0].name) >= 9000] if title == "Children" else []
        unlike = [[r._replace(name=f"other {n}") for r in own] for n, own in enumerate([*others, *clean])]
        trials, row = Trials(part, [*enrolments, *unlike], tests), [title]
        for unlike_count, like_count in (0, 0), (11, 0), (30, 0), (11, 2), (0, 11):
            outcomes = Outcomes()
            for speaker, own in enumerate(enrolments):
                like = [n for n in random.permutation(len(enrolments)) if n != speaker][:like_count]
                rest = [len(enrolments) + n for n, r in enumerate([*others, *clean]) if r[0].name != own[0].name]
                trials.verify([speaker, *like, *rest[:unlike_count]], [speaker], outcomes)
            row.append(f"{outcomes.share(False, 'accept'):.1f}")
        rows.append(row)
    header = "Strangers accepted, %", "Alone", "With 11 unlike", "With 30 unlike", "11 unlike, 2 like", "With 11 like"
    print_table(header, rows)


def main(system_dir: str, corpora_dir: str, *, options: Options) -> None:
    system, people = daily.System(system_dir), sets(Path(corpora_dir))
    part = system.parts["all"]
    with tempfile.TemporaryDirectory() as folder, shelve.open(options.cache or f"{folder}/vectors") as cache:

        def heard(title):
            """Each speaker's enrolment, and the tests."""
            keys = {is_test: f"{system.binding('store')} {title} {is_test}" for is_test in (False, True)}
            for is_test, key in keys.items():
                if key not in cache:
                    cli.log.info("Analysing the %s of %s", "tests" if is_test else "enrolments", title)
                    cache[key] = hear(system, people[title], is_test)
            enrolment, tests = ([Heard(*each) for each in cache[key]] for key in keys.values())
            return by_speaker(enrolment), tests

        print_averages(part, heard)
        print_shared_conditions(part, heard)
        if options.whole_chapters:
            trials, outcomes = Trials(part, *heard("dev-clean, whole chapters")), Outcomes()
            everyone = list(range(trials.speakers))
            trials.verify(everyone, everyone, outcomes)
            accepted = [f"{outcomes.share(is_true, 'accept'):.1f} %" for is_true in (True, False)]
            print("All of dev-clean on whole chapters: {} of true speakers accepted, {} of strangers".format(*accepted))


if __name__ == "__main__":
    cli.run(main)
