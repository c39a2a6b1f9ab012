"""Runs a recipe's shell script, and answers its questions: the settings, and which stages and training to do.

The script and all that it starts form one process group, which ends when this process does, however it is ended.
"""

import importlib.util
import os
import shlex
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from sv.io.text import write_lines
from sv.launch.guard import process_group
from sv.recipe import digests, work
from sv.recipe.closing import closing_screen, shown_path
from sv.recipe.command_line import Options, path_kind
from sv.recipe.console import LOG, Console
from sv.recipe.plan import Plan
from sv.recipe.results import optional_lines, read_label
from sv.recipe.sets import count_models
from sv.recipe.settings import LAST_STAGE
from sv.recipe.stamps import JOBS, Job, Stamps, State
from sv.system.backends import BACKENDS
from sv.system.baseline import BASELINE
from sv.system.description import Description
from sv.system.extractors import EXTRACTORS
from sv.system.files import describe_run

_SECONDS_TO_CLEAN_UP = 8  # Longer than a launcher gives its jobs.
_STAGE_OF_FOLDERS = {"features": 1, "ubm": 2, "anchors": 3, "vectors": 4, "projection": 5, "backend": 6}


def _assignments(variables: Mapping[str, str]) -> str:
    return "".join(f"{name.replace('-', '_')}={shlex.quote(value)}\n" for name, value in variables.items())


class Run:
    """Each public method answers one question of utils/recipe.sh, with shell code that the script evaluates."""

    def __init__(self, options: Options, stack: ExitStack) -> None:
        self._options, self._stack, self._started_in = options, stack, os.getcwd()
        self._first, self._last = int(options["stage"]), min(int(options["stop-stage"]), LAST_STAGE)
        self._plan = self._listed_plan = Plan.of(options)
        named = {name: paths for name in options.own if (paths := options.paths(name))}
        self._stamps = Stamps(self._settings_of, named, self._folders)
        self._loops: dict[str, Iterator[dict[str, str]]] = {}
        self._running: int | None = None
        self._start_time = 0.0
        self.console = Console()

    def _log(self, message: str) -> None:
        self.console.say(f"{self._options.script.name}: {message}")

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

    def _describe(self) -> None:
        options = {name: self._options[name] for name in ("p-known", "calibrate")} | self._plan.baseline_options()
        parts = ["all" if part == "." else part for part in optional_lines(Path("exp/parts"))]
        band = int(Path("data/band").read_text())
        describe_run(Path("exp"), Description(self._plan.streams, parts, band, options, read_label(work.DATA)))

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

    def settings(self) -> str:
        options = self._options
        variables = options.flat() | {"sample-rate": str(self._plan.sample_rate), "started-in": self._started_in}
        arrays = (f"{name.replace('-', '_')}=({shlex.join(options.values[name])})\n" for name in options.arrays)
        variables |= self._plan.data_needs()
        return _assignments({k: v for k, v in variables.items() if k not in options.arrays}) + "".join(arrays)

    def _check_extractors(self) -> None:
        """Install what they need, and refuse a model that stage 1 would, before any work."""
        for values in self._plan.owners(1) if self._first <= 1 <= self._last else ():
            extractor = EXTRACTORS[values["extractor"]]
            if not all(map(importlib.util.find_spec, extractor.packages)):
                subprocess.run([self._options.root / "utils/setup.sh", extractor.extra], check=False)
                importlib.invalidate_caches()
            extractor.check(values)

    def enter(self) -> str:
        self._check_extractors()
        options = self._options
        inputs = {name: options.paths(name) for name in options.fields}
        inputs["streams"] = [
            Path(values[name]) for values in self._plan.settings.values() for name in values if name.endswith("-config")
        ]
        self._stack.enter_context(work.enter(options.work, options.root, inputs, self._first == 0))
        work.link_toolkit(options.work, options.root, options.recipe / "path.sh")
        self._read_plan(is_final=self._first > 0)
        self._stamps.check(self._first, self._last)
        self._record_settings()
        self.console.open_log(sys.argv)
        for copy in self._stamps.keep_replacements():
            self._log(f"a model under exp/ is not the one that was trained here; a copy of it is kept as {copy}")
        return f"cd {shlex.quote(str(options.work))}"

    def _clear_for(self, stage: int) -> None:
        """Remove what this stage makes stale."""
        self._stamps.forget(str(stage))
        if stage < LAST_STAGE:
            work.set_report_aside()
        if stage == 2:  # Choosing the sets removes their vectors and models.
            self._stamps.forget("baseline", *map(str, range(3, LAST_STAGE + 1)))
        if stage in (2, 7):
            work.remove_scores(self._plan.score_names(), [BASELINE] if stage == 7 else [])

    def stage(self, number: str, *title: str) -> str:
        """Finish the stage before, and say whether this one is to run."""
        self.finish()
        stage = int(number)
        if not self._first <= stage <= self._last:
            return "running= && false"
        self._running, self._start_time = stage, time.monotonic()
        if stage == 0:
            work.begin_data()
        else:
            self._clear_for(stage)
            self._describe()
        if 3 <= stage <= 6 and not any(component.stage == stage for component in self._plan.components):
            self._log(f"stage {stage} has nothing to do for these streams")
            self._stamps.forget(*(name for name, job in JOBS.items() if job.stage == stage))
            self._stamps.finish(stage)
            self._running = None
            return "running= && false"
        self._log(f"stage {stage}: {' '.join(title)}")
        return f"running={stage}"

    def finish(self) -> str:
        if (stage := self._running) is not None:
            if stage == 0:
                self._stamps.forget(*map(str, range(1, LAST_STAGE + 1)))
                work.finish_data()
                work.remove_scores(self._plan.score_names())
                work.set_report_aside()
                self._read_plan()
            self._stamps.finish(stage)
            self._running = None
            self._log(f"stage {stage} took {time.monotonic() - self._start_time:.0f} s")
        return "running="

    def train(self, name: str) -> str:
        """Whether a piece of training must be done. The stage that --stage names is always done afresh."""
        job = JOBS[name]
        data = work.OLD_DATA if job.stage == 0 else work.DATA
        if self._stamps.start(name, afresh=0 < job.stage == self._first or not data.exists(), data=str(data)):
            return "true"
        if job.stage == 0:
            work.reuse_training_data()
        if job.title:
            self._log(f"reusing {job.title} from an earlier run")
        return "false"

    def _variables(self, kind: str) -> Iterator[dict[str, str]]:
        self._describe()
        for part in ["exp"] if kind == "front_end" or kind.endswith("_input") else self._parts():
            names = {"part": part, "gender": "all" if part == "exp" else Path(part).name}
            yield from (names | more for more in ([{}] if kind == "part" else self._plan.variables(kind, part)))

    def each(self, kind: str) -> str:
        """Step a loop over the parts, and in each over the components of one kind."""
        if (variables := next(self._loops.setdefault(kind, self._variables(kind)), None)) is None:
            del self._loops[kind]
            return "false"
        return _assignments(variables)

    def anchor_scores(self) -> str:
        names = (stream.name for stream in self._plan.streams if stream.extractor == "anchors")
        return _assignments({"anchor-scores": "".join(f"{name}," for name in names)})

    def conclude(self) -> str:
        self.finish()
        if self._first <= self._last == LAST_STAGE:
            print(closing_screen(self._started_in, len(self.console.warnings)), flush=True)
        return ""

    def abandon(self) -> None:
        with suppress(OSError):  # The terminal may be gone.
            self.console.flush()
        if self._running == 0:
            work.restore_data()
        if self._running is not None:
            self._log(f"the commands that led here are in {shown_path(LOG, self._started_in)}")
            self._log(f"stage {self._running} did not finish; continue with --stage {self._running}")


def supervise(script: Path, words: Sequence[str]) -> int:
    """Run a recipe's run.sh with these arguments, and return its exit status."""
    options = Options(script, Path(os.environ["SV_ROOT"]), os.environ.get("train_cmd") or "run.py")  # noqa: SIM112
    if {"--help", "-h"} & set(words):
        print(options.usage(), file=sys.stderr)
        return 0
    options.settle(words)
    ours, theirs = socket.socketpair()
    with ExitStack() as stack:
        run = Run(options, stack)
        try:
            with process_group(_SECONDS_TO_CLEAN_UP) as start, ours.makefile("rwb") as channel:
                environment = os.environ | {"SV_SUPERVISOR": f"{os.getpid()} {theirs.fileno()}"}
                shell = start(
                    ["bash", str(script)], pass_fds=[theirs.fileno()], env=environment, stderr=run.console.writer
                )
                theirs.close()
                for line in run.console.questions(channel, ours.fileno()):
                    question, *arguments = line.decode().split()
                    if question == "exit":
                        break
                    channel.write(os.fsencode(getattr(run, question)(*arguments)) + b"\0")
                    channel.flush()
                return status if (status := shell.wait()) >= 0 else 128 - status
        finally:
            run.abandon()
