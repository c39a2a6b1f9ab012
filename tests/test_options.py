from dataclasses import dataclass
from pathlib import Path

import pytest

from sv.errors import InputError
from sv.options import describe_options, fields_of, parse_command_line
from sv.settings import Settings, setting

pytestmark = pytest.mark.usefixtures("here")


@dataclass(frozen=True)
class Example(Settings):
    num_gauss: int = setting(8, "Components", minimum=1, maximum=1 << 20)
    floor: float = setting(1.0, "Floor")
    window: str = setting("povey", "Window", choices=["povey", "hamming"])
    use_energy: bool = setting(False, "Energy")


def parse(line):
    options, arguments = parse_command_line(line.split(), fields_of([Example]))
    return Example.from_options(options), arguments


@pytest.mark.parametrize(
    "line",
    [
        "--num-gauss=4 --floor=-0.5 --window=hamming --use-energy a -",
        "--NUM_GAUSS 4 a --floor -5e-1 --window Hamming --use-energy true -",
        "--num-gauss=9 --num-gauss=4 --floor=-.5 --window=hamming --use_energy=T -- a -",
        "--num-gauss=4 --config=first --config second a -",
    ],
)
def test_spellings_and_config_files_agree(line):
    Path("first").write_text("\ufeff--num-gauss=2\r\n# note\r\n\r\n--floor=3\r\n  --use-energy # why\r\n")
    Path("second").write_text("--floor = -0.5\n--window\thamming")
    assert parse(line) == (Example(4, -0.5, "hamming", True), ["a", "-"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--num-gaus=4", "did you mean --num-gauss"),
        ("--num-gauss", "needs a value"),
        ("--num-gauss=4.5", "must be a whole number"),
        ("--num-gauss=0", "at least 1"),
        ("--num-gauss=9999999", "at most 1048576,"),
        ("--floor=nan", "must be finite"),
        ("--window=hann", "one of povey, hamming"),
        ("--use-energy=yes", "true or false"),
        ("--config=bare", "bare:2: expected --name=value"),
        ("--config=unknown", "unknown:1: unknown option --rank"),
    ],
)
def test_wrong_option_is_explained(line, message):
    Path("bare").write_text("\nfloor=1\n")
    Path("unknown").write_text("--rank=1\n")
    with pytest.raises(InputError, match=message):
        parse(line)


def test_two_files_for_one_option_are_refused_but_may_override_a_config_file():
    @dataclass(frozen=True)
    class Lists(Settings):
        trials: str = setting("", "Trials")

    def trials(line):
        return parse_command_line(line.split(), fields_of([Lists]))[0]["trials"]

    Path("conf").write_text("--trials=a\n")
    assert trials("--config=conf --trials=b") == trials("--trials= --trials=b --trials b") == "b"
    with pytest.raises(InputError, match="--trials takes one value, but was given 'a' and 'b'"):
        trials("--trials=a --trials b")


def test_settings_survive_being_written_as_options():
    settings = Example(4, 0.1 + 0.2, "hamming", True)
    assert Example.from_options(settings.as_options()) == settings


def test_help_gives_choices_and_defaults():
    assert "Window (povey|hamming, default povey)" in describe_options(fields_of([Example]))
