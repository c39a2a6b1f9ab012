#!/usr/bin/env python3
"""Measure what `pretrained` loses by deciding from samples of long recordings, for docs/results.md.

A long recording is synthetic: 15 minutes of one speaker's sentences, drawn again and again at random. In LibriSpeech it
changes chapter as it goes. <corpora-dir> is as for voices.py.

Usage: sampling.py <corpora-dir> [<part>...]
 e.g.: tests/benchmarks/sampling.py /corpora
Parts: voices llrs
"""

from pathlib import Path

import numpy as np
from conversations import Speaker, calls, librispeech, speechocean

from sv import cli, daily
from sv.daily.sampling import is_one_long_voice, sampled_vectors
from sv.daily.voices import separate
from sv.io.audio import read_audio
from sv.recording import Recording

MINUTES = 15


def looped(files, minutes, random):
    """At a random level each time, so that no two are the same samples."""
    samples, rates = zip(*map(read_audio, files), strict=True)
    pieces = []
    while sum(map(len, pieces)) < 60 * minutes * rates[0]:
        pieces.append(samples[random.integers(len(samples))] * np.float32(random.uniform(0.8, 1)))
    return Recording(np.concatenate(pieces), rates[0])


def long_recording(speaker, random, minutes=MINUTES):
    chapters = sorted(speaker.files[0].parents[1].glob("*/")) if speaker.files[0].suffix == ".flac" else []
    sessions = [sorted(chapter.glob("*.flac")) for chapter in chapters] or [speaker.files]
    loops = [looped(files, minutes / len(sessions), random) for files in sessions]
    return Recording(np.concatenate([loop.samples for loop in loops]), loops[0].rate)


def with_guest(recording, speaker, speakers, seconds, random):
    """The next speaker of that gender breaks in once, at the same level."""
    place = speakers.index(speaker)
    guest = next(each for each in speakers[place + 1 :] + speakers[:place] if each.gender == speaker.gender)
    words = guest.recording().samples[recording.rate :][: seconds * recording.rate]
    words = words * (recording.samples.std() / words.std())
    return Recording(np.insert(recording.samples, random.integers(len(recording.samples)), words), recording.rate)


def print_outcomes(system, title, recordings, has_several=True):
    """Where the samples wrongly find one voice, the full analysis shows whether they are to blame."""
    plain = split = total = 0
    for heard in map(system.hear, recordings):
        total += 1
        plain += (is_plain := is_one_long_voice(system, heard))
        split += is_plain and has_several and len(separate(system, heard)) > 1
    lost = f", of which the full analysis splits {split}" if has_several else ""
    print(f"{title}: {plain} of {total} are taken for one voice{lost}", flush=True)


def voices(system, data, corpus, speakers):
    random, chosen = np.random.default_rng(0), speakers[:: len(speakers) // 12][:12]
    print_outcomes(system, f"{corpus}, one voice", (long_recording(each, random) for each in chosen), has_several=False)
    guests = (with_guest(long_recording(each, random), each, speakers, 20, random) for each in chosen)
    print_outcomes(system, f"{corpus}, with a guest of 20 s", guests)
    talkative = [Speaker(name, gender, [*random.choice(files, 15 * len(files))]) for name, gender, files in speakers]
    print_outcomes(system, f"{corpus}, calls", (call for call, _ in calls(talkative, data)))


def llrs(system, _data, corpus, speakers):
    """Each hour is scored against its own speaker and eleven others, who enrol on three sentences."""
    random, part, chosen = np.random.default_rng(0), system.parts["all"], speakers[:: len(speakers) // 12][:12]
    models = {
        each.name: part.train("", [part.vectors([system.listen(file)]) for file in each.files[:3]]) for each in chosen
    }
    errors = []
    for speaker in chosen[:4]:
        heard = system.hear(long_recording(speaker, random, 60))
        errors.append(
            np.ravel(part.llrs(models, sampled_vectors(part, heard)) - part.llrs(models, part.vectors([heard])))
        )
    errors = np.abs(errors)
    print(
        f"{corpus}: the LLR moves by {np.sqrt(np.mean(errors**2)):.2f} (root mean square), by at most 0.3 in "
        f"{np.mean(errors <= 0.3):.0%} of {errors.size} trials, and by at most {errors.max():.2f}; "
        f"for the true speaker by at most {errors.diagonal().max():.2f}",
        flush=True,
    )


def main(corpora: str, *names: str) -> None:
    system, data = daily.System("pretrained"), Path(corpora)
    for measure in voices, llrs:
        for corpus, speakers in ("LibriSpeech", librispeech(data)), ("speechocean", speechocean(data)):
            if measure.__name__ in names or not names:
                measure(system, data, corpus, speakers)


if __name__ == "__main__":
    cli.run(main)
