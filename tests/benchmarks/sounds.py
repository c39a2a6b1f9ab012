#!/usr/bin/env python3
"""Measure what sounds without speech, tight cuts, gain and offset do to verification on dev-clean.

<clips-dir> holds clips without speech, and <noise-dir> longer noises. A speaker enrols on one file of their first
chapter.

Usage: sounds.py <system-dir> <LibriSpeech-dir> <clips-dir> <noise-dir>
 e.g.: tests/benchmarks/sounds.py egs/librispeech/exp/system /corpora/LibriSpeech /corpora/esc-10 /corpora/noise
"""

import tempfile
from pathlib import Path

import numpy as np
from search import split

from sv import cli, daily
from sv.frontend.noise import Noise, add_noise
from sv.frontend.resample import resample
from sv.io.audio import read_audio, wav_bytes
from tests.frontend.sounds import RATE, bang, machine_sounds

STRANGERS, THRESHOLD, NOTHING = 5, np.log(99), np.zeros(0)


def read(path):
    return resample(*read_audio(path, channel=0), RATE)


def recordings(folder):
    return {path.stem: read(path) for path in sorted(Path(folder).iterdir()) if path.suffix in (".flac", ".wav")}


def loudest(samples, seconds):
    energy = np.cumsum(np.r_[0, np.square(samples, dtype=float)])
    length = min(len(samples), seconds * RATE)
    return samples[np.argmax(energy[length:] - energy[: len(energy) - length]) :][:length]


def tight_word(samples):
    """The first loud stretch of 0.4 to 0.8 s between two dips of 25 dB, if there is one."""
    powers = samples[: len(samples) // 80 * 80].reshape(-1, 80).var(axis=1)
    for start, end in np.flatnonzero(np.diff(powers > powers.max() / 316, prepend=0, append=0)).reshape(-1, 2):
        if 40 < end - start < 80 and powers[start:end].max() > powers.max() / 10:
            return samples[80 * start : 80 * end]
    return None


class Bench:
    def __init__(self, system, corpus, scratch):
        self.system, self.store, self.file = system, daily.Store(scratch / "store"), scratch / "audio.wav"
        first_chapters, self.tests = split(corpus)
        self.enrolments = {speaker: read(files[0]) for speaker, files in first_chapters.items()}
        for speaker, samples in self.enrolments.items():
            self.enrol(speaker, samples)

    def saved(self, *parts):
        self.file.write_bytes(wav_bytes(np.concatenate(parts).clip(-32768, 32767), RATE))
        return self.file

    def enrol(self, name, *parts):
        daily.enroll(
            self.system, self.store, name, self.saved(*parts), daily.EnrollSettings(replace=True, min_speech=0)
        )

    def llr(self, name, *parts, min_speech=0):
        """Minus infinity for audio that is refused."""
        settings = daily.DecisionSettings(min_speech=min_speech, p_target=0.01)
        try:
            return daily.verify(self.system, self.store, name, self.saved(*parts), settings).llr
        except daily.InputError:
            return -np.inf

    def is_speech(self, samples):
        return np.isfinite(self.llr(next(iter(self.enrolments)), samples))

    def shared(self, title, sounds):
        """Put each sound before one speaker's enrolment and before the tests of some strangers."""
        speakers, without, with_sound, alone = list(self.enrolments), [], [], []
        for number, sound in enumerate(sounds):
            speaker = speakers[number % len(speakers)]
            self.enrol("caller", sound, self.enrolments[speaker])
            others = [path for path in self.tests if path.parts[-3] != speaker]
            for stranger in map(read, np.random.default_rng(number).choice(others, STRANGERS)):
                without.append(self.llr(speaker, stranger))
                with_sound.append(self.llr("caller", sound, stranger))
            alone.append(self.llr("caller", sound, min_speech=1))
        before, after, accepted = (sum(llr >= THRESHOLD for llr in llrs) for llrs in (without, with_sound, alone))
        print(f"{len(sounds)} {title}: {after} of {len(without)} strangers accepted, and {before} without the sound")
        print(f"  the sound alone: {accepted} accepted", flush=True)

    def noise_alone(self, name, noise):
        """Enrol in the noise at 6 dB, and then offer it without the speaker, 4 s at a time."""
        pieces, llrs = [noise[start:][: 4 * RATE] for start in range(0, len(noise) - 4 * RATE, RATE)][:13], []
        for speaker, samples in list(self.enrolments.items())[:5]:
            self.enrol("caller", add_noise(samples, [Noise(noise)], 6, speaker))
            llrs += [self.llr("caller", piece, min_speech=1) for piece in pieces]
        print(f"{name} alone, after enrolling in it: {sum(llr >= THRESHOLD for llr in llrs)} of {len(llrs)} accepted")

    def changes(self):
        trials = [(path.parts[-3], read(path)) for path in self.tests[::2] if path.parts[-3] in self.enrolments]
        plain = np.array([self.llr(speaker, samples) for speaker, samples in trials])
        for title, before, gain, offset, allowed in (
            ("a gain of -30 dB", NOTHING, 10**-1.5, 0, 1),
            ("an offset of 10 %", NOTHING, 1, 3277, 0.3),
            ("a bang, then the speech at -20 dB", bang(), 0.1, 0, 1),
        ):
            moved = np.abs([self.llr(speaker, before, gain * samples + offset) for speaker, samples in trials] - plain)
            print(
                f"{title}: {len(moved)} true speakers' LLRs move by {np.median(moved):.2f} at the median and "
                f"{moved.max():.2f} at most; {np.mean(moved <= allowed):.1%} stay within {allowed}"
            )


def main(system_dir: str, corpus: str, clips_dir: str, noise_dir: str) -> None:
    clips = list(recordings(clips_dir).values())
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(daily.System(system_dir), Path(corpus), Path(scratch))
        bench.shared("tones and tunes", list(machine_sounds(40).values()))
        bench.shared("clips' loudest 2 s", [loudest(clip, 2) for clip in clips])
        print(f"whole clips: {1 - np.mean(list(map(bench.is_speech, clips))):.1%} are no speech")
        for name, noise in recordings(noise_dir).items():
            bench.noise_alone(name, noise)
        words = [word for word in map(tight_word, map(read, bench.tests)) if word is not None]
        print(f"{len(words)} tightly cut words: {np.mean(list(map(bench.is_speech, words))):.1%} are speech")
        bench.changes()


if __name__ == "__main__":
    cli.run(main)
