#!/usr/bin/env python3
"""Run Kaldi's i-vector and PLDA system on the data of a finished run, and print its EER on each test set.

Kaldi's programs must be on PATH. They get the run's own audio, noisy copies included, and the front end of Kaldi's
telephone recipes. The UBM is diagonal, as conda-forge's build has no programs for a full one. Each test set gets four
score lists in <out-dir>: `plda` and `cosine`, and both after our TZ-norm against the training speakers.

Usage: kaldi_baseline.py [options] <work-dir> <out-dir>
 e.g.: tests/benchmarks/kaldi_baseline.py egs/librispeech kaldi
"""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from sv import cli
from sv.errors import InputError
from sv.evaluation.metrics import eer
from sv.frontend.band import to_band
from sv.io.audio.wav_table import WavSettings, map_wavs, open_wav_writer
from sv.io.lists.datadir import DataDir
from sv.io.lists.score_matrix import ScoreMatrix, all_pairs
from sv.io.lists.scores import write_scores
from sv.io.lists.trials import read_labelled_trials, write_trials
from sv.progress import Skips, SkipSettings
from sv.recipe.sets import read_pairs
from sv.scoring.norm import Scores, normalise
from sv.settings import Settings, setting

SCORERS = {
    "plda": "ivector-plda-scoring --num-utts=ark:{0}/counts plda ark:{0}/models ark:{1}/vectors pairs scores",
    "cosine": "ivector-compute-dot-products pairs ark:{0}/models ark:{1}/vectors scores",
}
Z_SEGMENTS = 1200  # More would take Kaldi long to score, and change little.


@dataclass(frozen=True)
class Options(Settings):
    num_gauss: int = setting(128, "Gaussians in the UBM", minimum=2)
    ivector_dim: int = setting(200, "Dimension of the i-vectors", minimum=2)
    copies: bool = setting(True, "Train and enrol on the run's noisy copies too")


class Kaldi:
    """Each set has a folder, with its features, posteriors, i-vectors and speaker models."""

    def __init__(self, data, out, options):
        self.data, self.out, self.options = data, out, options
        self.band, self.sets = int((data / "band").read_text()), {}

    def run(self, *commands):
        with open(self.out / "log", "a") as log:
            for command in commands:
                if subprocess.call(["bash", "-o", "pipefail", "-c", command], cwd=self.out, stderr=log):
                    raise InputError(f"this failed, as {self.out / 'log'} explains: {command}")

    def make_features(self, name):
        data = DataDir.read(self.data / name)
        originals = data.tables.get("utt2uniq", {})
        data = data.subset(utt for utt in data.utt2spk if self.options.copies or originals.get(utt, utt) == utt)
        data.write(folder := self.out / name)
        wav = WavSettings(segments=str(folder / "segments") if "segments" in data.tables else "")
        with open_wav_writer(f"ark:{folder}/wav") as write:
            for utt, samples in map_wavs(
                lambda _, audio, rate: to_band(audio, rate, self.band),
                f"scp:{folder}/wav.scp",
                wav,
                Skips(SkipSettings()),
            ):
                write(utt, samples, self.band)
        self.run(
            f"compute-mfcc-feats --sample-frequency={self.band} --num-ceps=20 --high-freq=-300 --snip-edges=false "
            f"ark:{name}/wav ark:{name}/mfcc",
            f"compute-vad --vad-energy-threshold=5.5 ark:{name}/mfcc ark:{name}/vad",
            f"add-deltas --delta-window=3 ark:{name}/mfcc ark:- | "
            "apply-cmvn-sliding --center=true --cmn-window=300 ark:- ark:- | "
            f"select-voiced-frames ark:- ark:{name}/vad ark,scp:{name}/feats,{name}/feats.scp",
            f"rm {name}/wav {name}/mfcc",
        )
        self.sets[name] = data

    def align(self, name):
        self.run(f"gmm-global-get-post --n=20 --min-post=0.025 ubm ark:{name}/feats ark:{name}/posteriors")

    def train_extractor(self):
        size = self.options.num_gauss
        self.run(
            f"gmm-global-init-from-feats --num-threads=1 --num-gauss={size} --num-gauss-init={size // 2} "
            "--num-frames=500000 --num-iters=20 ark:train/feats ubm",
            f"ivector-extractor-init --ivector-dim={self.options.ivector_dim} --use-weights=false "
            "'gmm-global-to-fgmm ubm - |' extractor",
        )
        self.align("train")
        for _ in range(5):
            self.run(
                "ivector-extractor-acc-stats --num-threads=1 extractor ark:train/feats ark,s,cs:train/posteriors sums",
                "ivector-extractor-est --num-threads=1 extractor sums extractor",
            )

    def extract(self, name):
        """A speaker's model is the mean of their normalised i-vectors, normalised again."""
        self.run(
            f"ivector-extract extractor ark:{name}/feats ark,s,cs:{name}/posteriors ark:{name}/raw",
            *["ivector-mean ark:train/raw mean"] * (name == "train"),
            f"ivector-subtract-global-mean mean ark:{name}/raw ark:- | "
            f"ivector-normalize-length ark:- ark:{name}/vectors",
            f"ivector-mean ark:{name}/spk2utt ark:{name}/vectors ark:- ark,t:{name}/counts | "
            f"ivector-normalize-length ark:- ark:{name}/models",
            f"rm {name}/feats {name}/posteriors",
        )

    def score(self, scorer, enrolment, test, utts, are_impostors=False):
        """Every speaker of one set against some utterances of another."""
        speakers = list(self.sets[enrolment].spk2utt)
        write_trials(self.out / "pairs", all_pairs(speakers, utts))
        self.run(SCORERS[scorer].format(enrolment, test))
        values = ScoreMatrix.read(self.out / "scores").complete(speakers, utts, self.out / "scores")
        return Scores(values, speakers, [self.sets[test].utt2spk[utt] for utt in utts] if are_impostors else ())


def main(work: str, out_dir: str, *, options: Options) -> None:
    data, out = Path(work, "data"), Path(out_dir)
    pairs, kaldi = read_pairs(data), Kaldi(data, out, options)
    out.mkdir(parents=True)
    for name in dict.fromkeys(["train", *pairs.values(), *pairs]):
        kaldi.make_features(name)
        if name == "train":
            kaldi.train_extractor()
        else:
            kaldi.align(name)
        kaldi.extract(name)
    kaldi.run("ivector-compute-plda ark:train/spk2utt ark:train/vectors plda")
    train = kaldi.sets["train"]
    segments = [utt for utt in train.utt2spk if train.tables.get("utt2uniq", {}).get(utt, utt) == utt]
    segments = segments[:: -(-len(segments) // Z_SEGMENTS)]
    for scorer in SCORERS:
        impostors = {name: kaldi.score(scorer, name, "train", segments, True) for name in {"train", *pairs.values()}}
        for test, enrolment in pairs.items():
            trials, is_target = read_labelled_trials(data / test / "trials")
            raw, of_cohort = (kaldi.score(scorer, name, test, trials.tests) for name in (enrolment, "train"))
            normalised = normalise(raw, impostors[enrolment], of_cohort, impostors["train"], "tz")
            for name, matrix in (scorer, raw), (f"{scorer}_tz", normalised):
                scores = ScoreMatrix(matrix.rows, trials.tests, matrix.values).pick(trials)
                write_scores(out / test / name, trials, scores)
                print(f"{test} {name}: EER {100 * eer(scores[is_target], scores[~is_target]):.1f} %")


if __name__ == "__main__":
    cli.run(main)
