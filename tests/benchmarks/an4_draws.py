#!/usr/bin/env python3
"""Pool many draws of speakers of egs/an4, with both kinds of MAP, as the anchor paper's Tables 1 and 2.

<work-dir> is a run with --mismatch-corpus. No draw changes its UBM, so every speaker's anchor model and every vector
is computed once, and a draw only chooses among them. Draw N has the trials and the anchors of --seed N.

The trials of all draws are pooled. An interval comes from resampling AN4's speakers, each with all their trials in
every draw, so more draws do not shrink it to nothing.

Usage: an4_draws.py [options] <work-dir>
"""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from sv import cli
from sv.errors import InputError
from sv.evaluation.bootstrap import Bootstrap
from sv.evaluation.intervals import Resampled
from sv.evaluation.metrics import Detection
from sv.io.kaldi.tables import read_arrays
from sv.io.lists.datadir import DataDir
from sv.models.distances import METRICS, anchor_scores
from sv.settings import Settings, setting
from tests.helpers import ROOT

sys.path.append(str(ROOT / "local"))
from corpus import an4, anchor_paper, mismatch

MAPS, SETS = ("means", "full"), ("matching", "mismatching")


@dataclass(frozen=True)
class Options(Settings):
    draws: int = setting(20, "Draws of speakers", minimum=1)


def tool(name, *words):
    subprocess.run([sys.executable, ROOT / "sv/bin" / name, "--verbose=0", *words], check=True)


def compute_vectors(work, settings, tests, scratch):
    """For each MAP, the vectors of every AN4 speaker and test, on all speakers of the UBM's data in byte order."""
    pool, ubm = work / "exp/sets/ubm", work / "exp/ubm/final.dubm"
    tests.write(scratch / "tests")
    enrolled = DataDir.read(pool)
    enrolled.subset(utt for utt in enrolled.utt2spk if not utt.startswith(mismatch.PREFIX)).write(scratch / "enroll")
    tool(
        "extract_features.py",
        f"--config={work}/exp/conf/mfcc-config.conf",
        f"--band={(work / 'data/band').read_text().strip()}",
        f"scp:{scratch}/tests/wav.scp",
        *(f"ark,scp:{scratch}/{name}.ark,{scratch}/tests/{name}.scp" for name in ("feats", "vad")),
    )

    def read(name, folder, *words, out):
        reading = f"--postprocess={work}/exp/ubm/postprocess.conf", f"--vad=scp:{folder}/vad.scp"
        tool(name, *reading, *words, f"scp:{folder}/feats.scp", out)

    vectors = {}
    for kind in MAPS:
        anchors, out = f"ark:{scratch}/anchors.{kind}", f"ark:{scratch}/vectors.{kind}"
        adapting = f"--map={kind}", f"--relevance={settings['gmm-relevance']}", f"--spk2utt={pool}/spk2utt"
        read("adapt_gmms.py", pool, *adapting, ubm, out=anchors)
        vectors[kind] = {}
        for folder, pooling in ("enroll", f"{scratch}/enroll/spk2utt"), ("tests", ""):
            scoring = f"--top-c={settings['top-c']}", f"--spk2utt={pooling}"
            read("compute_anchor_vectors.py", scratch / folder, *scoring, ubm, anchors, out=out)
            vectors[kind] |= dict(read_arrays(out))
    return vectors


class Draw:
    """The trials of one --seed, as (models, tests), with the scores of every system and the rows of Table 1."""

    def __init__(self, seed, phrases, genders, pool, vectors):
        evaluation = anchor_paper.draw_evaluation(phrases, genders, an4.evaluation_counts(genders), seed)
        matched = anchor_paper.anchor_genders(phrases, genders, evaluation)
        others = {name.removeprefix(mismatch.PREFIX): gender for name, gender in pool.items() if name not in genders}
        mismatched = [mismatch.PREFIX + name for name in mismatch.draw_anchors(others, matched.values(), seed)]
        models = sorted(evaluation)
        tests = [phrase for phrase in phrases if phrase.part == "verify" and phrase.speaker in evaluation]
        numbers = (np.searchsorted(sorted(genders), side) for side in (models, [test.speaker for test in tests]))
        self.speakers = np.array(np.meshgrid(*numbers, indexing="ij")).reshape(2, -1)
        self.scores, self.table_1 = {}, {}
        for kind, table in vectors.items():
            has_speech = np.array([test.utt in table for test in tests])
            for name, anchors in zip(SETS, (matched, mismatched), strict=True):
                columns = np.isin(sorted(pool), list(anchors))
                enrolled = np.array([table[model][columns] for model in models])
                tested = np.array([table[test.utt][columns] for test in tests if test.utt in table])
                self.table_1[kind, name] = tested.mean(), tested.min(), tested.max()
                for metric in METRICS:
                    scores = np.full((len(models), len(tests)), -np.inf)  # A test without speech is rejected.
                    scores[:, has_speech] = anchor_scores(enrolled, tested, metric)
                    self.scores[kind, name, metric] = scores.ravel()

    def eer(self, system):
        return 100 * Detection.of_trials(self.scores[system], self.speakers[0] == self.speakers[1]).eer()


def comparisons():
    """Pairs of systems, each a MAP, an anchor set and a metric."""
    for kind in MAPS:
        for name in SETS:
            yield from (((kind, name, "rank"), (kind, name, metric)) for metric in METRICS if metric != "rank")
        yield from (((kind, SETS[1], metric), (kind, SETS[0], metric)) for metric in METRICS)
    yield from ((("full", name, metric), ("means", name, metric)) for name in SETS for metric in METRICS)


def shown(estimate, sign=""):
    return f"{estimate.value:{sign}.1f} ({estimate.low:{sign}.1f} to {estimate.high:{sign}.1f})"


def report(draws):
    model_speaker, test_speaker = np.hstack([draw.speakers for draw in draws])
    is_target = model_speaker == test_speaker
    bootstrap = Bootstrap(is_target, None, model_speaker, test_speaker)
    print(f"{len(draws)} draws, {bootstrap.speakers} speakers, {len(is_target)} trials, {is_target.sum()} targets")

    print("\nTable 1: a draw's mean, least and greatest score, averaged over the draws")
    for row in draws[0].table_1:
        print(*row, *(f"{value:.2f}" for value in np.mean([draw.table_1[row] for draw in draws], axis=0)), sep="\t")

    print("\nTable 2: pooled EER in %; the mean, least and greatest EER of a draw; that of --seed 0")
    pooled, singles = {}, {}
    for system in draws[0].scores:
        scores = np.concatenate([draw.scores[system] for draw in draws])
        pooled[system] = Resampled(bootstrap, scores, Detection.of_trials(scores, is_target))
        singles[system] = eers = np.array([draw.eer(system) for draw in draws])
        spread = (f"{value:.2f}" for value in (eers.mean(), eers.min(), eers.max(), eers[0]))
        print(*system, shown(pooled[system].estimates()["eer"]), *spread, sep="\t")

    print("\nPaired differences of the pooled EERs, and the draws in which the first system is the better")
    for first, second in comparisons():
        difference, wins = pooled[first].less(pooled[second])["eer"], (singles[first] < singles[second]).sum()
        print(" ".join(first), "less", " ".join(second), shown(difference, "+"), wins, sep="\t")


def main(work_dir: str, *, options: Options) -> None:
    work = Path(work_dir).resolve()
    settings = dict(line.partition(" ")[::2] for line in (work / "exp/settings").read_text().splitlines())
    if not settings.get("mismatch-corpus"):
        raise InputError(f"{work_dir} ran without --mismatch-corpus, so its UBM depends on the draw")
    phrases, genders = an4.read_corpus(settings["corpus"] or str(work / "downloads/an4"))
    tests = anchor_paper.data_dir(
        {phrase: path for phrase, path in phrases.items() if phrase.part == "verify"}, genders
    )
    with TemporaryDirectory() as scratch:
        vectors = compute_vectors(work, settings, tests.subset(tests.utt2spk), Path(scratch))
    pool = DataDir.read(work / "exp/sets/ubm").genders
    print(f"{len(tests.utt2spk.keys() - vectors['means'].keys())} of {len(tests.utt2spk)} tests have no speech")
    report([Draw(seed, phrases, genders, pool, vectors) for seed in range(options.draws)])


if __name__ == "__main__":
    cli.run(main)
