import pytest

from corpus import sre12_core, sre_lists
from corpus.sre_lists import Label, Side
from corpus.sre_speakers import merge_labels, unlinked_corpora
from sv.errors import InputError

TEST_PATH = ".../r141_2_1/sp12-01/data/tel_phn/taaaho-tfdwxt/tcqqqb_sre12.sph"


@pytest.fixture(params=["plain", "windows"])
def save(request, tmp_path):
    def save(name, *lines):
        text = "\n".join(lines) if request.param == "plain" else "\ufeff" + " \r\n\r\n".join(lines).upper()
        (tmp_path / name).write_bytes(text.encode())
        return str(tmp_path / name)

    return save


def label(side, speaker, gender="m"):
    return Label(Side(*side.split()), speaker, gender)


def test_speaker_list_names_corpora_by_either_spelling_and_reports_others(save, caplog):
    path = save("list", "9001 m sre2004 tzza A", "9002\tf\tsre08-followup\tkzzb.sph\tB", "9003 f swbd x A")
    assert list(sre_lists.read_speaker_list(path)) == [
        label("sre04 tzza a", "9001"),
        label("sre08-followup kzzb b", "9002", "f"),
    ]
    assert "passing over swbd" in caplog.text.lower()


def test_sre08_tests_take_the_speaker_of_their_target_model(save):
    models = save("models", "model,gender,segment,speaker", "90001,f,tqqqa:a,190001,x", "90002,f,tqqqb:b,190001")
    trials = save("trials", "model,segment,side,type", "90001,fqqqa,b,target,N,Y", "90002,fqqqb,a,nontarget,N,Y")
    assert list(sre_lists.read_sre08(models, trials)) == [
        label(f"sre08 {side}", "190001", "f") for side in ("tqqqa a", "tqqqb b", "fqqqa b")
    ]


@pytest.mark.parametrize("separator", ";\t")
def test_a_table_saved_by_a_spreadsheet_may_have_another_separator(save, separator):
    lines = ["id|sex|notes", '190001|m|"a, b"', "190002|f|c, d", "||"]
    path = save("table", *(line.replace("|", separator) for line in lines))
    assert sre_lists.read_sre12_genders(path) == {"190001": "m", "190002": "f"}


def test_sre10_models_that_were_not_scored_have_no_speaker(save):
    training = save("trn", "90001 m phonecall/tel/tqqqa.sph:A", "90002 m phonecall/tel/tqqqc.sph:B")
    models = save("models", "90001,190001", "90002,NOT_SCORED")
    trials = save("trials", "90001,tqqqb,b,target,Y,N", "90002,tqqqd,b,target,N,N")
    assert list(sre_lists.read_sre10(training, models, trials)) == [
        label("sre10 tqqqa a", "190001"),
        label("sre10 tqqqb b", "190001"),
    ]


def test_the_map_goes_by_disc_tag_and_leaves_out_summed_files_and_excerpts(save):
    genders = sre_lists.read_sre12_genders(save("table", "id,sex,a,b,c,lang", '"190001","M",?,"x, y",?,eng', ",,,,,"))
    items = [
        "x/sp06-01/train/data/kzza.sph:b",
        "x/sp08-01/test/data/short3/kzza.sph:a",
        "x/sp08-01/test/data/summed/hqqqa.sph:a",
        "x/sp10-01/data/10sec/0/tqqqb.sph:b",
        "x/sp12-01/data/tel_phn/taaaho-tfdwxt/tbqqqa_sre12.sph:a",
    ]
    assert list(sre_lists.read_sre12_map(save("map", "190001 " + ",".join(items)), genders)) == [
        label(side, "190001") for side in ("sre06 kzza b", "sre08 kzza a", "sre12 tbqqqa a")
    ]


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ("target,?,N,Y,N,N,Y", "target cc2 cc5"),
        ("known_target,,y,n,n,n,n,more", "target cc1"),
        ("known_nontarget,?,N,N,N,N,N", "nontarget known"),
        ("unknown_nontarget,?,N,N,Y,N,N", "nontarget unknown cc3"),
        ("non-target,unknown,N,N,N,Y,N", "nontarget unknown cc4"),
        ("nontarget,known,N,N,N,Y,N", "nontarget known cc4"),
    ],
)
def test_the_key_may_say_known_or_unknown_in_either_column(save, columns, words):
    (trial,) = sre12_core.read_key(save("key", "speaker,segment,side", f"190001,{TEST_PATH},b,{columns}"))
    assert (trial.model, trial.side, trial.words) == ("190001", ("sre12", "tcqqqb", "b"), words)


def test_a_plain_list_gives_the_trials_of_the_key(save):
    trials = sre12_core.read_plain_trials(save("plain", "190001 tcqqqb_sre12 B unknown cc2", "190002 tcqqqb b target"))
    assert [(trial.side, trial.words) for trial in trials] == [
        (("sre12", "tcqqqb", "b"), "nontarget unknown cc2"),
        (("sre12", "tcqqqb", "b"), "target"),
    ]


def read_map(path):
    return sre_lists.read_sre12_map(path, {"190001": "m"})


@pytest.mark.parametrize(
    ("read", "line", "message"),
    [
        (sre12_core.read_key, f"190001,{TEST_PATH},b,nontarget,?,N,Y,N,N,N", "sre12_trials.*b,nontarget"),
        (sre12_core.read_key, f"190001,{TEST_PATH},b,target,?,N,1,N,N,N", "Y/N flags"),
        (sre12_core.read_key, f"190001,{TEST_PATH},b,target,?,N,,N,N,N", "Y/N flags"),
        (sre12_core.read_key, f"190001|{TEST_PATH}|b|target|?|N|Y|N|N|N", "190001|"),
        (sre12_core.read_key, f"190001,{TEST_PATH},x,target,?,N,Y,N,N,N", "must be A or B"),
        (sre12_core.read_index, f"#N/A,{TEST_PATH},b", "#N/A"),
        (sre12_core.read_plain_trials, "190001 tcqqqb b nontarget", "known"),
        (sre12_core.read_plain_trials, "190001 tcqqqb b known cc6", "cc5"),
        (sre_lists.read_speaker_list, "9001 m sre2004 tzza", "9001 m"),
        (sre_lists.read_speaker_list, "9001 u sre2004 tzza A", "gender"),
        (read_map, "190001 data/kzza.sph:a", "disc tag.*sre12_targets"),
        (read_map, "190001 sp06-01/kzza.sph:a sp06-01/kzzb.sph:a", "disc tag"),
        (read_map, "190001", "disc tag"),
        (read_map, "190002 sp06-01/kzza.sph:a", "190002 is in no speaker table"),
    ],
)
def test_a_line_that_is_not_understood_is_shown(tmp_path, read, line, message):
    (tmp_path / "list").write_text(f"\n{line}\n")
    with pytest.raises(InputError, match=f"list:2: .*{message}"):
        list(read(str(tmp_path / "list")))


def test_an_old_id_is_linked_to_the_person_with_whom_it_shares_most_sides():
    targets = [label("sre06 a a", "190001"), label("sre06 b a", "190001"), label("sre06 c a", "190002")]
    others = [label(side, "9001") for side in ("sre06 a a", "sre06 b a", "sre06 c a", "sre04 d a")]
    _, merged = merge_labels(targets, [], [*others, label("sre04 a a", "9002")])
    assert {str(side): found.speaker for side, found in merged.items()} == {
        "sre06-a-a": "190001",
        "sre06-b-a": "190001",
        "sre06-c-a": "190002",
        "sre04-d-a": "190001",
        "sre04-a-a": "9002",
    }


def test_one_mislabelled_side_does_not_join_two_known_people():
    targets = [label("sre08 a a", "190001"), label("sre08 b a", "190002")]
    _, merged = merge_labels(targets, [], [label("sre08 a a", "190002"), label("sre08 c a", "190002")])
    assert [merged[Side("sre08", name, "a")].speaker for name in "ac"] == ["190001", "190002"]


def test_sides_with_two_speakers_and_speakers_with_two_genders_are_left_out(caplog):
    targets = [label("sre08 a a", "1"), label("sre08 a a", "2"), label("sre08 b a", "1")]
    keys = [
        label("sre08 a a", "1"),
        label("sre08 c a", "1", "f"),
        label("sre08 d a", "3"),
        label("sre08 e a", "3", "f"),
    ]
    enrolment, merged = merge_labels(targets, keys, [])
    assert list(enrolment) == list(merged) == [("sre08", "b", "a")]
    assert "1 sides that are listed under two speakers: sre08-a-a" in caplog.text
    assert "1 speakers who are given both genders: 3" in caplog.text


def test_a_corpus_whose_ids_meet_no_other_corpus_is_noted():
    labels = [label("sre06 a a", "77"), label("sre08 b a", "190001"), label("sre10 c a", "190001")]
    (note,) = unlinked_corpora(labels, ["sre06", "sre08", "sre10"])
    assert note.startswith("sre06 shares no speaker id with sre08 or sre10")
    assert not list(unlinked_corpora(labels[:1], ["sre06", "sre08"]))
