import os
from pathlib import Path

import pytest

from sv.errors import InputError
from sv.io import text

pytestmark = pytest.mark.usefixtures("here")


def test_list_as_users_save_it_reads_like_a_clean_one():
    Path("x").write_bytes("\ufeffb\tmy  file.wav \r\n\r\n  \u00e9 z\n\ufeffB y\r1_2 x\n13_1 w".encode())
    expected = [("13_1", "w"), ("1_2", "x"), ("B", "y"), ("b", "my  file.wav"), ("\u00e9", "z")]
    assert list(text.read_table("x").items()) == expected


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a b\n\na c\n", "x:3: duplicate key a"),
        ("a \u00e9\nb e\u0301\n".encode(), "encoded in two ways"),
        (b"a\n", "x:1: expected 2 fields"),
        (b"a b c\n", "x:1: expected 2 fields"),
        (b"a b\rc\r", "x:2: expected 2 fields"),
        (b"a b\n\xe9 c\n", "x:2: not UTF-8"),
        ("a b\n".encode("utf-16-le"), "x:1: not UTF-8"),
        (b"a " + b"b" * 100, "x:1: the line is longer"),
    ],
)
def test_faulty_list_is_refused_by_line(data, message, monkeypatch):
    monkeypatch.setattr(text, "MAX_LINE_LENGTH", 100)
    Path("x").write_bytes(data)
    with pytest.raises(InputError, match=message):
        text.read_table("x", 2)


def test_a_row_of_quoted_cells_loses_its_quotes_and_a_command_keeps_them():
    Path("x").write_text('"a"\t"my file.wav"\n"b"\t2\nc cat "my file.wav" |\n')
    assert text.read_table("x") == {"a": "my file.wav", "b": "2", "c": 'cat "my file.wav" |'}


def test_table_is_written_in_byte_order():
    text.write_table("x", {"a": 1, "B": 2})
    assert Path("x").read_bytes() == b"B 2\na 1\n"


def test_name_in_another_encoding_is_refused_on_writing():
    with pytest.raises(InputError, match="not UTF-8"):
        text.write_table("x", {"a": os.fsdecode(b"\xe9.wav")})
    assert os.listdir() == []


def test_json_is_refused_if_damaged_of_another_kind_or_from_a_later_release():
    text.write_json("x", "store", 2, {"a": 1})
    assert text.read_json("x", "store", 3)["a"] == 1
    Path("deep").write_text("[" * 100_000)
    for arguments, message in [
        (("x", "store", 1), "upgrade"),
        (("x", "b", 2), "not a b"),
        (("deep", "b", 1), "damaged"),
    ]:
        with pytest.raises(InputError, match=message):
            text.read_json(*arguments)
