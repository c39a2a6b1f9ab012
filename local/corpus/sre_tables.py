"""Finding NIST's tables by name, and reading those that are there."""

import re
from collections import defaultdict
from collections.abc import Iterable

from corpus import sre12_core, sre_lists
from corpus.disc import list_files
from corpus.sre_audio import Corpus, Paths, are_copies
from corpus.sre_lists import Label
from sv.cli import log
from sv.errors import InputError

SRE08_MODEL_KEY, SRE08_TRIAL_KEY = "NIST_SRE08_short2.model.key", "NIST_SRE08_short2-short3.trial.key"
TARGET_TABLES = {  # Each map, and the speaker table that goes with it.
    "NIST_SRE12_target_speaker_2_files_map.v2.1.txt": "NIST_SRE12_target_speaker_speakertable.v2.csv",
    "NIST_SRE12_evaluation_release_target_speaker_2_files_map.v3.txt": (
        "NIST_SRE12_evaluation_release_target_speaker_speakertable.v3.csv"
    ),
}
CORE_KEY, CORE_INDEX = "NIST_SRE12_core_trial_key.v1.csv", "core.ndx"
_TRIAL_READERS = {
    "sre12_trials": sre12_core.read_plain_trials,
    CORE_KEY: sre12_core.read_key,
    "NIST_SRE12_core_trial_key.csv": sre12_core.read_key,
    CORE_INDEX: sre12_core.read_index,
}


class Tables:
    """The files under --keys, and after them those on the discs."""

    def __init__(self, keys: str, corpora: Iterable[Corpus]) -> None:
        given: Paths = defaultdict(list)
        for relative, path in list_files(keys) if keys else ():
            given[relative.rpartition("/")[2]].append(path)
        self._paths: Paths = {}
        for tables in [given, *(corpus.tables for corpus in corpora)]:
            self._paths = tables | self._paths

    def find(self, name: str) -> str | None:
        paths = self._paths.get(name.lower()) or self._paths.get(f"{name.lower()}.txt")
        if not paths:
            return None
        if not are_copies(paths):
            raise InputError(f"{' and '.join(paths)} differ; put the right one, alone, under --keys")
        return paths[0]

    def speaker_lists(self) -> list[Label]:
        names = [name for name in sorted(self._paths) if re.fullmatch(r"speaker_list(_[\w-]+)?(\.txt)?", name)]
        return [label for path in map(self.find, names) if path for label in sre_lists.read_speaker_list(path)]

    def earlier_keys(self) -> list[Label]:
        """Those of SRE08 and SRE10, unless a plain list is named for that corpus."""
        labels: list[Label] = []
        if not self.find("speaker_list_sre08") and (model_key := self.find(SRE08_MODEL_KEY)):
            labels += sre_lists.read_sre08(model_key, self.find(SRE08_TRIAL_KEY))
        for task in () if self.find("speaker_list_sre10") else ("core", "coreext"):
            if (training_list := self.find(f"{task}.trn")) and (model_key := self.find(f"{task}.modelkey.csv")):
                labels += sre_lists.read_sre10(training_list, model_key, self.find(f"{task}-{task}.trialkey.csv"))
        return labels

    def targets(self) -> list[Label]:
        if plain := self.find("sre12_targets"):
            return list(sre_lists.read_speaker_list(plain))
        genders: dict[str, str] = {}
        for path in filter(None, map(self.find, TARGET_TABLES.values())):
            genders |= sre_lists.read_sre12_genders(path)
        maps = {name: self.find(name) for name in TARGET_TABLES}
        if len(absent := [name for name, path in maps.items() if not path]) == 1:
            log.warning("Some of SRE12's targets are missing: put %s and its speaker table under --keys", *absent)
        return [label for path in maps.values() if path for label in sre_lists.read_sre12_map(path, genders)]

    def core_trials(self) -> list[sre12_core.Trial]:
        """From the first list found. If NIST's index is there too, in its order and with its paths."""
        for name, read in _TRIAL_READERS.items():
            if path := self.find(name):
                trials = sre12_core.by_pair(read(path), path)
                break
        else:
            return []
        if name == CORE_INDEX or not (index := self.find(CORE_INDEX)):
            return list(trials.values())
        indexed = sre12_core.by_pair(sre12_core.read_index(index), index)
        if different := indexed.keys() ^ trials.keys():
            model, side = min(different)
            raise InputError(f"{index} and {path} differ in {len(different)} trials, such as {model} against {side}")
        return [trial._replace(words=trials[pair].words) for pair, trial in indexed.items()]
