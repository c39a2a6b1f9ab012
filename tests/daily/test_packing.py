"""Systems whose supervectors are stored in 16 bits. The stored ones are tiny, so the tests pack vectors of any size."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from sv import daily
from sv.daily import adaptation
from sv.errors import InputError
from sv.io.kaldi.tables import read_vectors
from sv.system import saving
from sv.system.export import export_system
from sv.system.extractors.supervector import Supervector
from sv.system.loading import load_system
from tests.daily.stored import STORED, audio, record
from tests.helpers import run

PLAIN, PACKED = (STORED.with_name(name) / "system" for name in ("daily_v2", "daily_v3"))
TOLERANCE = 0.01  # What packing may do to a score.


@pytest.fixture(autouse=True)
def pack_everything(monkeypatch, here):
    monkeypatch.setattr(saving, "_MIN_PACKED_DIM", 1)


def exported():
    plain = daily.System(PLAIN)
    export_system(load_system(plain.files), plain.files, Path("no noises"), Path("system"))
    return daily.System("system")


def llrs(system, folder):
    store = daily.Store(folder)
    for name in "fay", "milo":
        daily.enroll(system, store, name, audio(f"{name}-0"))
    return daily.identify(system, store, audio("fay-1")).llrs


def test_an_export_is_packed_and_keeps_its_scores_and_bindings():
    plain, packed = daily.System(PLAIN), exported()
    assert {name for name in packed.files.names if name.endswith("train.ark")} == set()
    assert packed.files.bindings == plain.files.bindings
    assert llrs(packed, "new") == pytest.approx(llrs(plain, "old"), abs=TOLERANCE)


def test_vectors_that_may_have_any_scale_are_exported_exactly(monkeypatch):
    monkeypatch.setattr(Supervector, "is_bounded", False)
    assert not [name for name in exported().files.names if "packed" in name]
    assert Path("system/supervectors/train.ark").read_bytes() == (PLAIN / "supervectors/train.ark").read_bytes()


def test_a_packed_system_enrols_from_a_table():
    Path("utt2spk").write_text((PLAIN / "sets/znorm/utt2spk").read_text().split()[0] + " new\n")
    run("enroll_models.py", PACKED, "svm", f"ark:{PLAIN}/supervectors/train.ark", "utt2spk", "ark:models.ark")
    assert read_vectors("ark:models.ark")[0] == ["new"]


def test_adapting_twice_replaces_the_packed_cohorts_and_gives_the_scores_of_plain_ones(monkeypatch):
    monkeypatch.setattr(adaptation, "MIN_RECORDINGS", 4)
    monkeypatch.setattr(adaptation, "MIN_SPEAKERS", 1)
    for number in range(12):
        record(f"{'early' if number < 4 else 'calls'}/{number}.wav", f"f-local{number}", 2)
    settings = daily.AdaptSettings(min_speech=0)

    def twice(source, folder):
        once = daily.adapt(daily.System(source), "early", f"{folder} once", settings)
        return daily.adapt(once, "calls", folder, settings)

    packed = twice(PACKED, "packed")
    monkeypatch.setattr(saving, "_MIN_PACKED_DIM", np.inf)
    plain, unpacked = twice(PLAIN, "plain"), daily.adapt(packed, "early", "unpacked", settings)
    assert packed.files.is_packed("svm/znorm") and not unpacked.files.is_packed("svm/znorm")
    assert llrs(packed, "new") == pytest.approx(llrs(plain, "old"), abs=TOLERANCE)


@pytest.mark.parametrize(
    "name", [*sorted(path.name for path in PACKED.glob("wccn/*")), "../supervectors/train.packed.ark"]
)
def test_one_changed_bit_in_a_packed_system_is_refused(name):
    path = shutil.copytree(PACKED, Path("system")) / "wccn" / name
    content = bytearray(path.read_bytes())
    content[-3] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match=f"damaged: .*{path.name} has been changed"):
        llrs(daily.System("system"), "new")


def test_equal_files_are_stored_once_and_keep_their_names(monkeypatch):
    whole = llrs(exported(), "whole")
    shutil.rmtree("system")
    monkeypatch.setattr("sv.system.files._MIN_SHARED_BYTES", 1)
    system = exported()
    absent = [name for name in system.files.names if not Path("system", name).exists()]
    assert "sets/znorm/utt2spk" in absent
    assert system.files.path("sets/znorm/utt2spk").read_bytes() == (PLAIN / "sets/znorm/utt2spk").read_bytes()
    assert llrs(system, "shared") == whole
    system.files.path("sets/znorm/utt2spk").unlink()
    with pytest.raises(InputError, match="utt2spk is missing"):
        daily.System("system")
