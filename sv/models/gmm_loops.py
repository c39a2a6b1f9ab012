"""What follows the matrix product that scores frames on Gaussians: posteriors, the best Gaussians, and their sums."""

import numpy as np

from sv.arrays import FloatArray, IntArray
from sv.jit import inlined, jit

f32, i32, u64 = np.float32, np.int32, np.uint64  # A bare constant would widen a loop to 64 bits, and halve its speed.
_LAST = i32(2**31 - 1)
_NEVER = f32(-1e30)  # A log density that adds nothing.


@inlined
def _ordered(bits: np.int32) -> np.int32:
    """The bits of a float as an integer of the same order, or back. SIMD can take the maximum of those."""
    return i32(bits ^ ((bits >> 31) & _LAST))


@inlined
def _highest(scores: FloatArray) -> np.float32:
    top = i32(-_LAST)
    for index in range(len(scores)):
        top = max(top, _ordered(f32(scores[index]).view(i32)))
    return i32(_ordered(top)).view(f32)


@inlined
def _exp(x: np.float32) -> np.float32:
    """Of a number up to 0, within 4e-7 of the result. Unlike the C library's it suits SIMD. Below -80 it is e^-80."""
    x = max(x, f32(-80))
    whole = i32(x * f32(1.442695) - f32(0.5))
    r = x - f32(whole) * f32(0.6931472)
    series = f32(1 / 6) + r * (f32(1 / 24) + r * (f32(1 / 120) + r * f32(1 / 720)))
    return f32((f32(1) + r * (f32(1) + r * (f32(0.5) + r * series))) * i32((whole + 127) << 23).view(f32))


@jit
def accumulate(scores: FloatArray, powers: FloatArray, reach: float, totals: FloatArray) -> float:
    """Add each frame's powers to the totals of the Gaussians that score within `reach` of its best, by posterior.

    Returns the log likelihood of the frames, and overwrites `scores`, (frames, Gaussians).
    """
    words = np.empty(-(-scores.shape[1] // 8), u64)
    words[-1] = 0
    flags, likelihood = words.view(np.uint8), 0.0
    occupied, kept = np.empty(len(words), i32), np.empty(len(flags), i32)
    for row in range(len(scores)):
        own = scores[row]
        top = _highest(own)
        for gaussian in range(len(own)):
            flags[gaussian] = own[gaussian] >= top - f32(reach)
        # Few flags are set, at places that no processor can foresee. So they are listed without a branch.
        found = count = u64(0)
        for word in range(len(words)):
            occupied[found] = word
            found += u64(words[word] != 0)
        for index in range(found):
            for offset in range(8):
                place = u64(8 * occupied[index] + offset)
                kept[count] = place
                count += u64(flags[place])
        for index in range(count):
            own[index] = own[u64(kept[index])]
        total = f32(0)
        for index in range(count):
            own[index] = _exp(own[index] - top)
            total += own[index]
        likelihood += top + np.log(total)
        for index in range(count):
            posterior, sums = own[index] / total, totals[u64(kept[index])]
            for d in range(len(sums)):
                sums[d] += posterior * powers[row, d]
    return likelihood


@jit
def best_gaussians(scores: FloatArray, best: IntArray, best_scores: FloatArray) -> None:
    """Fill in each frame's best Gaussians and their scores, (frames, C).

    A key is the distance from the best score, with the Gaussian's number in its last bits. With 1,024 Gaussians,
    distances within one part in 8,000 therefore tie.
    """
    keys, mask = np.empty(scores.shape[1], i32), i32(0)
    while mask < len(keys) - 1:
        mask = i32(2 * mask + 1)
    for row in range(len(scores)):
        own = scores[row]
        top = _highest(own)
        for gaussian in range(len(keys)):
            keys[gaussian] = (f32(top - own[gaussian]).view(i32) & _LAST & ~mask) | gaussian
        taken = i32(-1)
        for rank in range(best.shape[1]):
            least = _LAST
            for gaussian in range(len(keys)):
                least = min(least, i32(keys[gaussian]) if keys[gaussian] > taken else _LAST)
            taken = least
            best[row, rank] = least & mask
            best_scores[row, rank] = own[least & mask]


@inlined
def _include(base: np.float32, added: FloatArray, top: FloatArray, total: FloatArray) -> None:
    """Add each model's density `exp(base + added)` to its sum, which is kept as `exp(top) * total`."""
    for m in range(len(added)):
        score = base + added[m]
        rise = score - top[m]
        ratio = _exp(-abs(rise))
        total[m] = total[m] * ratio + f32(1) if rise > 0 else total[m] + ratio
        top[m] = max(top[m], score)
        added[m] = 0


@jit
def mix(
    starts: IntArray,
    rows: IntArray,
    ubm_scores: FloatArray,
    powers: FloatArray,
    shifts: FloatArray,
    tops: FloatArray,
    sums: FloatArray,
    first: FloatArray,
    second: FloatArray,
    third: FloatArray,
    fourth: FloatArray,
) -> None:
    """Add up the densities of each frame's Gaussians under each model, as `exp(tops) * sums`, both (frames, models).

    Four frames are scored at a time, as the arithmetic would otherwise wait for the shifts to be read.

    Args:
        starts: Where each Gaussian's part of `rows` starts, and where the last ends.
        rows: The frames that are scored on each Gaussian in turn.
        ubm_scores: The UBM's log density for each of those.
        shifts: (Gaussians, a multiple of 4, models). A frame's first powers times these is what a model adds to that.
        first: With the next three, a zero for each model.
    """
    for gaussian in range(len(shifts)):
        own, last = shifts[gaussian], starts[gaussian + 1] - 1
        for pair in range(starts[gaussian], last + 1, 4):
            a, b = u64(rows[u64(pair)]), u64(rows[u64(min(pair + 1, last))])
            c, d = u64(rows[u64(min(pair + 2, last))]), u64(rows[u64(min(pair + 3, last))])
            for part in range(len(own) // 4):
                for m in range(len(first)):
                    p, q, r, s = first[m], second[m], third[m], fourth[m]
                    for offset in range(4):
                        k = 4 * part + offset
                        p += powers[a, k] * own[k, m]
                        q += powers[b, k] * own[k, m]
                        r += powers[c, k] * own[k, m]
                        s += powers[d, k] * own[k, m]
                    first[m], second[m], third[m], fourth[m] = p, q, r, s
            _include(ubm_scores[pair], first, tops[a], sums[a])
            _include(ubm_scores[pair + 1] if pair + 1 <= last else _NEVER, second, tops[b], sums[b])
            _include(ubm_scores[pair + 2] if pair + 2 <= last else _NEVER, third, tops[c], sums[c])
            _include(ubm_scores[pair + 3] if pair + 3 <= last else _NEVER, fourth, tops[d], sums[d])
