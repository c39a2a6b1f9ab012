"""Runs a recipe: settles its options, writes its plan, and starts its shell script once for each stage.

Nothing comes back from the script but its exit status. It and all that it starts form one process group, which ends
when this process does, however it is ended.
"""

import importlib.util
import logging
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sv.io.text import write_lines
from sv.launch.guard import process_group
from sv.recipe import digests, work
from sv.recipe.closing import closing_screen, shown_path
from sv.recipe.command_line import Options, path_kind
from sv.recipe.console import LOG, Console
from sv.recipe.folds import write_folds
from sv.recipe.plan import Plan, assignments
from sv.recipe.results import optional_lines, read_label
from sv.recipe.sets import check_data, collect_baseline, count_models, select_sets, select_vectors
from sv.recipe.settings import LAST_STAGE, RunSettings
from sv.recipe.stamps import JOBS, Job, Stamps, State
from sv.system.backends import BACKENDS
from sv.system.baseline import BASELINE
from sv.system.description import Description
from sv.system.extractors import EXTRACTORS
from sv.system.files import describe_run
from sv.system.outputs import main_score

_SECONDS_TO_CLEAN_UP = 8  # Longer than a launcher gives its jobs.
_STAGE_OF_FOLDERS = {"features": 1, "ubm": 2, "anchors": 3, "vectors": 4, "projection": 5, "backend": 6}
_EXP = Path("exp")


class Run:
    """One call of a recipe's run.sh."""

    def __init__(self, options: Options, console: Console) -> None:
        self._options, self._console, self._started_in = options, console, os.getcwd()
        self._settings = RunSettings.from_options(options.flat())
        self._first, self._last = int(options["stage"]), min(int(options["stop-stage"]), LAST_STAGE)
        self._plan = self._listed_plan = Plan.of(options)
        named = {name: paths for name in options.own if (paths := options.paths(name))}
        self._stamps = Stamps(self._settings_of, named, self._folders)
        scripts = options.script.read_text() + (options.root / "steps/run_stages.sh").read_text()
        self._titles = dict(re.findall(r'in_stage (\d) "(.*?)"', scripts))

    def _log(self, message: str) -> None:
        self._console.say(f"{self._options.script.name}: {message}")

    def _parts(self) -> list[str]:
        return [os.path.normpath(f"exp/{part}") for part in optional_lines(Path("exp/parts"))]

    def _folders(self, name: str) -> list[str]:
        if name == "part":
            return self._parts()
        if name == "input":
            return [f"exp/{stream.folders[name]}" for stream in self._plan.streams if name in stream.folders]
        folders = [
            component.folder for component in self._plan.components if component.stage == _STAGE_OF_FOLDERS[name]
        ]
        return [f"{part}/{folder}" for part in self._parts() for folder in folders]

    def _settings_of(self, job: Job) -> State:
        """A piece of training does not depend on a recipe's own options, but on the data that they lead to."""
        options = self._options
        names = [name for name in options.fields if options.stage_of(name) == job.stage]
        names = [name for name in names if not (job.title if name in options.own else path_kind(options.fields[name]))]
        return {
            "options": {name: " ".join(options.values[name]) for name in names},
            "streams": self._plan.stage_settings(job.stage),
            "files": {str(path): digests.of_inputs([path]) for path in self._plan.files(job.stage)},
        }

    def _read_plan(self, is_final: bool = True) -> None:
        """Fit the streams to the data, which is final unless stage 0 is about to replace it."""
        has_role = any("mismatched" in line.split()[1:] for line in optional_lines(Path("data/train/utt2roles")))
        self._plan = self._listed_plan.with_mismatched_anchors() if has_role else self._listed_plan
        if is_final and any(BACKENDS[stream.backend].max_models for stream in self._plan.streams):
            whole, models = self._plan, count_models(work.DATA)
            self._plan = whole.within(models)
            for name in whole.settings.keys() - self._plan.settings.keys():
                self._log(f"leaving out the stream {name}, which would take too long to enrol {models} models")

    def _write_plan(self) -> None:
        self._plan.write(_EXP / "plan", ["f", "m"] if self._settings.gender_dependent else ["all"])

    def _describe(self) -> None:
        options = {name: self._options[name] for name in ("p-known", "calibrate")} | self._plan.baseline_options()
        parts = ["all" if part == "." else part for part in optional_lines(Path("exp/parts"))]
        band = int(Path("data/band").read_text())
        describe_run(_EXP, Description(self._plan.streams, parts, band, options, read_label(work.DATA)))

    def _record_settings(self) -> None:
        options, plan = self._options, self._plan
        write_lines("exp/options", options.remembered())
        names = ["preset", "streams", *(name for name in options.fields if options.stage_of(name) is not None)]
        lines = (f"{name} {' '.join(options.values[name])}" for name in names)
        write_lines("exp/settings", [f"recipe {options.recipe.name}", *lines])
        shutil.rmtree("exp/conf", ignore_errors=True)
        for stream, values in plan.settings.items():
            for name in "mfcc-config", "postprocess-config":
                (copy := plan.config_copy(stream, name)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(values[name], copy)

    def _run_script(self, running: str, training: Sequence[str] = ()) -> None:
        """Run one stage of the script, or the part of it that `running` names."""
        options = self._options
        variables = {name: value for name, value in options.flat().items() if name not in options.arrays}
        variables |= {f"{name}[{i}]": value for name in options.arrays for i, value in enumerate(options.values[name])}
        variables |= {"sample-rate": str(self._plan.sample_rate), **self._plan.data_needs()}
        variables["main-score"] = main_score(self._plan.streams)
        variables |= {"started-in": self._started_in, "running": running, "training": " ".join(training)}
        with process_group(_SECONDS_TO_CLEAN_UP) as start:
            shell = start(["bash", str(options.script), *assignments(variables)], self._console.writer)
            self._console.follow(shell)
            if shell.returncode:
                raise subprocess.CalledProcessError(shell.returncode, options.script)

    def _check_extractors(self) -> None:
        """Install what they need, and refuse a model that stage 1 would, before any work."""
        for values in self._plan.owners(1) if self._first <= 1 <= self._last else ():
            extractor = EXTRACTORS[values["extractor"]]
            if not all(map(importlib.util.find_spec, extractor.packages)):
                subprocess.run([self._options.root / "utils/setup.sh", extractor.extra], check=False)
                importlib.invalidate_caches()
            extractor.check(values)

    def _begin(self) -> None:
        """In the locked work directory: refuse what is stale, and record what this run is given."""
        options = self._options
        work.link_toolkit(options.work, options.root, options.recipe / "path.sh")
        self._read_plan(is_final=self._first > 0)
        self._stamps.check(self._first, self._last)
        self._record_settings()
        if self._first > 0:
            self._write_plan()
        self._console.open_log(sys.argv)
        for copy in self._stamps.keep_replacements():
            self._log(f"a model under exp/ is not the one that was trained here; a copy of it is kept as {copy}")

    def _clear_for(self, stage: int) -> None:
        """Remove what this stage makes stale."""
        self._stamps.forget(str(stage))
        if stage < LAST_STAGE:
            work.set_report_aside()
        if stage == 2:  # Choosing the sets removes their vectors and models.
            self._stamps.forget("baseline", *map(str, range(3, LAST_STAGE + 1)))
        if stage in (2, 7):
            work.remove_scores(self._plan.score_names(), [BASELINE] if stage == 7 else [])

    def _training(self, stage: int) -> list[str]:
        """The stage's job of training, unless it is reused. The stage that --stage names is always done afresh."""
        data, training = work.OLD_DATA if stage == 0 else work.DATA, []
        for name, job in JOBS.items():
            if job.stage == stage and job.title:
                if self._stamps.start(name, afresh=0 < stage == self._first or not data.exists(), data=str(data)):
                    training.append(name)
                else:
                    self._log(f"reusing {job.title} from an earlier run")
        return training

    def _make_data(self) -> None:
        """Stage 0: the recipe's own part, and then the noisy copies."""
        work.begin_data()
        self._run_script("0")
        check_data(work.DATA, self._settings)
        if not (training := self._training(0)):
            work.reuse_training_data()
        if self._settings.noisy_copies:
            self._run_script("copies", training)
        self._stamps.forget(*map(str, range(1, LAST_STAGE + 1)))
        work.finish_data()
        work.remove_scores(self._plan.score_names())
        work.set_report_aside()
        self._read_plan()
        self._write_plan()

    def _arrange(self, stage: int) -> list[str]:
        """Write the lists that a stage's steps take, and return the training that they must do."""
        self._describe()
        if stage == 2:
            select_sets(work.DATA, _EXP, self._settings.gender_dependent)
            self._describe()  # The parts are known now.
        for part in self._parts() if stage == 7 else ():
            write_folds(Path(part), self._settings.num_folds)
        training = self._training(stage)
        for stream in self._plan.owners_of("audio") if stage == 1 and training else ():
            shutil.rmtree(folder := _EXP / stream.folders["input"], ignore_errors=True)
            EXTRACTORS[stream.extractor].fetch(self._plan.settings[stream.name], folder)
        for stream in self._plan.owners_of("selection") if stage == 4 else ():
            for part in self._parts():
                source, folder = _EXP / stream.folders["input"], Path(part, stream.folders["extractor"])
                select_vectors(source, Path(part, "sets"), folder, with_training=bool(training))
        return training

    def _run_stage(self, stage: int) -> None:
        started = time.monotonic()
        if stage > 0:
            self._clear_for(stage)
        has_new_ubm = stage == 3 and self._stamps.start("baseline", afresh=False)
        if 3 <= stage <= 6 and not (self._plan.owners(stage) or has_new_ubm):
            self._log(f"stage {stage} has nothing to do for these streams")
            self._stamps.forget(*(name for name, job in JOBS.items() if job.stage == stage))
            self._stamps.finish(stage)
            return
        self._log(f"stage {stage}: {self._titles.get(str(stage), '')}")
        if stage == 0:
            self._make_data()
        else:
            self._run_script(str(stage), self._arrange(stage) + (["baseline"] if has_new_ubm else []))
        if stage == 2 or has_new_ubm:
            collect_baseline(work.DATA, _EXP)
        if stage == 2:
            self._stamps.start("baseline", afresh=True)  # Records the UBM that it was scored with.
        self._stamps.finish(stage)
        self._log(f"stage {stage} took {time.monotonic() - started:.0f} s")

    def _abandon(self, stage: int) -> None:
        with suppress(OSError):  # The terminal may be gone.
            self._console.flush()
        if stage == 0:
            work.restore_data()
        self._log(f"the commands that led here are in {shown_path(LOG, self._started_in)}")
        self._log(f"stage {stage} did not finish; continue with --stage {stage}")

    def run(self) -> None:
        options = self._options
        if self._first == 0:
            self._run_script("check")
        self._check_extractors()
        inputs = {name: options.paths(name) for name in options.fields}
        inputs["streams"] = [
            Path(values[name]) for values in self._plan.settings.values() for name in values if name.endswith("-config")
        ]
        with work.enter(options.work, options.root, inputs, self._first == 0):
            self._begin()
            for stage in range(self._first, self._last + 1):
                try:
                    self._run_stage(stage)
                except BaseException:
                    self._abandon(stage)
                    raise
            if self._last == LAST_STAGE:
                print(closing_screen(self._started_in, len(self._console.warnings)), flush=True)


def supervise(script: Path, words: Sequence[str]) -> int:
    """Run a recipe's run.sh with these arguments, and return its exit status."""
    default_cmd = os.environ.get("train_cmd") or "run.py"  # noqa: SIM112
    options = Options(script.absolute(), Path(os.environ["SV_ROOT"]), default_cmd)
    if {"--help", "-h"} & set(words):
        print(options.usage(), file=sys.stderr)
        return 0
    options.settle(words)
    os.environ["SV_SUPERVISOR"] = str(os.getpid())
    console = Console()
    for handler in logging.root.handlers:
        if isinstance(handler, logging.StreamHandler):
            handler.setStream(console)
    try:
        Run(options, console).run()
    except subprocess.CalledProcessError as failure:
        return failure.returncode if failure.returncode > 0 else 128 - failure.returncode
    return 0
