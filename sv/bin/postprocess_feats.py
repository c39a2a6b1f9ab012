#!/usr/bin/env python3
"""Turn static features into the input of the models: RASTA, deltas, frame selection, then mean and variance.

RASTA and deltas see every frame; the mean and variance are those of the selected frames of each utterance.

Usage: postprocess_feats.py [options] <feats-rspecifier> <feats-wspecifier>
 e.g.: postprocess_feats.py --vad=scp:data/train/vad.scp scp:data/train/feats.scp ark:-
See also: extract_features.py, train_ubm.py
"""

from contextlib import nullcontext
from dataclasses import dataclass

from sv import cli
from sv.errors import InputError, UnusableError
from sv.frontend.postprocess import PostprocessSettings, postprocess
from sv.io.features import postprocessed_origin
from sv.io.objects import located
from sv.io.origin import origin_of
from sv.io.tables import open_lookup, open_writer, read_arrays
from sv.progress import Skips, SkipSettings, progress
from sv.settings import setting


@dataclass(frozen=True)
class Options(SkipSettings):
    vad: str = setting("", "Rspecifier of VAD decisions; only voiced frames are then kept")


def main(rspecifier: str, wspecifier: str, *, settings: PostprocessSettings, options: Options) -> None:
    skips, done = Skips(options), 0
    with (
        open_lookup(options.vad, 1) if options.vad else nullcontext() as vad,
        open_writer(wspecifier, origin=postprocessed_origin(origin_of(rspecifier), settings)) as write,
    ):
        for key, feats in progress(read_arrays(rspecifier, ndim=2), "utterances"):
            voiced = None if vad is None else vad[key]
            try:
                with located(f"{rspecifier}: {key}"):
                    frames = postprocess(feats, voiced, settings)
            except UnusableError:
                skips.add(key, "no speech")
            else:
                write(key, frames)
                done += 1
        if not done:
            raise InputError(f"{rspecifier}: found no frames of speech")
        skips.close(done)


if __name__ == "__main__":
    cli.run(main)
