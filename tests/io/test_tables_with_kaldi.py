"""Tables in both directions, against Kaldi's own programs."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sv.errors import InputError
from sv.io.kaldi.objects import read_matrix, write_matrix
from sv.io.kaldi.packed import read_packed, write_packed
from sv.io.kaldi.tables import open_writer, read_arrays
from tests.helpers import attempt, run

pytestmark = [pytest.mark.kaldi, pytest.mark.usefixtures("here")]


@pytest.fixture
def feats(here):
    random = np.random.default_rng(0)
    table = {f"u{rows}": np.float32(random.normal(size=(rows, 5)) * 20) for rows in (1, 8, 9, 100)}
    save("ark,scp:my feats.ark,feats.scp", table)
    return table


def save(wspecifier, table, **options):
    with open_writer(wspecifier, **options) as write:
        for key, array in table.items():
            write(key, array)


def assert_same(rspecifier, table, atol=0):
    found = dict(read_arrays(rspecifier))
    assert list(found) == list(table)
    for key, array in table.items():
        assert found[key].shape == array.shape
        assert_allclose(found[key], array, rtol=1e-6, atol=atol)


@pytest.mark.parametrize("mode", ["b", "t"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("program", ["copy-feats", "copy-vector"])
def test_kaldi_reads_our_tables_and_we_read_its_own(feats, program, dtype, mode):
    table = {key: (matrix if program == "copy-feats" else matrix[:, 0]).astype(dtype) for key, matrix in feats.items()}
    save(f"ark,scp,{mode}:ours.ark,ours.scp", table)
    for source in "ark:ours.ark", "scp:ours.scp":
        run(program, source, f"ark,scp,{mode}:theirs.ark,theirs.scp")
        assert_same("ark:theirs.ark", table)
        assert_same("scp:theirs.scp", table)


def test_binary_archive_is_the_same_bytes_as_kaldis_even_by_way_of_text(feats):
    run("copy_feats.py scp:feats.scp ark,t:- | copy-feats ark:- ark:- | copy_feats.py ark:- ark:back.ark")
    run("copy-feats", "scp:feats.scp", "ark:theirs.ark")
    assert Path("back.ark").read_bytes() == Path("theirs.ark").read_bytes() == Path("my feats.ark").read_bytes()


def test_doubles_from_kaldi_are_read(feats):
    run("compute-cmvn-stats", "scp:feats.scp", "ark:stats.ark")
    stats = dict(read_arrays("ark:stats.ark"))["u100"]
    assert_allclose(stats[0], [*np.float64(feats["u100"]).sum(axis=0), 100], rtol=1e-12)


@pytest.mark.parametrize("method", range(1, 8))
def test_every_compression_method_decodes_as_in_kaldi(feats, method):
    run("copy-feats", "--compress", f"--compression-method={method}", "scp:feats.scp", "ark,scp:c.ark,c.scp")
    assert_same("scp:c.scp", dict(read_arrays("ark:copy-feats ark:c.ark ark:- |")), atol=1e-4)


def test_our_compression_is_read_by_kaldi_and_is_as_close_as_its_own(feats):
    run("copy_feats.py", "--compress", "scp:feats.scp", "ark:ours.ark")
    run("copy-feats", "--compress", "scp:feats.scp", "ark:theirs.ark")
    assert Path("ours.ark").stat().st_size == Path("theirs.ark").stat().st_size
    ours, theirs = (dict(read_arrays(f"ark:copy-feats ark:{name}.ark ark:- |")) for name in ("ours", "theirs"))
    for key, matrix in feats.items():
        assert np.abs(ours[key] - matrix).mean() < 1.05 * np.abs(theirs[key] - matrix).mean()


@pytest.mark.parametrize("compress", [False, True])
def test_matrix_without_rows_passes_both_ways(compress):
    save("ark:ours.ark", {"a": np.zeros((0, 3)), "b": np.zeros((1, 1))}, compress=compress)
    run("copy-feats", f"--compress={compress}".lower(), "ark:ours.ark", "ark:theirs.ark")
    assert_same("ark:theirs.ark", {"a": np.zeros((0, 0)), "b": np.zeros((1, 1))})


@pytest.mark.parametrize("source", ["m.mat", "cat m.mat |"])
@pytest.mark.parametrize("ranges", ["", "[2:4]", "[2:4,1:3]", "[:,4:4]", "[0:1,:]", "[7:11]", "[7:12]", "[:,0:5]"])
def test_ranges_are_taken_and_refused_as_in_kaldi(feats, source, ranges):
    write_matrix("m.mat", feats["u9"])
    Path("x.scp").write_text(f"a {source}{ranges}\n")
    if attempt("copy-feats", "scp:x.scp", "ark:x.ark").returncode:
        with pytest.raises(InputError, match="does not fit"):
            list(read_arrays("scp:x.scp"))
    else:
        assert_same("scp:x.scp", dict(read_arrays("ark:x.ark")))


@pytest.mark.parametrize("binary", [True, False])
def test_single_matrix_passes_both_ways(feats, binary):
    write_matrix(f"| copy-matrix --binary={str(binary).lower()} - m.mat", feats["u9"], binary=binary)
    assert_allclose(read_matrix("m.mat"), feats["u9"], rtol=1e-6)


def test_our_mask_selects_frames_in_kaldi(feats):
    save("ark:vad.ark", {key: matrix[:, 0] >= matrix[0, 0] for key, matrix in feats.items()})
    voiced = {key: matrix[matrix[:, 0] >= matrix[0, 0]] for key, matrix in feats.items()}
    assert_same("ark:select-voiced-frames scp:feats.scp ark:vad.ark ark:- |", voiced)


def test_kaldi_fails_after_a_tool_of_ours_that_failed(feats):
    result = attempt("bash", "-c", "copy_feats.py \"ark:cat 'my feats.ark'; false |\" ark:- | copy-feats ark:- ark:x")
    assert result.returncode != 0


def test_kaldi_reads_a_packed_table_as_whole_numbers_of_steps(feats):
    write_packed(Path("table"), lambda: zip("abcdefgh", feats["u8"], strict=True))
    run("copy-matrix", "ark:table.packed.ark", "ark,t:levels.txt")
    run("copy-matrix", "--binary=false", "table.steps.mat", "steps.txt")
    (lowest, step), levels = read_matrix("steps.txt"), np.vstack([row for _, row in read_arrays("ark:levels.txt")])
    _, ours = read_packed(Path("table.packed.ark"), Path("table.steps.mat"))
    assert_allclose(lowest + step * levels, ours, atol=2e-4)  # The text has 7 digits, and the values reach 100.
