#!/usr/bin/env python3
"""Measure the default decisions of verification and identification, and print the tables of docs/daily-use.md.

Each corpus is scored once. Stores of each size are then drawn from its speakers at random, and the errors are averaged.
The system must be gender-independent and trained without dev-clean. <corpora-dir> holds LibriSpeech/, speechocean762/
(the data directories enroll, test and train), noise/crowd.flac, channels/mics/ and channels/rooms/.

Usage: decisions.py [options] <system-dir> <corpora-dir>
 e.g.: tests/benchmarks/decisions.py egs/librispeech/exp/system /corpora
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from decision_corpora import corpora, heard

from sv import cli, daily
from sv.daily.decision import SAMPLE_SPEAKERS
from sv.daily.store import POOLED_RECORDINGS, pooled
from sv.scoring.compound import CompoundSettings, compound_llr
from sv.scoring.threshold import CALIBRATED, default_threshold
from sv.settings import Settings, setting

SIZES = 1, 2, 3, 5, 12, 31, 62
MAIN_CORPORA = "dev-clean", "speechocean"
ROWS = "Threshold", "False accepts, %", "Misses, %", "Strangers identified, %", "Enrolled but not identified, %"


@dataclass(frozen=True)
class Options(Settings):
    stores: int = setting(500, "Random stores of each size", minimum=1)
    cache: str = setting("", "Folder that keeps each corpus's scores; empty it after a change to the front end")


def score(system, speakers):
    """Every model's LLRs on the tests and on the other enrolments, and which tests share its speaker and gender."""
    part, recordings = system.parts["all"], {}
    for name, (_, enrolment, _) in speakers.items():
        if longest_first := sorted(heard(system, enrolment, 0), key=lambda speech: -speech.seconds):
            recordings[name] = [part.vectors(system.for_enrolment(speech)) for speech in longest_first]
    models = {name: part.train(name, vectors) for name, vectors in recordings.items()}
    tests = [(name, speech) for name in speakers for speech in heard(system, speakers[name][2], 1)]
    owners, speeches = zip(*tests, strict=True)
    enrolments = zip(*(pooled(vectors[:POOLED_RECORDINGS]) for vectors in recordings.values()), strict=True)
    return {
        "pretrained": system.is_pretrained,
        "llrs": part.llrs(models, part.vectors(speeches)),
        "on_each_other": part.llrs(models, [np.stack(stream) for stream in enrolments]),
        "target": np.equal.outer(list(models), owners),
        "same_gender": np.equal.outer(*([speakers[name][0] for name in names] for names in (models, owners))),
    }


def errors(scores, store, fixed=None):
    """The figures of ROWS for one store, each as a total and a count."""
    llrs, target, same_gender = (scores[name][store] for name in ("llrs", "target", "same_gender"))
    evidence = scores["on_each_other"][np.ix_(*[store[:SAMPLE_SPEAKERS]] * 2)]
    rule = partial(default_threshold, evidence, pretrained=bool(scores.get("pretrained")))
    to_verify, to_identify = (fixed or rule(attempts).value for attempts in (1, len(store)))
    compound, enrolled = compound_llr(llrs, CompoundSettings()), target.any(axis=0)
    identified = compound.max(axis=0) >= to_identify
    right = identified & (compound.argmax(axis=0) == target.argmax(axis=0))
    faults = llrs[same_gender & ~target] >= to_verify, llrs[target] < to_verify, identified[~enrolled], ~right[enrolled]
    return [(to_verify, 1), *((100 * fault.sum(), len(fault)) for fault in faults)]


def average(scores, size, stores, fixed=None):
    """The cells of ROWS, or blanks if the corpus has too few speakers."""
    speakers, random = len(scores["llrs"]), np.random.default_rng(0)
    if size > speakers:
        return [""] * len(ROWS)
    totals = np.sum([errors(scores, random.permutation(speakers)[:size], fixed) for _ in range(stores)], axis=0)
    digits = 1, 2, 0, 2, 0
    return [f"{total / count:.{n}f}" if count else "" for (total, count), n in zip(totals, digits, strict=True)]


def print_table(header, rows):
    lines = [f"| {' | '.join(map(str, row))} |".replace("|  |", "| |") for row in (header, *rows)]
    print(lines[0], "|---" * len(header) + "|", *lines[1:], "", sep="\n")


def main(system_dir: str, corpora_dir: str, *, options: Options) -> None:
    system, results = daily.System(system_dir), {}
    for title, speakers in corpora(Path(corpora_dir)).items():
        cached = Path(options.cache, f"{system.id} {title}.npz")
        if options.cache and cached.exists():
            scores = dict(np.load(cached))
        else:
            cli.log.info("Scoring %s", title)
            scores = score(system, speakers())
            if options.cache:
                cached.parent.mkdir(parents=True, exist_ok=True)
                np.savez(cached, **scores)
        results[title] = [average(scores, size, options.stores) for size in SIZES]
        results[title].append(average(scores, 31, options.stores, CALIBRATED))
    columns = [*SIZES, "31, `--p-target=0.01`"]
    for title in MAIN_CORPORA:
        print_table([f"{title}: speakers enrolled", *columns], zip(ROWS, *results.pop(title), strict=True))
    for heading, cell in ("False accepts / misses, %", "{1} / {2}"), ("Strangers identified, %", "{3}"):
        rows = ([title, *(cell.format(*cells) if cells[0] else "" for cells in results[title])] for title in results)
        print_table([heading, *columns], rows)


if __name__ == "__main__":
    cli.run(main)
