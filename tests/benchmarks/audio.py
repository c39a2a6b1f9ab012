"""Reading and resampling audio beside other programs, with their outputs checked to agree.

The speech is that of train/, as speed.py writes it. The peers are sox, soundfile with soxr, and `pip install desphere`.
"""

import sys
from pathlib import Path

import numpy as np
import soundfile
from peers import row, shell
from scipy.signal import welch

from sv.io.audio import read_audio
from sv.io.text import read_table, write_lines
from tests.io.shorten_writer import MU_LAW, mu_law_ranks, shortened, through_mu_law

READ_ALL = """
import glob, numpy
{imports}
numpy.save("{out}", numpy.concatenate([{read} for file in sorted(glob.glob("{files}"))]))
"""


def speech(seconds):
    files, pieces = iter(read_table("train/wav.scp").values()), []
    while sum(map(len, pieces)) < 8000 * seconds:
        pieces.append(read_audio(next(files))[0])
    return np.concatenate(pieces)[: 8000 * seconds].astype(np.int16)


def read_all(out, files, imports, read):
    """A command that puts the samples of some files, end to end, into <out>.npy."""
    write_lines(f"read_{out}.py", [READ_ALL.format(out=out, files=files, imports=imports, read=read)])
    return f"'{sys.executable}' read_{out}.py"


def resampling(runs):
    soundfile.write("narrow.wav", speech(1800), 8000)
    shell("sox -v 0.8 narrow.wav -r 44100 wide.wav")
    row(
        "Resampling half an hour from 44.1 kHz",
        "decode_audio.py --sample-frequency=8000 wide.wav > ours.wav",
        "sox -D wide.wav -r 8000 peer.wav",
        runs,
    )
    ours, peer = (read_audio(name)[0] for name in ("ours.wav", "peer.wav"))
    hertz, (error, power) = welch(np.stack([ours - peer, peer]), 8000)
    assert error[hertz < 3600].sum() < 1e-5 * power.sum()  # Above this, sox removes what we keep.


def opus(runs):
    Path("opus").mkdir()
    soundfile.write("narrow.wav", speech(2000), 8000)
    shell("sox -v 0.8 narrow.wav -r 16000 wide.wav")
    for number, block in enumerate(soundfile.blocks("wide.wav", 5 * 16000)):
        soundfile.write(f"opus/{number:03}.opus", block, 16000, "OPUS", format="OGG", compression_level=0.93)
    ours = "from sv.io.audio import read_audio"
    peer = "32768 * soxr.resample(*soundfile.read(file, dtype='float32'), 8000)"
    row(
        "Reading 400 Opus files at 8 kHz",
        read_all("ours", "opus/*", ours, "read_audio(file, rate=8000)[0]"),
        read_all("peer", "opus/*", "import soundfile, soxr", peer),
        runs,
    )
    # libopus has another delay, by a fraction of a sample, at each rate. So the spectra are compared.
    hertz, (ours, peer) = welch(np.stack([np.load("ours.npy"), np.load("peer.npy")]), 8000)
    np.testing.assert_allclose(ours[hertz < 3600], peer[hertz < 3600], rtol=0.05)


def shortened_mu_law(runs):
    sides = speech(600).reshape(2, -1).T.astype(int)
    Path("calls").mkdir()
    content = shortened(mu_law_ranks(sides), MU_LAW)
    for number in range(4):
        Path(f"calls/{number}.sph").write_bytes(content)
    peer = "soundfile.read(io.BytesIO(desphere.transcode_bytes(open(file, 'rb').read())), dtype='int16')[0][:, 1]"
    row(
        "Shortened mu-law, one side of four calls of 5 minutes",
        read_all("ours", "calls/*", "from sv.io.audio import read_audio", "read_audio(file, channel=1)[0]"),
        read_all("peer", "calls/*", "import desphere, io, soundfile", peer),
        runs=1,
    )
    for name in "ours", "peer":
        np.testing.assert_array_equal(np.load(f"{name}.npy"), np.tile(through_mu_law(sides)[:, 1], 4))
