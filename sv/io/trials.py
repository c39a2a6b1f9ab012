"""Trial lists: `model test [label [flag ...]]` as in Kaldi, or `1|0 model test` as in VoxCeleb."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from sv.arrays import BoolArray, IntArray
from sv.errors import InputError, examples
from sv.io.columns import Vocabulary, read_blocks
from sv.io.streams import Name, open_output

LABELS = {"target": True, "nontarget": False, "tgt": True, "imp": False, "1": True, "0": False}
NONTARGET_FLAGS = ("known", "unknown")
MAX_FLAGS = 100
LINES_PER_WRITE = 1 << 13


@dataclass(frozen=True, eq=False)
class Trials:
    """Pairs of ids. Each array has one element for each trial; `flags` has one for each word after the labels."""

    models: list[str]
    tests: list[str]
    model_index: IntArray
    test_index: IntArray
    is_target: BoolArray | None = None
    flags: dict[str, BoolArray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.model_index)

    def select(self, mask: BoolArray) -> "Trials":
        """Some of the trials, without the ids that they no longer use."""
        models, model_index = _drop_unused(self.models, self.model_index[mask])
        tests, test_index = _drop_unused(self.tests, self.test_index[mask])
        is_target = None if self.is_target is None else self.is_target[mask]
        flags = {word: flagged[mask] for word, flagged in self.flags.items()}
        return Trials(models, tests, model_index, test_index, is_target, flags)

    def pairs(self, mask: BoolArray) -> Iterator[str]:
        """`model test` of some of the trials."""
        return (f"{self.models[self.model_index[i]]} {self.tests[self.test_index[i]]}" for i in np.flatnonzero(mask))


def _drop_unused(ids: list[str], index: IntArray) -> tuple[list[str], IntArray]:
    used = np.bincount(index, minlength=len(ids)) > 0
    return [ids[i] for i in np.flatnonzero(used)], (used.cumsum(dtype=np.int32) - 1)[index]


def refuse_duplicates(trials: Trials, name: Name) -> None:
    keys = trials.model_index.astype(np.int64) * len(trials.tests) + trials.test_index
    if (keys[1:] > keys[:-1]).all():
        return
    keys = np.sort(keys.astype(np.min_scalar_type(keys.max())))
    repeated = np.unique(keys[1:][keys[1:] == keys[:-1]]).tolist()
    if repeated:
        pairs = (f"'{trials.models[k // len(trials.tests)]} {trials.tests[k % len(trials.tests)]}'" for k in repeated)
        raise InputError(f"{name}: duplicate trials; {len(repeated)} listed more than once: {examples(pairs)}")


@dataclass(frozen=True)
class _Column:
    words: list[str]
    index: IntArray

    def among(self, *choices: str) -> BoolArray:
        return np.array([word.lower() in choices for word in self.words], bool)[self.index]


def _read_columns(name: Name) -> tuple[list[_Column], dict[str, BoolArray], IntArray]:
    """The first two or three columns, the flags after them, and the line number of each trial."""
    vocabularies: list[Vocabulary] = []
    codes: list[list[IntArray]] = []
    numbers = []
    flag_words = Vocabulary()
    flag_blocks = []
    for block in read_blocks(name):
        block.require(block.widths > 1, "'model test [target|nontarget]', separated by blanks")
        vocabularies = vocabularies or [Vocabulary() for _ in range(min(block.widths[0], 3))]
        like_first = "a label" if len(vocabularies) == 3 else "no label"
        block.require(block.widths.clip(max=3) == len(vocabularies), f"two ids and {like_first}, as on the first line")
        block.require(block.widths <= 3 + MAX_FLAGS, f"at most {MAX_FLAGS} flags after the label")
        codes.append([vocabulary.encode(block.column(i)) for i, vocabulary in enumerate(vocabularies)])
        numbers.append(block.numbers)
        flagged = np.zeros((MAX_FLAGS, len(block.widths)), bool)
        used = 0
        for i in range(3, block.widths.max()):
            flags = flag_words.encode(block.column(i))
            used = max(used, flags.max() + 1)
            if used > MAX_FLAGS:
                raise InputError(f"{name}: more than {MAX_FLAGS} different words follow the labels; keep only flags")
            flagged[flags, block.widths > i] = True
        flag_blocks.append(flagged[:used].copy())
    if not codes:
        raise InputError(f"{name}: no trials")
    columns = [_Column(v.words(), np.concatenate([part[i] for part in codes])) for i, v in enumerate(vocabularies)]
    by_word: dict[str, BoolArray] = {}
    for i, word in enumerate(flag_words.words()):
        flag = np.concatenate([part[i] if i < len(part) else np.zeros(part.shape[1], bool) for part in flag_blocks])
        by_word[word.lower()] = by_word.get(word.lower(), False) | flag
    return columns, by_word, np.concatenate(numbers)


def _label_comes_first(first: _Column, third: _Column, name: Name) -> bool:
    if third.among("target", "nontarget", "tgt", "imp").any():
        return False
    leading, trailing = first.among("0", "1"), third.among("0", "1")
    if leading.all() and trailing.all():
        raise InputError(f"{name}: the first or the third field could be the label; write target or nontarget third")
    return bool(leading.sum() > trailing.sum())


def read_trials(name: Name) -> Trials:
    """Read either order. Labels and flags may be in any letter case; flags come back in lower case."""
    columns, flags, numbers = _read_columns(name)
    is_target = None
    if len(columns) == 3:
        label_first = _label_comes_first(columns[0], columns[2], name)
        labels = columns.pop(0 if label_first else 2)
        valid = labels.among("0", "1") if label_first else labels.among(*LABELS)
        if not valid.all():
            row = valid.argmin()
            expected = "1 or 0 in the first" if label_first else "target or nontarget in the third"
            found = labels.words[labels.index[row]][:80]
            raise InputError(f"{name}:{numbers[row]}: expected {expected} field, found '{found}'")
        is_target = labels.among(*(word for word in LABELS if LABELS[word]))
    models, tests = columns
    trials = Trials(models.words, tests.words, models.index, tests.index, is_target, flags)
    refuse_duplicates(trials, name)
    return trials


def read_labelled_trials(name: Name) -> tuple[Trials, BoolArray]:
    """Trials that can be evaluated, and which are targets."""
    trials = read_trials(name)
    if trials.is_target is None:
        raise InputError(f"{name}: the trials have no labels; add target or nontarget to each line")
    if trials.is_target.all() or not trials.is_target.any():
        absent = "nontarget" if trials.is_target[0] else "target"
        raise InputError(f"{name}: no {absent} among the {len(trials)} trials; error rates need both classes")
    return trials, trials.is_target


def write_trials(name: Name, trials: Trials) -> None:
    """Write in Kaldi's order. Flags follow a label, so unlabelled trials are written without them."""
    fields = [(trials.models, trials.model_index), ([f" {test}" for test in trials.tests], trials.test_index)]
    if trials.is_target is not None:
        fields.append(([" nontarget", " target"], trials.is_target.astype(np.uint8)))
        fields += [(["", f" {word}"], flagged.astype(np.uint8)) for word, flagged in trials.flags.items()]
    columns = [(np.array(words, object), index) for words, index in fields]
    with open_output(name) as stream:
        for start in range(0, len(trials), LINES_PER_WRITE):
            parts = [words[index[start : start + LINES_PER_WRITE]].tolist() for words, index in columns]
            stream.write("\n".join(map("".join, zip(*parts, strict=True))).encode() + b"\n")


def known_nontargets(trials: Trials, name: Name) -> BoolArray | None:
    """Which trials are flagged as non-targets of an enrolled speaker; None if no non-target has such a flag."""
    assert trials.is_target is not None
    nontarget = ~trials.is_target
    known, unknown = (trials.flags.get(word, False) & nontarget for word in NONTARGET_FLAGS)
    if not (known | unknown).any():
        return None
    if (unclear := nontarget & (known == unknown)).any():
        raise InputError(
            f"{name}: flag every non-target as either known or unknown, or none; "
            f"{unclear.sum()} have neither flag or both: {examples(trials.pairs(unclear))}"
        )
    return known
