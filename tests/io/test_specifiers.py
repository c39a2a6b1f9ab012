import pytest

from sv.errors import InputError
from sv.io.kaldi.specifiers import Rspecifier, Wspecifier, parse_rspecifier, parse_wspecifier


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ark:", Rspecifier("ark", "", permissive=False, sorted=False)),
        ("b,t,o,no,cs,ncs,bg,s,p,scp:a,b:c |", Rspecifier("scp", "a,b:c |", permissive=True, sorted=True)),
        ("ark, s,ns,p,np:-", Rspecifier("ark", "-", permissive=False, sorted=False)),
    ],
)
def test_reading_options(text, expected):
    assert parse_rspecifier(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ark,t,b,f,nf:a,b", Wspecifier("a,b", None, binary=True, flush=False, permissive=False)),
        ("t,ark,f,scp:a,b,c", Wspecifier("a", "b,c", binary=False, flush=True, permissive=False)),
        ("scp,p:a", Wspecifier(None, "a", binary=True, flush=False, permissive=True)),
    ],
)
def test_writing_options(text, expected):
    assert parse_wspecifier(text) == expected


@pytest.mark.parametrize(
    ("parse", "text", "message"),
    [
        (parse_rspecifier, "feats.scp", "as in 'scp:feats.scp'"),
        (parse_rspecifier, "", "not a table specifier"),
        (parse_rspecifier, "ark:cat a | ", "blank at the end"),
        (parse_rspecifier, "ark,f:a", "'f' is not an option for reading"),
        (parse_rspecifier, "ark,scp:a,b", "either"),
        (parse_wspecifier, "ark,s:a", "'s' is not an option for writing"),
        (parse_wspecifier, "scp,ark:a,b", "write to"),
        (parse_wspecifier, "ark,scp:a", "write to"),
        (parse_wspecifier, "ark,scp:-,b", "that is a file"),
        (parse_wspecifier, "ark,scp:| gzip,b", "that is a file"),
        (parse_wspecifier, "ark,scp:a,./a", "different names"),
    ],
)
def test_invalid_specifier_is_explained(parse, text, message):
    with pytest.raises(InputError, match=message):
        parse(text)
