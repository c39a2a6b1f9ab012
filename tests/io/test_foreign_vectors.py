"""Vectors as other toolkits save them, and values too large to compute with."""

import io
from pathlib import Path

import kaldiio
import numpy as np
import pytest

from sv.errors import InputError
from sv.io.kaldi.gmm_file import write_gmm
from sv.io.kaldi.objects import encode, read_matrix
from sv.io.kaldi.tables import open_lookup, read_arrays, read_vectors
from sv.models.gmm import DiagGmm
from tests.helpers import refusal
from tests.io.test_tables import Trap

pytestmark = pytest.mark.usefixtures("here")

VECTOR = np.float32([0.5, -2, 3])


def saved(array, save=np.save):
    stream = io.BytesIO()
    save(stream, array)
    return stream.getvalue()


def listed(content, location="x"):
    Path("x").write_bytes(content)
    Path("x.scp").write_text(f"a {location}\n")
    return "scp:x.scp"


@pytest.mark.parametrize("location", ["x", "cat x |"])
@pytest.mark.parametrize(
    "content",
    [
        saved(VECTOR, np.savetxt),
        b"\xef\xbb\xbf\r\n0.5 \r\n-2\r\n\r\n3",
        b"0.5\r-2\r3\r",
        b"0.5 -2\t3",
        b"[\n0.5\n-2\n3 ]\n",
        encode(VECTOR[None]),
        *(saved(VECTOR.astype(dtype)) for dtype in ["f2", "f4", ">f4", "f8"]),
        *(saved(VECTOR.reshape(shape)) for shape in [(1, 3), (3, 1), (1, 1, 3)]),
    ],
    ids=lambda content: repr(content[:12]),
)
def test_a_file_of_one_vector_is_read_whole(content, location):
    assert read_vectors(listed(content, location))[1].tolist() == [VECTOR.tolist()]
    with open_lookup("scp:x.scp", 1) as table:
        assert table["a"].tolist() == VECTOR.tolist()


def test_an_offset_of_zero_is_the_whole_file():
    assert read_vectors(listed(b"1\n2\n", "x:0"))[1].tolist() == [[1, 2]]


def test_an_archive_of_single_rows_holds_vectors():
    kaldiio.save_ark("x.ark", {"a": VECTOR[None], "b": -VECTOR[None]}, scp="x.scp")
    for name in "ark:x.ark", "scp:x.scp":
        assert read_vectors(name)[1].tolist() == [VECTOR.tolist(), (-VECTOR).tolist()]


@pytest.mark.parametrize("content", [b"1 2\n3 4\n", saved(np.asfortranarray([[1, 2], [3, 4]]))], ids=["text", "npy"])
def test_a_file_of_several_rows_is_a_matrix(content):
    assert dict(read_arrays(listed(content), ndim=2))["a"].tolist() == read_matrix("x").tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"1 2\n3 4\n", "expected a vector, found a matrix of 2 x 2"),
        (b"1 2\n3\n", "from 1 to 2 values"),
        (b"1\n2\nend\n", "expected a number, found 'end'"),
        (b"1\nnan\n", "is nan"),
        (b"[ 1 ]\n[ 2 ]\n", "more bytes follow"),
        (encode(VECTOR) * 2, "more bytes follow"),
        (saved(VECTOR) * 2, "more bytes follow"),
        (saved(VECTOR)[:-1], "damaged"),
        (saved(VECTOR)[:30], "damaged"),
        (saved(np.array([Trap()])), "plain numbers"),
        (saved(VECTOR + 1j), "real numbers"),
        (saved(np.zeros((2, 2, 2))), r"shape \(2, 2, 2\)"),
        (saved(VECTOR, np.savez), "save each vector with numpy.save"),
        (b"1\n1e20\n", r"is 1e\+20, not a finite float within 1e\+15"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_nothing_is_left_unread_or_guessed(content, message):
    with pytest.raises(InputError, match=f"a.*{message}"):
        read_vectors(listed(content))
    assert not Path("unpickled").exists()


@pytest.mark.parametrize("name", ["ark:x.npz", "scp:x.npz", "x.npz"])
def test_an_npz_is_told_what_to_do(name):
    np.savez("x.npz", a=VECTOR)
    Path("trials").write_text("a a\n")
    assert "save each vector with numpy.save" in refusal("score_cosine.py", name, name, "trials", "-")


@pytest.mark.parametrize(
    ("value", "variance", "message"), [(1e20, 1, "b: the value at [0, 0] is 1e+20"), (1e14, 1e-20, "not be finite")]
)
def test_a_huge_feature_loses_no_score_silently(value, variance, message):
    write_gmm("ubm", DiagGmm(np.ones(2) / 2, np.eye(2), np.full((2, 2), variance)))
    kaldiio.save_ark("means", {"m": np.float32([[1, 0], [0, 2]])})
    kaldiio.save_ark("feats", {"a": np.eye(2, dtype="f"), "b": np.float32([[value, 0], [0, 1]])})
    Path("trials").write_text("m a\nm b\n")
    assert message in refusal("score_gmms.py", "ubm", "ark:means", "ark:feats", "trials", "scores", process=True)
    assert not Path("scores").exists()
