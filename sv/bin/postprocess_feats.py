#!/usr/bin/env python3
"""Turn static features into the input of the models: RASTA, deltas, frame selection, then mean and variance.

RASTA and deltas see every frame; the mean and variance are those of the selected frames of each utterance.
With --cmn-window they are those of a sliding window over all frames, as in Kaldi's apply-cmvn-sliding.

Usage: postprocess_feats.py [options] <feats-rspecifier> <feats-wspecifier>
 e.g.: postprocess_feats.py --vad=scp:data/train/vad.scp scp:data/train/feats.scp ark:-
See also: extract_features.py, train_ubm.py
"""

from dataclasses import dataclass

from sv import cli
from sv.frontend.postprocess import PostprocessSettings
from sv.io.kaldi.features import FeatureReader, FeatureSettings
from sv.io.kaldi.tables import open_writer
from sv.io.overwrite import PostprocessedArraysOut
from sv.progress import SkipSettings
from sv.settings import setting


@dataclass(frozen=True)
class Options(SkipSettings):
    vad: str = setting("", "Rspecifier of VAD decisions; only voiced frames are then kept")


def main(
    rspecifier: str, wspecifier: PostprocessedArraysOut, *, settings: PostprocessSettings, options: Options
) -> None:
    features = FeatureReader(
        rspecifier, FeatureSettings(max_skipped=options.max_skipped, vad=options.vad), steps=settings
    )
    with open_writer(wspecifier, origin=features.origin) as write:
        for key, frames in features.utterances():
            write(key, frames)


if __name__ == "__main__":
    cli.run(main)
