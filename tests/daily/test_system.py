import json
import shutil

import numpy as np
import pytest

from sv import daily
from sv.errors import InputError
from sv.recording import Recording
from sv.system.files import identity
from tests.daily.stored import FRONT_END_CHANGE, STORED, SYSTEM, audio, score_lines

FILES = sorted(path.relative_to(SYSTEM).as_posix() for path in SYSTEM.rglob("*.*") if "m" not in path.parts[-3:])


def test_version_1_files_open_and_give_the_scores_of_their_recipe_run(system, store):
    lines = score_lines(STORED / "scores")
    ours = [daily.verify(system, store, model, audio(test)).llr for model, test, _ in lines]
    assert len(ours) == 6
    np.testing.assert_allclose(ours, [score for *_, score in lines], atol=FRONT_END_CHANGE)
    assert [(s.name, s.gender) for s in store.speakers()] == [("fay", "f"), ("fiona", "f"), ("milo", "m")]
    hits = daily.search(system, daily.Index(STORED / "index"), audio("fay-0"))
    assert [hit.key for hit in hits[:2]] == ["fay-1", "fiona-1"]
    assert [hit.similarity for hit in hits[:2]] == pytest.approx([0.7745, 0.5256], abs=0.01)


def test_version_1_models_give_their_scores_closely_on_the_features_of_their_run(system, store):
    """Only the dither differs from that run's. Over six seeds, it moves these scores by at most 0.02."""
    with store.transaction(system) as stored:
        for name, test, score in score_lines(STORED / "scores"):
            part = system.parts[stored.require(name)]
            vectors = part.vectors([system.hear(Recording.read(audio(test)), speech_only=False)])
            retrained = part.train(name, [each.vectors for each in stored.recordings(name).values()])
            first, second = part.llrs({name: stored.model(part, name), "again": retrained}, vectors).ravel()
            assert first == pytest.approx(score, abs=0.03) and second == pytest.approx(first, abs=1e-3)


@pytest.mark.parametrize("settings", [daily.EnrollSettings(replace=True), daily.EnrollSettings(extend=True)])
def test_a_version_1_system_and_store_still_enrol_and_decide_as_their_recipe_run_did(system, store, settings):
    """The copies draw other noises and SNRs than in that run, which moves so small a system's scores by up to 1."""
    for model, test, score in score_lines(STORED / "scores"):
        assert daily.enroll(system, store, model, audio(f"{model}-0"), settings).recordings == 1
        llr = daily.verify(system, store, model, audio(test)).llr
        assert llr == pytest.approx(score, abs=1) and (llr > 0.5) == (score > 0.5)


def test_a_demos_system_says_that_it_is_synthetic(caplog):
    assert daily.System(SYSTEM).label == "synthetic"
    assert "trained on synthetic data" in caplog.text


def use_everything(folder):
    system, store = daily.System(folder), daily.Store("new")
    daily.enroll(system, store, "fay", audio("fay-0"))
    daily.verify(system, store, "fay", audio("fay-1"))
    daily.search(system, daily.Index(STORED / "index"), audio("fay-1"))


def test_a_moved_system_works_whatever_its_folder_is_called(here):
    use_everything(shutil.copytree(SYSTEM, "| a,b: $(c) |"))
    assert len(daily.Store("new").speakers()) == 1


@pytest.mark.parametrize("name", FILES)
def test_one_changed_bit_or_a_missing_file_is_refused(here, name):
    path = shutil.copytree(SYSTEM, here / "system") / name
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        use_everything("system")
    path.unlink()
    with pytest.raises(InputError, match=name):
        daily.System("system")


def test_a_later_format_asks_for_an_upgrade(here):
    path = shutil.copytree(SYSTEM, here / "system") / "system.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 4}))
    with pytest.raises(InputError, match=r"version 4.*upgrade"):
        daily.System("system")


def test_a_store_or_index_of_another_system_is_refused_and_the_message_says_where_its_own_is_kept(system, store, here):
    folder = shutil.copytree(SYSTEM, here / "exp/system")
    manifest = json.loads((folder / "system.json").read_text())
    manifest["settings"]["models"]["relevance"] = "3"
    (folder / "system.json").write_text(
        json.dumps(manifest | {"id": identity(manifest["settings"], manifest["files"])})
    )
    kept = shutil.copytree(SYSTEM, here / "exp/systems" / system.id)
    other, file = daily.System(folder), audio("fay-1")
    for use in (
        lambda: daily.enroll(other, store, "new", file),
        lambda: daily.verify(other, store, "fay", file),
        lambda: daily.identify(other, store, file),
        lambda: daily.search(other, daily.Index(STORED / "index"), file),
    ):
        with pytest.raises(
            InputError, match=f"made with system {system.id}, but this is system {other.id}.*in {kept},"
        ):
            use()


@pytest.mark.parametrize(("exported", "made"), [(2, 2), (3, 3), (3, 2), (2, 3), (3, 4)])
def test_either_export_of_a_run_gives_its_scores_with_the_store_and_index_of_either(here, exported, made):
    """Rounding alone separates these from that run's, and moves them by about 1e-4."""
    stored, system = STORED.with_name(f"daily_v{made}"), daily.System(STORED.with_name(f"daily_v{exported}") / "system")
    store = daily.Store(shutil.copytree(stored / "speakers", "speakers"))
    for model, test, score in score_lines(STORED.with_name("daily_v2") / "scores"):
        assert daily.verify(system, store, model, audio(test)).llr == pytest.approx(score, abs=0.01)
        daily.enroll(system, store, f"new {model}", audio(f"{model}-0"), daily.EnrollSettings(replace=True))
        assert daily.verify(system, store, f"new {model}", audio(test)).llr == pytest.approx(score, abs=0.01)
    hits = daily.search(system, daily.Index(stored / "index"), audio("fay-1"), daily.SearchSettings(all=True))
    assert (hits[0].key, hits[0].similarity) == ("fay-1", pytest.approx(1, abs=1e-3)) and len(hits) == 2
