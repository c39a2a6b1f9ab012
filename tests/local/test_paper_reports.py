"""The papers' tables from scores whose error rates are known by construction."""

import numpy as np
import pytest
import report_sre12
from matplotlib.figure import Figure
from matplotlib.text import Text

from sv.io.kaldi.tables import open_writer
from sv.io.lists.datadir import DataDir
from sv.io.text import write_lines
from tests.helpers import attempt, refusal, run
from tests.local.corpora import LOCAL

SIZE = 100


def add_test_set(work, name, enroll, errors, flag=""):
    """One model, with SIZE trials of each kind. `errors` counts each system's known and unknown false alarms."""
    kinds = {"t": "target", "k": "nontarget known", "u": "nontarget unknown"}
    tests = [(f"{letter}{i}", letter, i) for letter in kinds for i in range(SIZE)]
    DataDir({"utt2spk": {"m-1": "m"}}).write(work / "data" / enroll)
    DataDir({"utt2spk": {utt: utt for utt, _, _ in tests}}).write(work / "data" / name)
    write_lines(work / "data" / name / "trials", (f"m {utt} {kinds[letter]} {flag}" for utt, letter, _ in tests))
    (work / "exp/scores" / name).mkdir(parents=True)
    for system, (known, unknown) in errors.items():
        accepted = {"t": SIZE, "k": known, "u": unknown}
        lines = (f"m {utt} {int(i < accepted[letter])}" for utt, letter, i in tests)
        write_lines(work / "exp/scores" / name / system, lines)
    with open(work / "data/test2enroll", "a") as stream:
        print(name, enroll, file=stream)


def eer(false_alarms):
    """With no misses, the hull is the line from (P_fa, 0) to (0, 1)."""
    return 100 * false_alarms / (1 + false_alarms)


def lines(text):
    return [" ".join(line.split()) for line in text.splitlines()]


@pytest.fixture
def yoho(tmp_path):
    metrics = {"euclidean": 25, "angular": 10, "correlation": 5, "rank": 0}
    errors = {f"anchor_{metric}": (count, count) for metric, count in metrics.items()}
    add_test_set(tmp_path, "verify", "enroll", errors | {f"{name}_mismatched": (100, 100) for name in errors})
    for folder, vectors in {"anchors": [[1, -2], [0, -1]], "anchors_mismatched": [[-4, -8], [-6, -10]]}.items():
        stem = tmp_path / "exp" / folder / "verify"
        stem.parent.mkdir()
        with open_writer(f"ark,scp:{stem}.ark,{stem}.scp") as write:
            for key, vector in zip("ab", vectors, strict=True):
                write(key, np.array(vector, np.float32))
    write_lines(tmp_path / "exp/parts", ["."])
    write_lines(tmp_path / "data/notes", ["mismatched anchors: simulated channel"])
    return tmp_path


def test_yoho_tables_set_our_values_beside_the_published_ones(yoho):
    printed = lines(run(LOCAL / "report_anchor_paper.py", "data", "exp", cwd=yoho))
    assert "Matching -0.50 (-1.29) -2.00 (-2.43) 1.00 (0.78)" in printed
    assert "Mismatching -7.00 (-14.69) -10.00 (-49.90) -4.00 (-5.95)" in printed
    assert "Euclidean 20.00 (33.25) 50.00 (35.71)" in printed
    assert "Angular 9.09 (21.53) 50.00 (30.38)" in printed
    assert "Correlation 4.76 50.00" in printed
    assert "Rank 0.00 (19.96) 50.00 (22.89)" in printed
    kept = lines((yoho / "exp/results/paper_tables.txt").read_text())
    assert kept == [*printed[1:], "mismatched anchors: simulated channel"]
    assert (yoho / "exp/results/figure2.pdf").read_bytes().startswith(b"%PDF")


def test_sre12_tables_have_what_was_tested_beside_the_published_values(tmp_path):
    errors = {"svm": (2, 4), "anti": (0, 2), "svm_compound": (4, 1), "anti_compound": (0, 2)}
    add_test_set(tmp_path, "eval_6db", "eval_enroll", errors)
    add_test_set(tmp_path, "core", "core_enroll", errors | {"anti": (0, 0)}, flag="cc4")
    printed = lines(run(LOCAL / "report_sre12.py", "data", "exp", cwd=tmp_path))
    assert [line[:7] for line in printed if line.startswith("Table")] == ["Table 2", "Table 3"]
    # At prior 0.01, one percent of false alarms costs 0.99. Anything else here costs 1, by rejecting every trial.
    assert f"Simple 6 dB {eer(0.03):.3f} (3.680) 1.000 (0.429) {eer(0.01):.3f} (3.041) 0.995 (0.294)" in printed
    assert f"Compound 6 dB {eer(0.025):.3f} (2.439) 1.000 (0.311) {eer(0.01):.3f} (2.361) 0.995 (0.256)" in printed
    assert f"Simple Tel-noise {eer(0.03):.3f} (2.813) 1.000 (0.376) 0.000 (2.587) 0.000 (0.281)" in printed
    # The classical system goes from 4 false alarms on known speakers to 1 on unknown ones. The other starts from none.
    assert f"Tel-noise {100 * (eer(0.01) / eer(0.04) - 1):+.1f} {100 * (0.995 - 1):+.1f} - -" in printed
    figures = sorted(path.name for path in (tmp_path / "exp/results").glob("figure*"))
    assert figures == ["figure3.pdf", "figure3.png", "figure4.pdf", "figure4.png"]


def test_figure_4_has_a_line_for_each_system_from_known_to_unknown_nontargets(tmp_path, monkeypatch):
    errors = {"svm": (9, 9), "anti": (9, 9), "svm_compound": (4, 1), "anti_compound": (1, 2)}
    add_test_set(tmp_path, "core", "core_enroll", errors, flag="cc1 cc2")
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda self, *_, **__: figures.append(self))
    report_sre12.main(tmp_path / "data", tmp_path / "exp")
    expected = [[eer(0.01) / eer(0.04), eer(0.02) / eer(0.01)], [0.995 / 1, 1 / 0.995]]
    for axes, ratios in zip(figures[-1].axes, expected, strict=True):
        drawn, names = axes.get_legend_handles_labels()
        assert names == ["KL-SVM, compound", "KL-SVM-anti, compound"]
        assert [line.get_linestyle() for line in drawn] == ["--", "-"]
        for line, ratio in zip(drawn, ratios, strict=True):
            assert line.get_ydata() == pytest.approx([100 * (ratio - 1)] * 2)


def test_a_synthetic_run_says_so_in_every_title_and_shows_no_published_value(tmp_path, monkeypatch, capsys):
    errors = dict.fromkeys(report_sre12.SYSTEMS, (0, 2))
    add_test_set(tmp_path, "dev", "dev_enroll", errors)
    add_test_set(tmp_path, "core", "core_enroll", errors, flag="cc1")
    write_lines(tmp_path / "data/label", ["synthetic"])
    drawn = []
    monkeypatch.setattr(
        Figure, "savefig", lambda self, *_, **__: drawn.append([t.get_text() for t in self.findobj(Text)])
    )
    report_sre12.main(tmp_path / "data", tmp_path / "exp")
    printed = lines(capsys.readouterr().out)
    assert [line[:11] for line in printed if "Table" in line or "Figure" in line] == ["[synthetic]"] * 3
    assert not any("(0." in line or "ublished" in line for line in printed)
    assert "Int-clean - - - -" in printed  # No change can be relative to no errors.
    assert len(drawn) == 6
    assert all(any(text.startswith("[synthetic] Figure") for text in texts) for texts in drawn)


def test_the_submission_is_nists_index_with_scores_joined_by_id(here):
    write_lines("index", ["2 x-a 2,.../x.sph,a", "1 x-a 1,.../x.sph,a", "1 y-b 1,.../my y.sph,b"])
    write_lines("scores", ["1 y-b 3", "1 x-a -7.2531", "2 x-a 1e-1"])
    command = LOCAL / "write_submission.py", "index", "scores", "-"
    assert run(*command) == "2,.../x.sph,a,0.100000\n1,.../x.sph,a,-7.253100\n1,.../my y.sph,b,3.000000\n"
    write_lines("scores", ["1 x-a 3"])
    result = attempt(*command)
    assert result.stdout == "1,.../x.sph,a,3.000000\n"
    assert "Leaving out 2 of 3 trials" in result.stderr
    write_lines("scores", ["1 z-a 3"])
    assert "no score for any trial" in refusal(*command)


def test_the_tables_keep_the_count_of_skipped_trials_and_name_a_missing_system(tmp_path):
    add_test_set(tmp_path, "dev", "dev_enroll", dict.fromkeys(report_sre12.SYSTEMS, (0, 2)))
    write_lines(tmp_path / "data/dev/skipped", ["t0 no speech"])
    report_sre12.main(tmp_path / "data", tmp_path / "exp")
    assert "dev: 1 of 300 trials were skipped" in (tmp_path / "exp/results/paper_tables.txt").read_text()
    (tmp_path / "exp/scores/dev/svm_compound").unlink()
    assert "has no svm_compound" in refusal(LOCAL / "report_sre12.py", "data", "exp", cwd=tmp_path)
