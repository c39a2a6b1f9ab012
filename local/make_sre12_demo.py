#!/usr/bin/env python3
"""Write small synthetic corpora in the layouts of NIST's evaluations from 2004 to 2012, with their tables.

<corpora-out> gets a folder for each corpus, and keys/ for the tables that are not on the discs.

Usage: make_sre12_demo.py [options] <corpora-out>
 e.g.: make_sre12_demo.py demo
See also: prepare_sre12.py
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import count, product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corpus.demo import write_list, write_sphere
from corpus.sre_tables import CORE_KEY, SRE08_MODEL_KEY, SRE08_TRIAL_KEY, TARGET_TABLES
from corpus.voices import speak
from sv import cli
from sv.progress import progress
from sv.settings import Settings, setting

SRE08_KEYS = "sre08/LDC2011S08/data/keys/NIST_SRE08_KEYS.v0.1"
MAP_PREFIX = ".../r141_2_1"
# A condition's kind of test, the ratio of its speech to added babble in dB, and its flags. CC5 is part of CC2.
CORE_TESTS = [
    ("mic_int", None, "YNNNN"),
    ("tel_phn", None, "NYNNN"),
    ("mic_int", 10, "NNYNN"),
    ("tel_phn", 10, "NNNYN"),
    ("tel_phn", 18, "NYNNY"),
]


@dataclass(frozen=True)
class Options(Settings):
    seconds: float = setting(8.0, "Length of a recording", minimum=0.01, maximum=600)


class Person(NamedTuple):
    id: int
    gender: str

    @property
    def old_id(self) -> int:
        """The lists before 2008 number people differently."""
        return self.id - 181000


def people(first: int, each_gender: int) -> list[Person]:
    return [Person(first + i, "mf"[i % 2]) for i in range(2 * each_gender)]


class Discs:
    """Audio is written at once. Tables collect their lines."""

    def __init__(self, root: Path, seconds: float) -> None:
        self.root, self.seconds = root, seconds
        self.tables: dict[str, list[str]] = defaultdict(list)
        self.models = count(10001)
        self._names = map("".join, product("abcdefghijklmnopqrstuvwxyz", repeat=3))
        self._random = np.random.default_rng(0)
        self._partner = {rate: speak("partner", "f", 0, seconds, rate=rate) for rate in (8000, 16000)}

    def record(self, person: Person, path: str, snr: float | None = None) -> tuple[str, str]:
        """Fill the braces in `path` with new letters, and write that file. Returns the path and the person's side."""
        path = path.format(next(self._names))
        is_microphone = "mic_int" in path
        rate = 16000 if is_microphone else 8000
        side = "a" if is_microphone or "interview" in path else "ab"[self._random.integers(2)]
        samples = speak(person.id, person.gender, path, self.seconds, rate=rate)
        if snr is not None:
            babble = sum(speak((path, i), "mf"[i % 2], 0, self.seconds, rate=rate) for i in range(3))
            samples = samples + babble * samples.std() / np.std(babble) / 10 ** (snr / 20)
        channels = [samples, self._partner[rate]][:: 1 if side == "a" else -1]
        if "summed" in path:
            channels, side = [channels[0] + channels[1]], "a"
        elif path.startswith("sre04"):
            channels = [samples]
        write_sphere(self.root / path, channels, rate, "PCM_16" if is_microphone else "ULAW")
        return path, side

    def add(self, table: str, line: str, header: str = "") -> None:
        self.tables[table] += [header, line] if header and not self.tables[table] else [line]

    def listed(self, person: Person, corpus: str, path: str) -> tuple[str, str]:
        """Record a side whose speaker is in the speaker_list."""
        path, side = self.record(person, path)
        self.add("keys/speaker_list", f"{person.old_id} {person.gender} {corpus} {Path(path).stem} {side.upper()}")
        return path, side


def sre06(discs: Discs, person: Person) -> list[str]:
    """Record a person's sides in one evaluation, and return them as SRE12's map spells them."""
    items = []
    for disc, part in [("LDC2011S09", "train"), ("LDC2011S10", "test")]:
        path, side = discs.listed(person, "sre2006", f"sre06/{disc}/data/{part}/data/k{{}}.sph")
        items.append(f"sp06-01/{part}/data/{Path(path).name}:{side}")
    return items


def sre08(discs: Discs, person: Person) -> list[str]:
    model = next(discs.models)
    train, side = discs.record(person, "sre08/LDC2011S05/data/train/data/short2/tq{}.sph")
    test, test_side = discs.record(person, "sre08/LDC2011S08/data/test/data/short3/fq{}.sph")
    summed, _ = discs.record(person, "sre08/LDC2011S08/data/test/data/summed/hq{}.sph")
    line = f"{model},{person.gender},{Path(train).stem}:{side},{person.id}"
    discs.add(f"{SRE08_KEYS}/model-keys/{SRE08_MODEL_KEY}", line, "model_id,gender,segment_id:channel,speaker_id")
    for claimed, answer in [(model, "target"), (model - 1, "nontarget")]:
        line = f"{claimed},{Path(test).stem},{test_side},{answer},N,N,N,N,N,Y,Y,N"
        discs.add(f"{SRE08_KEYS}/trial-keys/{SRE08_TRIAL_KEY}", line, "model_id,segment_id,channel,trial_type")
    sides = [(train, side), (test, test_side), (summed, "a")]
    return [f"sp08-01/{path.split('/data/', 1)[1]}:{side}" for path, side in sides]


def sre10(discs: Discs, person: Person) -> list[str]:
    model = next(discs.models)
    train, side = discs.record(person, "sre10/eval/data/phonecall/tel/tq{}.sph")
    test, test_side = discs.record(person, "sre10/eval/data/interview/3min/eq{}.sph")
    discs.add("sre10/eval/train/coreext.trn", f"{model} {person.gender} {train.split('/data/')[1]}:{side.upper()}")
    discs.add("sre10/eval/keys/coreext.modelkey.csv", f"{model},{person.id}")
    line = f"{model},{Path(test).stem},{test_side},target,Y,N,N,N,N,Y,N,N,N,N"
    discs.add("sre10/eval/keys/coreext-coreext.trialkey.csv", line)
    return [f"sp10-01/{path.split('/eval/')[1]}:{side}" for path, side in [(train, side), (test, test_side)]]


def sre12(discs: Discs, person: Person, kind: str, snr: float | None = None) -> tuple[str, str]:
    first = "i" if kind == "mic_int" else "t"
    path, side = discs.record(person, f"sre12/data/{kind}/{first}aaaaa-{first}dzzzz/{first}bq{{}}_sre12.sph", snr)
    return path.replace("sre12", "sp12-01", 1), side


def add_target(discs: Discs, folder: str, tables: tuple[str, str], person: Person, items: list[str]) -> None:
    discs.add(f"{folder}/{tables[0]}", f"{person.id} " + ",".join(f"{MAP_PREFIX}/{item}" for item in items))
    discs.add(f"{folder}/{tables[1]}", f"{person.id},{person.gender},,,,eng", "speaker,gender,,,,language")


def add_core_tests(discs: Discs, targets: list[Person], tested: list[Person]) -> None:
    for person, (kind, snr, flags) in progress(product(tested, CORE_TESTS), "tests", len(tested) * len(CORE_TESTS)):
        path, side = sre12(discs, person, kind, snr)
        nontarget = "known_nontarget" if person in targets else "unknown_nontarget"
        for target in (target for target in targets if target.gender == person.gender):
            line = f"{target.id},{MAP_PREFIX}/{path},{side},{'target' if target == person else nontarget},"
            header = "speaker,segment,side,type,,cc1,cc2,cc3,cc4,cc5"
            discs.add(f"keys/{CORE_KEY}", ",".join([line, *flags]), header)


def main(corpora: str, *, options: Options) -> None:
    discs = Discs(Path(corpora), options.seconds)
    for person, _ in product(people(190001, 24), range(4)):
        discs.listed(person, "sre2004", "sre04/r93_5_1/sp04-05/test/data/t{}.sph")
    for person, _ in product(people(190101, 12), range(2)):
        discs.listed(person, "sre2005", "sre05/LDC2011S01/data/speech/j{}.sph")
    for person, _ in product(people(190201, 3), range(2)):
        path, side = discs.record(person, "sre08-followup/data/interview/gq{}.sph")
        discs.add("keys/speaker_list_followup", f"{person.id} {person.gender} sre08-followup {Path(path).stem} {side}")

    early, late = TARGET_TABLES.items()
    veterans, newcomers, strangers = people(190301, 24), people(190401, 2), people(190501, 6)
    for person in progress(veterans, "speakers", len(veterans)):
        items = sre06(discs, person) + sre08(discs, person) + sre10(discs, person)
        add_target(discs, "sre12/docs/NIST_SRE12_target_speaker_tables_v2.1", early, person, items)
    for person in newcomers:
        items = [":".join(sre12(discs, person, "tel_phn"))]
        add_target(discs, "keys/NIST_SRE12_target_speaker_tables_v3", late, person, items)
    add_core_tests(discs, veterans + newcomers, veterans[:24] + newcomers + strangers)
    for table, lines in discs.tables.items():
        write_list(Path(corpora, table), lines)


if __name__ == "__main__":
    cli.run(main)
