import io

import numpy as np
import pytest

from sv.errors import UnusableError
from sv.io.audio import decode_channel
from sv.io.audio.decoders import decode
from tests.io.shorten_writer import LINEAR, MU_LAW, PCM, mu_law_ranks, shortened, through_mu_law

COMMANDS = 0, 1, 2, 3, LINEAR
SHIFTS = 0, 0, 1, 2, 3, 5, 7, 8, 11


def decoded(content):
    return 32768 * np.concatenate([block for block, _ in decode(io.BytesIO(content))])


def call(frames):
    """Two sides with offsets of either sign, the loudest codes, and a pause."""
    sides = np.random.default_rng(0).normal([900, -700], [300, 15000], (frames, 2)).clip(-32767, 32767).astype(int)
    sides[1000:2000, 0] = 0
    return sides


@pytest.mark.parametrize("frames", [1, 1 << 14, 40001])
def test_every_command_and_shift_gives_the_samples_that_were_coded(frames):
    """FFmpeg, which reads the same commands as PCM, vouches for the writer."""
    shifts = np.resize(np.repeat(SHIFTS, 256), frames)[:, None]
    samples = np.trunc(call(frames) / (8 << shifts)).astype(int) * (8 << shifts)
    ranks = np.select([shifts == shift for shift in SHIFTS], [mu_law_ranks(samples, shift) for shift in SHIFTS])
    np.testing.assert_array_equal(decoded(shortened(ranks, PCM, COMMANDS, SHIFTS)), ranks << shifts)
    np.testing.assert_array_equal(decoded(shortened(ranks, MU_LAW, COMMANDS, SHIFTS)), through_mu_law(samples))


@pytest.mark.parametrize(("rank", "shift"), [(128, 0), (-129, 0), (120, 1), (1, 13)])
def test_a_rank_that_no_code_has_is_refused(rank, shift):
    with pytest.raises(UnusableError, match="corrupt"):
        decoded(shortened(np.array([[rank]]), MU_LAW, shifts=[shift]))


def test_a_stream_cut_anywhere_is_refused():
    content = shortened(mu_law_ranks(call(300)), MU_LAW).rstrip(b"\0")
    for end in range(1024, len(content)):
        with pytest.raises(UnusableError):
            decoded(content[:end])


def test_an_altered_stream_is_refused_or_keeps_its_length():
    content, random = shortened(mu_law_ranks(call(700)), MU_LAW, COMMANDS, size=100), np.random.default_rng(0)
    for place in [*range(1028, 1050), *random.integers(1050, len(content), 200)]:
        altered = bytearray(content)
        altered[place] = random.integers(256)
        try:
            assert len(decode_channel(io.BytesIO(altered), 0)[0]) == 700
        except UnusableError:
            continue
