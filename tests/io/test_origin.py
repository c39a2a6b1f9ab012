import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from sv.errors import InputError
from sv.io.kaldi.objects import write_matrix
from sv.io.kaldi.tables import open_writer
from sv.io.origin import common_origin, digest, origin_of

pytestmark = pytest.mark.usefixtures("here")


def save(name, origin, value=1):
    with open_writer(f"ark,scp:{name}.ark,{name}.scp", origin=origin) as write:
        write(name, np.full(100_000, value))


def test_origin_is_found_by_every_name_of_a_file_and_in_a_copied_folder():
    os.mkdir("old")
    save("old/a", {"ubm": "1"})
    shutil.copytree("old", "new", copy_function=shutil.copyfile)
    Path("link").symlink_to("new/a.ark")
    Path("range.scp").write_text("a link:6[0:3]\nb cat link |\n")
    for name in "ark,s:new/a.ark", "scp:old/a.scp", "link", Path("link"), "scp:range.scp":
        assert origin_of(name) == {"ubm": "1"}


@pytest.mark.parametrize("name", ["ark:-", "scp:-", "ark:cat a.ark |", "scp:cat a.scp |", "absent"])
def test_pipes_have_no_origin(name):
    save("a", {"ubm": "1"})
    assert origin_of(name) == {}


def test_sidecar_of_an_overwritten_file_is_ignored():
    save("a", {"ubm": "1"})
    save("a", None, value=2)
    assert origin_of("scp:a.scp") == {}


def test_mismatch_names_both_sides_even_within_one_scp():
    save("a", {"ubm": "1", "nap": "x"})
    save("b", {"ubm": "2"})
    write_matrix("c", np.eye(2), origin={"ubm": "1", "rank": "2"})
    assert common_origin("scp:a.scp", "c", "ark:-") == {"ubm": "1", "nap": "x", "rank": "2"}
    with pytest.raises(InputError, match=r"c was made with ubm=1 but ark:b\.ark with ubm=2"):
        common_origin("c", "ark:b.ark")
    Path("both.scp").write_text(Path("a.scp").read_text() + Path("b.scp").read_text())
    with pytest.raises(InputError, match=r"a\.ark was made with ubm=1 but .*b\.ark with ubm=2"):
        origin_of("scp:both.scp")


def test_someone_elses_json_is_neither_read_nor_overwritten():
    save("a", None)
    Path("a.ark.json").write_text("[1]")
    assert origin_of("a.ark") == {}
    with pytest.raises(InputError, match="would be overwritten"):
        save("a", {"ubm": "1"})
    assert Path("a.ark.json").read_text() == "[1]"


def test_damaged_sidecar_is_an_error_and_not_a_lost_check():
    save("a", {"ubm": "1"})
    os.truncate("a.ark.json", 50)
    with pytest.raises(InputError, match="damaged"):
        origin_of("a.ark")


def test_digest_follows_values_and_shape_but_not_precision_or_layout():
    matrix = np.random.default_rng(0).normal(size=(3, 4))
    assert digest(matrix) == digest(np.float32(matrix)) == digest(np.asfortranarray(matrix))
    assert len({digest(matrix), digest(matrix + 1e-4), digest(matrix.reshape(4, 3)), digest(matrix, matrix)}) == 4
