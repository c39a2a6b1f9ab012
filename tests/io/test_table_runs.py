"""Vectors of one size are read and written many at a time. Nothing but the speed may show it."""

import os
import random
import struct
import threading
from contextlib import nullcontext
from pathlib import Path

import kaldiio
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sv.errors import InputError
from sv.io import text
from sv.io.kaldi import entries, locations
from sv.io.kaldi.tables import joined_runs, open_run_writer, read_arrays, read_runs, read_vectors
from sv.io.origin import scp_files

pytestmark = pytest.mark.usefixtures("here")
READERS = "ark:x.ark", "scp:x.scp", "ark:cat x.ark |"


@pytest.fixture(autouse=True, params=["small buffers", "usual buffers"])
def buffers(request, monkeypatch, tmp_path):
    if request.param == "small buffers":
        monkeypatch.setattr(entries, "RUN_BYTES", 150)
        monkeypatch.setattr(locations, "RUN_BYTES", 150)
        monkeypatch.setattr(text, "_SHORT_BLOCK_LENGTH", 10 * (len(str(tmp_path)) + 30))  # Ten lines of an scp.


def mixed_table(seed, stretches):
    """Stretches of one shape and type. Some differ in that but not in their bytes, and some values look like keys."""
    rng, numbers, table = random.Random(seed), np.random.default_rng(seed), {}
    for _ in range(stretches):
        shape, dtype = rng.choice([1, 2, 4, 4, 10, 32, 92, (1, 4), (2, 2)]), rng.choice("ffd")
        for _ in range(rng.choice([1, 2, 3, 9, 20])):
            key = rng.choice(["k", "k", "k", "/a:1", "[", "<", "\u00e9"]) + "x" * rng.randrange(9) + str(len(table))
            table[key] = numbers.normal(size=shape).astype(dtype)
            if shape == 4 and dtype == "f" and rng.random() < 0.3:
                table[key] = np.frombuffer(b"\nk \0BFV \4\4\0\0\0\0\0\0", "f")
    return table


def save(table):
    kaldiio.save_ark(str(Path("x.ark").resolve()), table, scp="x.scp")


def assert_same(found, expected):
    assert [key for key, _ in found] == [key for key, _ in expected]
    for (_, array), (_, other) in zip(found, expected, strict=True):
        assert_array_equal(array, other, strict=True)


def uniform_table():
    return {f"k{n:02}": np.float32([n, -n]) for n in range(60)}


@pytest.mark.parametrize("seed", range(8))
def test_mixed_table_is_read_and_copied_as_kaldiio_wrote_it(seed):
    save(table := mixed_table(seed, 30))
    for rspecifier in READERS:
        assert_same(list(read_arrays(rspecifier)), table.items())
        with open_run_writer("ark,scp:y.ark,y.scp") as write:
            for keys, arrays in read_runs(rspecifier):
                write(keys, arrays)
        assert Path("y.ark").read_bytes() == Path("x.ark").read_bytes()
        assert Path("y.scp").read_text().replace("y.ark:", "x.ark:") == Path("x.scp").read_text()
        some = random.Random(seed).sample(list(table), len(table) // 2)
        assert_same(list(read_arrays(rspecifier, keys=some)), [item for item in table.items() if item[0] in some])


@pytest.mark.parametrize("seed", range(4))
def test_scp_may_be_in_any_order_and_point_into_several_archives(seed):
    save(table := mixed_table(seed, 20))
    lines = Path("x.scp").read_text().splitlines(keepends=True)
    negated = {f"n{key}": -array for key, array in table.items()}
    kaldiio.save_ark(str(Path("x.ark2").resolve()), negated, scp="y.scp")
    lines += Path("y.scp").read_text().splitlines(keepends=True)
    random.Random(seed).shuffle(lines)
    Path("x.scp").write_text("".join(lines))
    table |= negated
    assert_same(list(read_arrays("scp:x.scp")), [(line.split()[0], table[line.split()[0]]) for line in lines])
    assert sorted(Path(path).name for path in scp_files("x.scp")) == ["x.ark", "x.ark2"]


@pytest.mark.parametrize("rspecifier", READERS[:2])
def test_table_cut_at_any_byte_gives_its_whole_entries_and_then_an_error(rspecifier):
    table = {"k" * (n % 3 + 1) + str(n): np.full(2 - n // 6 % 2, n, "fd"[n // 6 % 2]) for n in range(16)}
    save(table)
    data, offsets = Path("x.ark").read_bytes(), Path("x.scp").read_text().split()[1::2]
    ends = [int(at.rpartition(":")[2]) + 10 + array.nbytes for at, array in zip(offsets, table.values(), strict=True)]
    for size in range(1, len(data)):
        Path("x.ark").write_bytes(data[:size])
        whole, found = sum(end <= size for end in ends), []
        refusal = pytest.raises(InputError, match=rf"^(ark:x\.ark|x\.scp:{whole + 1}): .*truncated")
        with nullcontext() if size in ends and rspecifier.startswith("ark") else refusal:
            found.extend(read_arrays(rspecifier))
        assert_same(found, list(table.items())[:whole])


@pytest.mark.parametrize("rspecifier", READERS)
@pytest.mark.parametrize("value", [np.nan, -np.inf, 1e20])
def test_bad_value_among_good_vectors_is_named_by_its_key(rspecifier, value):
    for key in "k02", "k31", "k59":
        save(uniform_table() | {key: np.float32([1, value])})
        with pytest.raises(InputError, match=rf": {key}: the value at \[1\] is"):
            read_vectors(rspecifier)
        assert read_vectors(rspecifier, ["k32", "k30"])[1].tolist() == [[32, -32], [30, -30]]


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (b"k00", "duplicate key k00"),
        (b"k30", "duplicate key k30"),
        (b"INCOMPLETE-ARCHIVE", "the archive is incomplete"),
        (b"[", "no key"),
        (b"<DiagGMM>", "no key"),
        (b"k\x7f", "expected a key"),
        (b"k\xff", "expected a key"),
        (b"k" * 4097, "expected a key"),
    ],
)
def test_bad_key_among_good_vectors_is_refused(key, message):
    save(uniform_table())
    Path("x.ark").write_bytes(Path("x.ark").read_bytes().replace(b"k31", key))
    with pytest.raises(InputError, match=message):
        read_vectors("ark:x.ark")


@pytest.mark.parametrize(("line", "message"), [("k03 x.ark:4", "duplicate key k03"), ("k", "expected 2 or more")])
def test_bad_line_late_in_an_scp_is_named_by_its_number(line, message):
    save(uniform_table())
    Path("x.scp").write_text(Path("x.scp").read_text() + f"\n{line}\n")
    with pytest.raises(InputError, match=rf"x\.scp:62: {message}"):
        read_vectors("scp:x.scp")


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        *((key, 1, "cannot be a key") for key in ["", "a b", "a\u2003b", "\u00e9" * 2049]),
        ("a", 1, "duplicate key a"),
        ("b", np.inf, r"b: the value at \[0\] is inf"),
    ],
)
def test_bad_entry_in_a_run_is_not_written(key, value, message):
    with pytest.raises(InputError, match=message), open_run_writer("ark,scp:x.ark,x.scp") as write:
        write(["a", key, "c"], np.float32([[0], [value], [2]]))
    assert not os.listdir()


def test_vectors_in_a_pipe_are_given_as_they_arrive():
    os.mkfifo("pipe")
    taken, waits = threading.Semaphore(0), []

    def produce():
        with open("pipe", "wb", 0) as pipe:
            for number in range(6):
                pipe.write(b"k%d \0BFV \4\1\0\0\0" % number + struct.pack("<f", number))
                waits.append(taken.acquire(timeout=20))

    (producer := threading.Thread(target=produce)).start()
    for _ in read_arrays("ark:pipe"):
        taken.release()
    producer.join()
    assert waits == [True] * 6


@pytest.mark.parametrize("rspecifier", READERS)
def test_vectors_of_one_size_do_come_in_runs(rspecifier):
    save(uniform_table())
    assert max(len(keys) for keys, _ in read_runs(rspecifier)) >= 5


@pytest.mark.parametrize("seed", range(20))
def test_first_repeated_key_is_found_in_any_order_and_any_runs(seed):
    rng, seen, start = random.Random(seed), text.SeenKeys(), 0
    keys = sorted(map(str, rng.sample(range(40), 20))) + [str(key) for key in rng.sample(range(40), 21)]
    while (position := seen.first_repeat(keys[start : (stop := start + rng.randint(1, 6))])) is None:
        start = stop
    assert start + position == next(n for n, key in enumerate(keys) if key in keys[:n])


@pytest.mark.parametrize("dim", [3, 2000])
@pytest.mark.parametrize("order", ["forwards", "backwards", "shuffled", "sparse"])
def test_vectors_are_found_near_each_other_and_far_apart(dim, order):
    vectors = np.random.default_rng(0).normal(size=(300, dim)).astype("f")
    table = {f"k{n}": vector for n, vector in enumerate(vectors)}
    save(table | {"k150": np.ones((1, dim), "f")})
    lines = Path("x.scp").read_text().splitlines(keepends=True)
    shuffled = random.Random(0).sample(lines, len(lines))
    lines = {"forwards": lines, "backwards": lines[::-1], "shuffled": shuffled, "sparse": lines[::10]}[order]
    Path("x.scp").write_text("".join(lines))
    table["k150"] = np.ones(dim, "f")
    keys = [line.split()[0] for line in lines]
    assert_same(list(read_arrays("scp:x.scp", ndim=1)), [(key, table[key]) for key in keys])
    os.truncate("x.ark", os.path.getsize("x.ark") * 9 // 10)
    with pytest.raises(InputError, match="truncated"):
        read_vectors("scp:x.scp")


@pytest.mark.parametrize("rspecifier", READERS)
def test_missing_keys_are_named_though_others_are_asked_for_twice(rspecifier):
    save(uniform_table())
    with pytest.raises(InputError, match=r"no entry for 1 of the keys needed: z$"):
        list(read_arrays(rspecifier, keys=["k07", "z", "k07"]))


def test_joined_runs_hold_every_vector_once():
    table = {f"k{n}": np.full(2, n, "fd"[n // 25 % 2]) for n in range(103)}
    save(table)
    runs = list(joined_runs(read_runs("ark:x.ark"), 10))
    assert min(len(keys) for keys, _ in runs[:-1]) >= 10
    found = [entry for run in runs for entry in zip(*run, strict=True)]
    assert_same(found, [(key, np.float32(vector)) for key, vector in table.items()])


@pytest.mark.parametrize("odd", ["y.ark:{}[0:1]", "echo [ -41 41 ] # y.ark:{} |", "whole:{}x"])
def test_vectors_come_in_runs_from_alternating_archives_around_any_other_location(odd):
    save(table := uniform_table())
    kaldiio.save_ark("y.ark", {key: -vector for key, vector in table.items()}, scp="y.scp")
    scps = [Path(name).read_text().splitlines() for name in ("x.scp", "y.scp")]
    lines = [scps[row % 2][row] for row in range(60)]
    offset = lines[41].rpartition(":")[2]
    Path(f"whole:{offset}x").write_text("[ -41 41 ]")
    lines[41] = f"k41 {odd.format(offset)}"
    Path("x.scp").write_text("\n".join(lines))
    assert read_vectors("scp:x.scp")[1].tolist() == [[-n, n] if n % 2 else [n, -n] for n in range(60)]
    assert max(len(keys) for keys, _ in read_runs("scp:x.scp")) >= 5
