#!/usr/bin/env python3
"""Write one channel of an audio file to stdout as 16-bit WAV, for use in wav.scp.

The format is told by content: WAV, SPHERE (with shorten), FLAC, Ogg, MP3, M4A, video and others. <audio> is a
file name whatever it looks like, or - for stdin.

Usage: decode_audio.py [options] <audio>
 e.g.: decode_audio.py --channel=1 --sample-frequency=8000 call.sph > side_b.wav
See also: make_data_dir.py
"""

from dataclasses import dataclass
from pathlib import Path

from sv import cli
from sv.io.audio import DecodeSettings, read_audio, wav_bytes
from sv.io.streams import open_output
from sv.settings import setting


@dataclass(frozen=True)
class Options(DecodeSettings):
    allow_mono: bool = setting(False, "Let a mono file serve for any --channel, as sph2pipe does")


def main(audio: str, *, settings: Options) -> None:
    source = audio if audio == "-" else Path(audio)
    samples, rate = read_audio(
        source,
        channel=settings.channel,
        track=settings.track,
        allow_mono=settings.allow_mono,
        rate=settings.sample_frequency,
    )
    with open_output("-") as stream:
        stream.write(wav_bytes(samples, rate))


if __name__ == "__main__":
    cli.run(main, echo=False)
