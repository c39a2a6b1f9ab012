#!/usr/bin/env python3
"""Measure cluster_recordings.py and check_labels.py on the tests of dev-clean and of speechocean762.

With --many=N, also cluster N synthetic embeddings, of speakers who have ten each.

Usage: grouping.py [options] <system-dir> <corpora-dir>
 e.g.: tests/benchmarks/grouping.py --many=100000 pretrained /corpora
"""

import resource
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from search import split
from sklearn.metrics import adjusted_rand_score

from sv import cli, daily
from sv.daily.grouping import PLAIN_DOUBT, heard_space, suspects
from sv.daily.sources import Source
from sv.io.lists.datadir import DataDir, invert
from sv.models.cosine import on_sphere
from sv.scoring.grouping import cluster, voice_space
from sv.settings import Settings, setting

DRAWS, LISTED = 20, daily.LabelSettings().min_doubt


@dataclass(frozen=True)
class Options(Settings):
    many: int = setting(0, "Synthetic embeddings to cluster", minimum=0)


def corpora(folder):
    """The speaker of each file."""
    yield "dev-clean", {str(file): file.parts[-3] for file in split(folder / "LibriSpeech")[1]}
    data = DataDir.read(tests := folder / "speechocean762/test")
    yield "speechocean", {str(tests / data.tables["wav.scp"][utt]): speaker for utt, speaker in data.utt2spk.items()}


def label_figures(space, utt2spk):
    random, names, shares = np.random.default_rng(0), sorted(set(utt2spk.values())), defaultdict(list)
    for _ in range(DRAWS):
        wrong = random.choice(list(utt2spk), round(0.05 * len(utt2spk)), replace=False).tolist()
        labels = utt2spk | {utt: str(random.choice([n for n in names if n != utt2spk[utt]])) for utt in wrong}
        found = suspects(space, labels, LISTED)
        shares["swapped labels that head the list"] += [u in {s.key for s in found[: len(wrong)]} for u in wrong]
        shares["that are plain"] += [u in {s.key for s in found if s.doubt > PLAIN_DOUBT} for u in wrong]
    for name, utts in invert(utt2spk).items():
        found = suspects(space, utt2spk | dict.fromkeys(utts[len(utts) // 2 :], "twin"), LISTED)
        shares["second ids listed"].append(any({s.key, s.sounds_like} == {name, "twin"} for s in found))
    right = [suspect.doubt for suspect in suspects(space, utt2spk, LISTED)]
    figures = ", ".join(f"{title} {100 * np.mean(values):.1f} %" for title, values in shares.items())
    return f"{figures}; with the right labels, {len(right)} lines, {sum(d > PLAIN_DOUBT for d in right)} of them plain"


def many(count):
    random, speakers = np.random.default_rng(0), np.arange(count) // 10
    vectors = random.standard_normal((count // 10 + 1, 192), "f")[speakers]
    vectors, start = on_sphere(vectors + 0.8 * random.standard_normal(vectors.shape, "f")), time.process_time()
    index = adjusted_rand_score(speakers, cluster(voice_space(vectors, pretrained=True)))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{count} synthetic: index {index:.3f}, {time.process_time() - start:.0f} s, peak {peak:.0f} MB")


def main(system_dir: str, folder: str, *, options: Options) -> None:
    system = daily.System(system_dir)
    for title, speaker_of in corpora(Path(folder).absolute()):
        files, space = heard_space(system, [Source(file, file, "", -1) for file in speaker_of], daily.AudioSettings())
        utt2spk, groups = {file: speaker_of[file] for file in files}, cluster(space)
        print(
            f"{title}: {len(files)} recordings of {len(set(utt2spk.values()))} speakers in {groups.max() + 1} groups, "
            f"adjusted Rand index {adjusted_rand_score(list(utt2spk.values()), groups):.3f}"
        )
        print(f"  {label_figures(space, utt2spk)}")
    if options.many:
        many(options.many)


if __name__ == "__main__":
    cli.run(main)
