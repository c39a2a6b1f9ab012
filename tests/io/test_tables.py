import builtins
import os
import pickle
import struct
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sv.errors import InputError
from sv.io.kaldi.objects import encode, read_array, read_matrix, write_matrix
from sv.io.kaldi.tables import open_lookup, open_writer, read_arrays, read_vectors, table_keys
from tests.helpers import ROOT, run

pytestmark = pytest.mark.usefixtures("here")

MATRIX = np.arange(12, dtype=np.float32).reshape(4, 3)
VECTORS = {"a": np.float32([1, 2]), "b": np.float32([3, 4]), "c": np.float32([5, 6])}


def save(wspecifier, table, **options):
    with open_writer(wspecifier, **options) as write:
        for key, array in table.items():
            write(key, array)


def load(rspecifier, **options):
    return {key: array.tolist() for key, array in read_arrays(rspecifier, **options)}


def load_bytes(data, **options):
    Path("x.ark").write_bytes(data)
    return load("ark:x.ark", **options)


def test_binary_layout_is_kaldis():
    save("ark,scp:x.ark,x.scp", {"k": np.float32([[1, 2]]), "v": np.float64([3])})
    first = b"k \0BFM \4\1\0\0\0\4\2\0\0\0" + struct.pack("<2f", 1, 2)
    assert Path("x.ark").read_bytes() == first + b"v \0BDV \4\1\0\0\0" + struct.pack("<d", 3)
    assert Path("x.scp").read_text() == f"k {Path.cwd()}/x.ark:2\nv {Path.cwd()}/x.ark:{len(first) + 2}\n"


@pytest.mark.parametrize("mode", ["b", "t"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_values_and_precision_come_back_exactly_in_writable_arrays(mode, dtype):
    random = np.random.default_rng(0)
    shapes = {"vector": 50, "one": 1, "row": (1, 5), "column": (5, 1), "caf\u00e9": (20, 7)}
    table = {k: (random.normal(size=s) * 10.0 ** random.integers(-30, 5, s)).astype(dtype) for k, s in shapes.items()}
    save(f"ark,scp,{mode}:my file.ark,x.scp", table)
    for rspecifier in "ark:my file.ark", "scp:x.scp", "ark:cat 'my file.ark' |", "scp:cat x.scp |":
        found = dict(read_arrays(rspecifier))
        assert list(found) == list(table)
        for key, array in found.items():
            assert_array_equal(array, table[key], strict=True)
            assert array.flags.writeable


@pytest.mark.parametrize("values", [[1, 0], np.int32([1, 0]), np.int64([1, 0]), np.array([True, False])])
def test_masks_and_integers_are_written_as_floats(values):
    assert encode(values) == b"\0BFV \4\2\0\0\0" + struct.pack("<2f", 1, 0)


@pytest.mark.parametrize(("wspecifier", "compress"), [("ark:x", False), ("ark:x", True), ("ark,t:x", False)])
def test_matrix_without_rows_fits_any_dimension(wspecifier, compress):
    save(wspecifier, {"a": MATRIX[:0], "b": MATRIX, "c": MATRIX[:0]}, compress=compress)
    assert [array.shape for _, array in read_arrays("ark:x", ndim=2)] == [(0, 0), (4, 3), (0, 3)]


@pytest.mark.parametrize("rows", [1, 8, 9, 200])
@pytest.mark.parametrize(("offset", "spread"), [(0, 1), (1e4, 1e-2), (0, 0), (0, 1e-30), (0, 1e30)])
def test_compression_loses_under_one_percent_of_the_range(rows, offset, spread):
    matrix = np.float32(offset + spread * np.random.default_rng(rows).normal(size=(rows, 4)))
    matrix[:, 0] = offset
    save("ark:x", {"a": matrix}, compress=True)
    assert Path("x").read_bytes().startswith(b"a \0BCM " if rows > 8 else b"a \0BCM2 ")
    assert_allclose(load("ark:x")["a"], matrix, rtol=2e-7, atol=np.ptp(matrix) / 100)


def test_matrix_too_wide_in_range_to_compress_is_kept_whole():
    matrix = np.float32([[-3e38, 3e38]])
    assert encode(matrix, compress=True) == encode(matrix)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"a [ 0 0.5 ]\nb [ 1e-05 2.5 ]\n", {"a": [0, 0.5], "b": [np.float32(1e-5), 2.5]}),
        (b"a [ 0.123456789012 ]\n", {"a": [0.123456789012]}),
        (b"\xef\xbb\xbfa\t[ 1\t2 ] \r\n\r\n\n  b  [\r\n 3 \r\n 4 ]\r\n", {"a": [1, 2], "b": [[3], [4]]}),
        (b"a [1 2]", {"a": [1, 2]}),
        (b"a [ 1 2; 3 4 ]\nb [ 5\n6\n]\n", {"a": [[1, 2], [3, 4]], "b": [[5], [6]]}),
        (b"a 120\nb 7\n", {"a": [120], "b": [7]}),
        (b"", {}),
    ],
)
def test_text_archives_as_people_and_programs_write_them(data, expected):
    assert load_bytes(data) == expected


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a [ 1 ]\na [ 2 ]\n", "duplicate key a"),
        (b"a [ 1 ]\nb [\n 1 2\n 3 nan ]\n", r"b: the value at \[1, 1\] is nan"),
        (b"a \0BFV \4\1\0\0\0" + struct.pack("<f", -np.inf), "a: .* is -inf"),
        (b"a \0BDV \4\1\0\0\0" + struct.pack("<d", 1e300), "a: .* not a finite float"),
        (b"a \0BCM2 " + struct.pack("<ffiiH", 0, np.inf, 1, 1, 0), "a: .* not a finite float"),
        (b"a [\n 1 2\n 3 ]\n", "a: the rows of the matrix have from 1 to 2 values"),
        (b"a [ 1,5 ]\n", "expected a number, found '1,5'"),
        (b"a [ 1_0 ]\n", "expected a number, found '1_0'"),
        (b"a [ 1 ] 2\n", "after ']'"),
        (b"a [ 1\nb [ 2 ]\n", "expected a number, found 'b'"),
        (b"a \n1 [ 2 ]\n", "empty line"),
        (b"a \0BFM \4\xff\xff\xff\xff\4\1\0\0\0", "damaged"),
        (b"a \0BFV \5\1\0\0\0abcd", "damaged"),
        (b"a \0B\4\1\0\0\0\4\7\0\0\0", "found integers"),
        (b"a RIFF\0\0\0\0WAVE", "found 'RIFF"),
        (b"a /data/x.ark:2\n", "read with scp:"),
        (encode(MATRIX), "no key: this is not an archive"),
        (encode(MATRIX, binary=False), "no key: this is not an archive"),
        (b"\x1f\x8b\x08\0", "gunzip"),
        ("a [ 1 ]\n".encode("utf-16"), "expected a key in UTF-8"),
        (b"k" * 5000 + b" [ 1 ]\n", "not a Kaldi archive"),
    ],
)
def test_faulty_archive_is_refused_with_its_cause(data, message):
    with pytest.raises(InputError, match=f"^ark:x.ark: .*{message}"):
        load_bytes(data)


@pytest.mark.parametrize("options", [{}, {"binary": False}, {"compress": True}])
@pytest.mark.parametrize("array", [MATRIX[0], MATRIX, np.tile(MATRIX, (3, 1))])
def test_archive_cut_anywhere_inside_an_entry_is_refused(array, options):
    data = b"key " + encode(array, **options).removesuffix(b"\n")
    for size in range(1, len(data)):
        with pytest.raises(InputError, match="truncated"):
            load_bytes(data[:size])


@pytest.mark.parametrize(
    "header",
    [
        b"FM " + struct.pack("<bibi", 4, 2**31 - 1, 4, 2**31 - 1),
        b"DV " + struct.pack("<bi", 4, 2**31 - 1),
        b"CM " + struct.pack("<ffii", 0, 1, 0, 2**31 - 1),
        b"FM " + struct.pack("<bibi", 4, 2**14, 4, 2**15),
        b"CM " + struct.pack("<ffii", 0, 1, 1, 2**29),
    ],
)
def test_header_that_claims_a_huge_object_allocates_nothing(header):
    tracemalloc.start()
    with pytest.raises(InputError, match=r"the limit is|truncated"):
        load_bytes(b"a \0B" + header + bytes(100))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6


class Trap:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


@pytest.mark.parametrize("tag", [b"PKL", b"\0BPKL", b"NPY", b"AUDIO"])
def test_nothing_is_unpickled(tag):
    Path("x.ark").write_bytes(b"a " + tag + pickle.dumps(Trap()))
    Path("x.scp").write_text("a x.ark:2\n")
    for read, name in (load, "ark:x.ark"), (load, "scp:x.scp"), (read_matrix, "x.ark:2"):
        with pytest.raises(InputError, match="expected a Kaldi matrix or vector"):
            read(name)
    assert not Path("unpickled").exists()


def test_one_module_imports_kaldiio_and_none_pickle():
    sources = {path.name: path.read_text() for path in (ROOT / "sv").rglob("*.py")}
    assert [name for name, text in sources.items() if "import kaldiio" in text or "from kaldiio" in text] == [
        "objects.py"
    ]
    assert [name for name, text in sources.items() if "import pickle" in text or "allow_pickle=True" in text] == []


def test_scp_takes_files_commands_offsets_and_ranges_however_it_was_saved():
    write_matrix("m[0] [1].mat", MATRIX)
    save("ark,t:x.ark", {"k": MATRIX})
    Path("x.scp").write_text(
        "\ufeffz m[0] [1].mat\r\n\r\ny\tm[0] [1].mat[1:2]\r\nc cat 'm[0] [1].mat' |\nd cat 'm[0] [1].mat' |[:,2:2]\n"
        "e x.ark:2[0:0,1:2] \nf x.ark:2[3:6]"
    )
    expected = {"z": MATRIX, "y": MATRIX[1:3], "c": MATRIX, "d": MATRIX[:, 2:], "e": MATRIX[:1, 1:], "f": MATRIX[3:]}
    assert load("scp:x.scp") == {key: array.tolist() for key, array in expected.items()}


@pytest.mark.parametrize(
    ("location", "message"),
    [
        *((f"x.ark:2[{ranges}]", "does not fit 4 x 3") for ranges in ["0:7", "4:5", "2:1", ":,0:3", ":,:,:"]),
        *((f"x.ark:2[{ranges}]", "expected a range") for ranges in ["", "1", "-1:2", "0:2:1", "1:"]),
        ("x.ark", "found the key 'k' .* this is an archive"),
        ("x.ark:9999", "truncated"),
        ("x.ark:9", "expected a Kaldi matrix or vector"),
        ("absent.ark:2", "No such file"),
        ("nul\0.ark:2", "not UTF-8 text"),
        ("| touch made", "ends with"),
        ("echo oops >&2; exit 3 |", "exited with status 3: oops"),
        ("tail -c +3 x.ark; false |", "exited with status 1"),
    ],
)
def test_faulty_scp_entry_is_named_by_its_line(location, message):
    save("ark:x.ark", {"k": MATRIX})
    Path("x.scp").write_text(f"good x.ark:2\nbad {location}\n")
    with pytest.raises(InputError, match=f"^x.scp:2: .*{message}"):
        load("scp:x.scp")
    assert not Path("made").exists()


def test_duplicate_scp_key_is_refused():
    save("ark:x.ark", VECTORS)
    Path("x.scp").write_text("a x.ark:2\na x.ark:2\n")
    with pytest.raises(InputError, match=r"x\.scp:2: duplicate key a"):
        load("scp:x.scp")


def test_permissive_scp_carries_on_past_a_bad_entry(caplog):
    save("ark:x.ark", VECTORS)
    Path("x.scp").write_text("a x.ark:2\nb absent\nc x.ark:2\n")
    assert list(load("scp,p:x.scp")) == read_vectors("scp,p:x.scp")[0] == ["a", "c"]
    assert "b at 'absent'" in caplog.text
    with open_lookup("scp,p:x.scp") as table:
        assert "b" not in table


@pytest.mark.parametrize(
    ("command", "message"), [("head -c 44 x.ark; false", "status 1"), ("head -c 56 x.ark", "trun")]
)
def test_failed_command_or_damaged_end_is_an_error_unless_permissive(command, message):
    save("ark:x.ark", VECTORS)
    with pytest.raises(InputError, match=message):
        load(f"ark,p,np:{command} |")
    assert list(load(f"ark,p:{command} |")) == ["a", "b"]


def test_false_promise_of_order_is_named_and_changes_no_result(caplog):
    save("ark:x.ark", dict(reversed(VECTORS.items())))
    assert read_vectors("ark,s,cs:x.ark", ["a", "c"])[1].tolist() == [[1, 2], [5, 6]]
    assert len(caplog.messages) == 1
    assert "c comes before b" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ndim": 2}, "a: expected a matrix, found a vector"),
        ({"ndim": 1}, "b has dimension 3, but a has 2"),
        ({"dim": 3}, "a has dimension 2, but 3 is needed"),
        ({"keys": ["a", "y", "x"]}, "no entry for 2 of the keys needed: x, y"),
    ],
)
def test_demands_on_a_table_are_enforced(options, message):
    with pytest.raises(InputError, match=message):
        load_bytes(b"a [ 1 2 ]\nb [ 1 2 3 ]\n", **options)


def test_scp_loads_only_what_is_asked_for():
    save("ark:x.ark", VECTORS)
    Path("x.scp").write_text("b absent\na x.ark:2\n")
    assert load("scp:x.scp", keys={"a"}) == {"a": [1, 2]}
    assert [table_keys(name) for name in ("scp:x.scp", "ark:x.ark", "scp:cat x.scp |")] == [["b", "a"], None, None]
    with open_lookup("scp:x.scp") as table:
        assert table["a"].tolist() == [1, 2]


@pytest.mark.parametrize("rspecifier", ["ark:x.ark", "scp:x.scp"])
def test_lookup_is_by_key_and_its_entries_may_differ_in_length(rspecifier):
    save("ark,scp:x.ark,x.scp", {"b": [1, 0, 1], "a": [1]})
    with open_lookup(rspecifier, ndim=1) as table:
        table["a"][0] = 9
        assert (table["a"].tolist(), len(table["b"]), list(table), table.get("c")) == ([1], 3, ["b", "a"], None)
        with pytest.raises(InputError, match=f"^{rspecifier}: no entry for c$"):
            table["c"]


def test_scp_opens_each_archive_once_and_copes_with_very_many(monkeypatch):
    for number in range(100):
        save(f"ark:{number}.ark", {"k": [number]})
    order = [0, 1] * 10 + list(range(100))
    Path("x.scp").write_text("".join(f"k{line} {number}.ark:2\n" for line, number in enumerate(order)))
    opened, real_open = [], open
    monkeypatch.setattr(builtins, "open", lambda name, *rest: opened.append(name) or real_open(name, *rest))
    assert list(load("scp:x.scp").values()) == [[number] for number in order]
    assert len(opened) == 101


@pytest.mark.parametrize("rspecifier", ["ark:x.ark", "scp:x.scp"])
def test_vectors_are_stacked_in_the_order_asked_for(rspecifier):
    save("ark,scp:x.ark,x.scp", {key: np.float64(vector) for key, vector in VECTORS.items()})
    for keys in None, ["c", "a", "c"]:
        found, matrix = read_vectors(rspecifier, keys)
        assert found == (keys or list(VECTORS))
        assert_array_equal(matrix, np.stack([VECTORS[key] for key in found]), strict=True)
    save("ark,scp:x.ark,x.scp", {})
    with pytest.raises(InputError, match="no vectors"):
        read_vectors(rspecifier)


@pytest.mark.parametrize(
    ("key", "array", "message"),
    [
        *((key, [1], "cannot be a key") for key in ["two words", "", "a\n", "a\u00a0b", "\udcff"]),
        ("a", [1], "duplicate key a"),
        ("b", [np.nan], "b: .* is nan"),
    ],
)
def test_unwritable_entry_leaves_the_earlier_files_as_they_were(key, array, message):
    save("ark,scp:x.ark,x.scp", VECTORS, origin={"ubm": "1"})
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(InputError, match=message), open_writer("ark,scp:x.ark,x.scp", origin={"ubm": "2"}) as write:
        write("a", [1])
        write(key, array)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_old_scp_never_points_into_a_new_archive(monkeypatch):
    save("ark,scp:x.ark,x.scp", VECTORS)
    replace = Path.replace

    def die_before_the_scp(partial, final):
        if final.suffix == ".scp":
            raise KeyboardInterrupt
        replace(partial, final)

    monkeypatch.setattr(Path, "replace", die_before_the_scp)
    with pytest.raises(KeyboardInterrupt):
        save("ark,scp:x.ark,x.scp", dict(reversed(VECTORS.items())))
    assert os.listdir() == ["x.ark"]


def test_scp_output_sends_each_entry_to_its_listed_destination():
    Path("x.scp").write_text("b | cat > b.vec\na my a.vec\n")
    with pytest.raises(InputError, match="no destination for c"):
        save("scp:x.scp", VECTORS)
    save("scp,p,t:x.scp", VECTORS)
    assert (Path("my a.vec").read_text(), Path("b.vec").read_text()) == (" [ 1 2 ]\n", " [ 3 4 ]\n")


@pytest.mark.parametrize("name", ["$(touch made)", "a | b'\"", "x:12.y[0:1]", "n" * 200])
def test_odd_archive_name_stays_a_name_from_any_directory(name, monkeypatch):
    save(f"ark,scp:{name},{name}.scp", VECTORS)
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert list(load(f"scp:../{name}.scp")) == list(VECTORS)
    assert os.listdir() == []


@pytest.mark.parametrize(
    ("number", "dtype"),
    [("123456789", "f"), ("-0.000123456789", "f"), ("1.23456789e-10", "f"), ("1234567890", "d"), (".5000000000", "d")],
)
def test_text_is_read_as_doubles_if_a_number_has_ten_significant_digits(number, dtype):
    for text in number, f"[{number}]", f"[ 1 2\n{number} 3 ]":
        Path("x").write_text(text)
        assert read_array("x").dtype == dtype


def test_empty_vectors_are_copied_like_any_others():
    Path("x.ark").write_bytes(b"".join(b"k%d \0BFV \4\0\0\0\0" % number for number in range(9)))
    run("copy_feats.py ark:x.ark ark,scp:y.ark,y.scp")
    run("copy_feats.py scp:y.scp ark:z.ark")
    assert Path("z.ark").read_bytes() == Path("x.ark").read_bytes()
