"""From a run's settings to its streams: what each needs, which of that they share, and where it goes under `exp`."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

from sv.cli import StandardOptions
from sv.errors import InputError
from sv.frontend.extract import DenoiseSettings, FrontEnd
from sv.frontend.mfcc import MfccSettings
from sv.frontend.postprocess import PostprocessSettings
from sv.frontend.vad import VadSettings
from sv.io.audio.wav_table import WavSettings
from sv.io.kaldi.objects import located
from sv.io.text import write_lines
from sv.options import fields_of, read_config, read_settings
from sv.progress import SkipSettings
from sv.recipe.command_line import (
    Options,
    is_address,
    is_stream_file,
    normal_value,
    path_kind,
    read_assignments,
    stream_words,
)
from sv.recipe.settings import STREAM_GROUPS
from sv.settings import Settings, option_name
from sv.system.backends import BACKENDS
from sv.system.baseline import BASELINE
from sv.system.description import StreamDescription
from sv.system.extractors import EXTRACTORS
from sv.system.extractors.base import BaselineOptions, UbmExtractor, UbmOptions
from sv.system.outputs import ScoreOptions, all_outputs, is_fused, model_kinds

MISMATCHED = "_mismatched"
_HEADER = "# What this run makes. Each loop of steps/run_stages.sh goes through the sections of one kind."
_FRONT_END: list[type[Settings]] = [MfccSettings, VadSettings, DenoiseSettings]


@dataclass(frozen=True)
class Component:
    """Something that a stage makes for one or more streams.

    Attributes:
        kind: The name of its sections in `exp/plan`.
        settings: All that it depends on besides the data, as text.
        owner: The first stream that needs it.
        variables: The settings that its step is given.
    """

    kind: str
    stage: int
    folder: str
    settings: str
    owner: str
    variables: Mapping[str, str]


def _front_end(path: Path) -> dict[str, str]:
    """The options of extract_features.py that make the features."""
    given = read_config(str(path), fields_of([*_FRONT_END, WavSettings, SkipSettings, StandardOptions]))
    with located(path):
        FrontEnd(MfccSettings.from_options(given), VadSettings.from_options(given), DenoiseSettings.from_options(given))
    return {name: value for group in _FRONT_END for name, value in group.from_options(given).as_options().items()}


def _read_stream(word: str, options: Options) -> tuple[str, dict[str, str]]:
    """A stream's name and settings: those of its file, and the run's for the rest. Paths become absolute."""
    path = options.find(word if is_stream_file(word) else f"conf/streams/{word}.conf")
    if not path.is_file():
        known = " ".join(sorted(file.stem for file in options.root.glob("conf/streams/*.conf")))
        raise InputError(f"--streams: there is no {path}; conf/streams/ has: {known}")
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", path.stem):
        raise InputError(f"--streams: {path.name} names its scores, so use only letters, digits, - and _")
    known_fields, assigned = fields_of(STREAM_GROUPS), read_assignments(path)
    with located(path):
        own = {name: normal_value(name, text, known_fields) for name, text in assigned.items()}
        values = {
            k: v for group in STREAM_GROUPS for k, v in group.from_options(options.flat() | own).as_options().items()
        }
        for name in (name for name, field in known_fields.items() if path_kind(field) and values[name]):
            if is_address(values[name]):
                continue
            beside = path.parent / values[name]
            values[name] = str(beside if name in own and beside.is_file() else options.find(values[name]))
        extractor = EXTRACTORS[values["extractor"]]
        if not BACKENDS[values["backend"]].accepts(extractor):
            raise InputError(f"the back end {values['backend']} does not take the vectors of {values['extractor']}")
        if extractor.table(values) and options["noisy-copies"] == "true":
            raise InputError("noisy copies would have no imported vectors; give --noisy-copies false")
    return path.stem, values


def _options(group: type[Settings], values: Mapping[str, str], stage: int | None = None) -> dict[str, str]:
    names = (option_name(field.name) for field in fields(group) if stage in (None, field.metadata["stage"]))
    return {name: values[name] for name in names}


def _files_named(values: Mapping[str, str]) -> dict[str, str]:
    """A stream's options that name its extractor's files. The run keeps copies, so no path enters a system."""
    named = fields_of([EXTRACTORS[values["extractor"]].Options])
    return {name: values[name] for name, field in named.items() if path_kind(field)}


def assignments(variables: Mapping[str, str]) -> list[str]:
    """Options as utils/recipe.sh takes them."""
    return [f"{name.replace('-', '_')}={value}" for name, value in variables.items()]


class Plan:
    """The streams of a run.

    Attributes:
        settings: Each stream's, by its name.
        components: In the order in which they are first needed. The first of a kind has the plain folder name, such
            as `ubm`, and any other lies in `streams/<its first stream>/`.
    """

    def __init__(self, settings: Mapping[str, dict[str, str]]) -> None:
        self.settings = settings
        self.components: list[Component] = []
        self.streams = [self._describe(name, values) for name, values in settings.items()]
        kinds = [kind for stream in self.streams for kind in model_kinds(stream)]
        for kind in kinds:
            if kinds.count(kind) > 1 or re.fullmatch(rf"{BASELINE}|(anti_)?fusion|.*_(raw|compound)", kind):
                raise InputError(f"--streams: {kind} is the name of another score; rename that stream")

    @classmethod
    def of(cls, options: Options) -> "Plan":
        streams = [_read_stream(word, options) for word in stream_words(options["streams"])]
        if not streams or len(dict(streams)) < len(streams):
            raise InputError(f"--streams needs one or more different names, not '{options['streams']}'")
        return cls(dict(streams))

    def with_mismatched_anchors(self) -> "Plan":
        """Each anchor stream gains a twin, on the training utterances that have the role `mismatched`."""
        anchors = [stream.name for stream in self.streams if "anchor-role" in stream.options]
        twins = {name + MISMATCHED: self.settings[name] | {"anchor-role": "mismatched"} for name in anchors}
        return Plan({**self.settings, **twins})

    def within(self, models: int) -> "Plan":
        """Without the streams that cannot enrol so many models in good time, if a fused stream remains."""
        kept = [stream for stream in self.streams if models <= (BACKENDS[stream.backend].max_models or models)]
        return Plan({stream.name: self.settings[stream.name] for stream in kept}) if any(map(is_fused, kept)) else self

    def _describe(self, name: str, values: Mapping[str, str]) -> StreamDescription:
        """Add the components that a stream needs. Each builds on the one before, and equal ones are shared."""
        folders: dict[str, str] = {}

        def need(role: str, kind: str, stage: int, base: str, settings: object, variables: Mapping[str, str]) -> None:
            text = json.dumps([list(folders.values()), settings], sort_keys=True)
            component = next((c for c in self.components if (c.kind, c.settings) == (kind, text)), None)
            if component is None:
                is_taken = any(other.folder == base for other in self.components)
                folder = f"streams/{name}/{base}" if is_taken else base
                self.components.append(component := Component(kind, stage, folder, text, name, variables))
            folders[role] = component.folder

        extractor, backend = EXTRACTORS[values["extractor"]], BACKENDS[values["backend"]]
        front_end, postprocess, options = dict[str, str](), dict[str, str](), _options(extractor.Options, values)
        if issubclass(extractor, UbmExtractor):
            front_end = _front_end(Path(values["mfcc-config"]))
            postprocess = read_settings(values["postprocess-config"], PostprocessSettings).as_options()
            need("features", "front_end", 1, "sets", front_end, self._config(name, "mfcc-config"))
            ubm = _options(UbmOptions, values)
            need("ubm", "ubm", 2, "ubm", [postprocess, ubm], ubm | self._config(name, "postprocess-config"))
            kind = "anchors" if extractor.stage == 3 else "vectors"
        else:
            table, base = extractor.table(values), extractor.input_folder_name or f"{extractor.folder_name}_input"
            source = "table" if table else "audio"
            need("input", source, 1, base, [values["extractor"], options], {"table": table} if table else {})
            kind = "selection"
        options = {option: value for option, value in options.items() if option not in _files_named(values)}
        suffix = MISMATCHED if options.get("anchor-role") == "mismatched" else ""
        need(
            "extractor", kind, extractor.stage, extractor.folder_name + suffix, [values["extractor"], options], options
        )
        if base := backend.projection_folder_name:
            own = _options(backend.Options, values, 5)
            need("projection", "projection", 5, base, [values["backend"], own], own)
        own = _options(backend.Options, values)
        if backend.is_fitted:
            need("backend", "backend", 6, backend.folder_name, [name, values["backend"], own], own)
        folders.setdefault("backend", folders["extractor"])
        options = options | own | _options(ScoreOptions, values)
        return StreamDescription(name, values["extractor"], values["backend"], folders, options, front_end, postprocess)

    @property
    def sample_rate(self) -> int:
        """The highest that any stream works at."""
        return max(EXTRACTORS[s.extractor].sample_rate(s.front_end | s.options) for s in self.streams)

    def data_needs(self) -> dict[str, str]:
        """What stage 0 must provide: `audio`, `features` (or audio) or only `vectors`, and the tables of those."""
        tables = [EXTRACTORS[stream.extractor].table(stream.options) for stream in self.streams]
        listeners = [stream for stream, table in zip(self.streams, tables, strict=True) if not table]
        takes = "vectors" if not listeners else "features" if all(s.front_end for s in listeners) else "audio"
        return {"streams-take": takes, "vector-tables": " ".join(dict.fromkeys(filter(None, tables)))}

    def owners(self, stage: int) -> list[dict[str, str]]:
        """The settings of the streams that own a component of this stage."""
        return [self.settings[component.owner] for component in self.components if component.stage == stage]

    def owners_of(self, kind: str) -> list[StreamDescription]:
        names = {component.owner for component in self.components if component.kind == kind}
        return [stream for stream in self.streams if stream.name in names]

    def files(self, stage: int) -> list[Path]:
        """The files that this stage reads for the streams. Stage 1 copies the extractors' own."""
        names = (name for values in self.owners(stage) for name in _files_named(values).values() if stage == 1)
        return [Path(name) for name in names if not is_address(name)]

    def baseline(self) -> Component | None:
        """The UBM of the GMM-UBM baseline."""
        return next((component for component in self.components if component.kind == "ubm"), None)

    def baseline_options(self) -> dict[str, str]:
        return _options(BaselineOptions, self.settings[ubm.owner]) if (ubm := self.baseline()) else {}

    def score_names(self) -> list[str]:
        return [BASELINE, *all_outputs(self.streams)]

    def stage_settings(self, stage: int) -> dict[str, str]:
        """What the streams ask of a stage, by the name that a message gives it."""
        settings = {
            f"exp/{c.folder}" if stage > 1 else f"the features of {c.owner}": c.settings
            for c in self.components
            if c.stage == stage
        }
        if stage == 0:
            return {"the streams' sample rate": str(self.sample_rate), "the streams' data": str(self.data_needs())}
        if stage == 2:
            settings["the baseline"] = json.dumps(self.baseline_options())
        if stage == 7:
            return {f"the scores of {s.name}": json.dumps([s.backend, s.folders, s.options]) for s in self.streams}
        return settings

    def _section(self, component: Component, gender: str) -> dict[str, str]:
        """A component's settings, its folder in one part, and those of the components that it builds on."""
        stream = next(stream for stream in self.streams if stream.name == component.owner)
        part = "exp" if gender == "all" else f"exp/{gender}"
        variables = {"stream": stream.name, "gender": gender, "part": part}
        for role, folder in stream.folders.items():
            variables[f"{role}-dir"] = f"exp/{folder}" if role == "input" else f"{part}/{folder}"
            if folder == component.folder:
                break
        if component.kind == "front_end":
            variables["subfolder"] = posixpath.dirname(component.folder)
        return variables | dict(component.variables)

    def sections(self, genders: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
        """The kind and the variables of each section of `exp/plan`. The genders share what stage 1 makes."""
        for component in sorted(self.components, key=lambda component: component.stage):
            step = EXTRACTORS[self.settings[component.owner]["extractor"]].training_step
            for gender in genders if component.stage > 1 else ["all"]:
                section = self._section(component, gender)
                if component.kind == "vectors" and step:
                    yield "extractor_training", section | {"training-step": step.format_map(component.variables)}
                if component.kind == "projection" and BACKENDS[self.settings[component.owner]["backend"]].simulates:
                    yield "simulation", section
                yield component.kind, section
                if component is self.baseline():
                    yield "baseline", section | self.baseline_options()
        if unfitted := [stream.name for stream in self.streams if not BACKENDS[stream.backend].is_fitted]:
            yield "metrics", {"gender": "all", "scores": ",".join(unfitted) + ","}
        for gender in genders:
            yield "calibration", {"gender": gender, "part": "exp" if gender == "all" else f"exp/{gender}"}

    def write(self, path: Path, genders: Sequence[str]) -> None:
        lines = [_HEADER]
        for kind, variables in self.sections(genders):
            lines += ["", f"[{kind}]", *assignments(variables)]
        write_lines(path, lines)

    def _config(self, stream: str, option: str) -> dict[str, str]:
        return {option: str(self.config_copy(stream, option))}

    def config_copy(self, stream: str, option: str) -> Path:
        """Where the run keeps a stream's config file: in `exp/conf`, under the first stream that has it."""
        first = next(name for name, values in self.settings.items() if values[option] == self.settings[stream][option])
        return Path("exp/conf", "" if first == next(iter(self.settings)) else first, f"{option}.conf")
