"""The settings that all recipes share. Each kind of extractor and back end adds its own."""

from dataclasses import dataclass

from sv.errors import InputError
from sv.progress import SkipSettings
from sv.scoring.compound import CompoundSettings
from sv.settings import Settings, recipe_setting, setting
from sv.system.backends import BACKENDS
from sv.system.extractors import EXTRACTORS
from sv.system.extractors.base import BaselineOptions, UbmOptions
from sv.system.outputs import ScoreOptions

LAST_STAGE = 8
_ANCHORS = "anchor_angular anchor_correlation anchor_rank anchor_euclidean"


@dataclass(frozen=True)
class Invocation(Settings):
    """How one run goes. No result depends on these."""

    stage: int = setting(0, "Run from this stage on", minimum=0)
    stop_stage: int = setting(LAST_STAGE, "Stop after this stage", minimum=0)
    nj: int = setting(2, "Number of parallel jobs", minimum=1, maximum=99999)
    work: str = setting("", "Folder that holds data/ and exp/; by default the recipe's own")
    cmd: str = setting("run.py", 'Job launcher with its options, such as "slurm.py --mem 4G"')

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.stage > min(self.stop_stage, LAST_STAGE):
            raise InputError(f"stages go from 0 to {LAST_STAGE}, and --stage cannot be after --stop-stage")
        if not self.cmd.strip():
            raise InputError("--cmd is empty")


@dataclass(frozen=True)
class RunSettings(Settings):
    noisy_copies: bool = setting(False, "Add copies of the background and enrolment with generated noise", stage=0)
    max_background: int = setting(
        24_000,
        "Sample a back end's training vectors, copies included, down to this",
        minimum=48,
        maximum=55_000,
        stage=0,
    )
    gender_dependent: bool = setting(False, "Give each gender its own UBM, NAP and cohorts", stage=2)
    num_folds: int = setting(
        4, "Folds of the background speakers, for calibration; 0 fits none", minimum=0, maximum=100, stage=7
    )
    streams: str = setting(f"svm {_ANCHORS}", "The streams: names in conf/streams/, or files like those")
    max_skipped: float = recipe_setting(SkipSettings, "max_skipped", 1, "Stop if a set loses over this percentage")
    calibrate: bool = setting(True, "If false, the compound LLR takes uncalibrated scores, as in the paper", stage=7)
    p_known: float = recipe_setting(CompoundSettings, "p_known", 7)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.num_folds == 1:
            raise InputError("--num-folds must be at least 2, or 0 for no calibration")


@dataclass(frozen=True)
class StreamSettings(Settings):
    extractor: str = setting("supervector", "What makes a vector of an utterance", choices=list(EXTRACTORS))
    backend: str = setting("svm", "What enrols and scores the vectors", choices=list(BACKENDS))
    mfcc_config: str = setting("conf/mfcc_svm_paper.conf", "FILE: options of extract_features.py", stage=1)
    postprocess_config: str = setting(
        "conf/postprocess_svm_paper.conf", "FILE: options of postprocess_feats.py", stage=2
    )


# A stream's file may set any of these. Those with a stage are options of run.sh too, for the streams that do not.
STREAM_GROUPS: list[type[Settings]] = [
    StreamSettings,
    UbmOptions,
    BaselineOptions,
    *(extractor.Options for extractor in EXTRACTORS.values()),
    *(backend.Options for backend in BACKENDS.values()),
    ScoreOptions,
]
