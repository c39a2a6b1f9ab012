"""Writes version 2 of shorten, with whatever commands a test asks for."""

import io

import numpy as np
import soundfile

PCM, MU_LAW = 5, 8
LINEAR, ZEROS = 7, 8
WEIGHTS = {0: [], 1: [32], 2: [64, -32], 3: [96, -96, 32], LINEAR: [41, -19, 7, -3]}
HISTORY = MEANS = 4


def rice(values, width):
    """The bits of some numbers, one to a byte."""
    values = np.atleast_1d(values).astype(np.int64)
    ends = np.cumsum((values >> width) + 1 + width)
    bits = np.zeros(ends[-1], np.uint8)
    bits[ends - 1 - width] = 1
    for place in range(width):
        bits[ends - 1 - place] = values >> place & 1
    return bits


def signed(values, width):
    return rice(np.where(values < 0, -2 * values - 1, 2 * values), width + 1)


def sized(value):
    return np.append(rice(value.bit_length(), 2), rice(value, value.bit_length()))


def mean(values):
    return int((sum(values) + len(values) // 2) / len(values))


def block_bits(command, values, offset):
    """`values` start with those before the block."""
    if not values[HISTORY:].any():
        return [rice(ZEROS, 2)]
    weights, is_linear = np.array(WEIGHTS[command], int), command == LINEAR
    values = values - (offset if command in (0, LINEAR) else 0)
    predicted = np.convolve(values, np.r_[0, weights])[: len(values)] + 32 * is_linear >> 5
    errors = (values - predicted)[HISTORY:]
    width = int(np.log2(1 + np.abs(errors).mean()))
    predictor = [rice(len(weights), 2), signed(weights, 5)] if is_linear else []
    return [rice(command, 2), rice(width, 3), *predictor, signed(errors, width)]


def shortened(values, kind, commands=(1, 2), shifts=(0,), size=256):
    """A SPHERE file of these numbers, (frames, channels). Its blocks take the commands and the shifts in turn."""
    frames, channels = values.shape
    bits = [*map(sized, [kind, channels, size, HISTORY, MEANS, 0]), rice(9, 2), rice(2, 5), rice([65, 66], 8)]
    padded, means = np.pad(values, ((HISTORY, 0), (0, 0))), [[0] * MEANS for _ in range(channels)]
    for number, start in enumerate(range(0, frames, size)):
        command, shift = commands[number % len(commands)], shifts[number % len(shifts)]
        bits += [rice(5, 2), sized(frames - start)] if frames - start < size else []
        bits += [rice(6, 2), rice(shift, 2)] if any(shifts) else []
        for block, earlier in zip(padded[start : start + HISTORY + size].T, means, strict=True):
            bits += block_bits(command, block, mean(earlier[-MEANS:]) >> shift)
            earlier.append(mean(block[HISTORY:].tolist()) << shift)
    coding = f"{'pcm' if kind == PCM else 'ulaw'},embedded-shorten-v2.00"
    header = (
        f"NIST_1A\n   1024\nchannel_count -i {channels}\nsample_count -i {frames}\nsample_rate -i 8000\n"
        f"sample_n_bytes -i {2 if kind == PCM else 1}\nsample_coding -s{len(coding)} {coding}\nend_head\n"
    )
    stream = np.packbits(np.concatenate([*bits, rice(4, 2)])).tobytes()
    return header.encode().ljust(1024) + b"ajkg\x02" + stream + bytes(-len(stream) % 4)


def through_mu_law(samples):
    """What libsndfile makes of 16-bit samples."""
    soundfile.write(stream := io.BytesIO(), samples.astype(np.int16), 8000, "ULAW", format="WAV")
    return soundfile.read(io.BytesIO(stream.getvalue()), dtype="int16")[0].astype(int)


def mu_law_ranks(samples, shift=0):
    """The rank of each sample's code, among the codes of the multiples of 8 * 2^shift."""
    ranks = np.searchsorted(np.unique(through_mu_law(np.arange(0, 32768, 8 << shift))), abs(through_mu_law(samples)))
    return np.where(samples < 0, -1 - ranks, ranks)
