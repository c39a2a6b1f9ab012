"""The recipes' systems: their order in tables, their grouping in plots, and what the papers claim of them."""

from collections.abc import Collection, Iterable

ANCHORS = [f"anchor_{metric}" for metric in ("euclidean", "angular", "correlation", "rank")]
MISMATCHED = [f"{system}_mismatched" for system in ANCHORS]
SVMS = ["svm", "anti", "svm_compound", "anti_compound"]
SYSTEMS = ["gmm", *ANCHORS, *MISMATCHED, "svm_raw", "anti_raw", *SVMS, "fusion", "fusion_compound"]

# The claim in words, the system said to be better, and the one it is said to beat.
CLAIMS = [
    ("Rank beats Euclidean", "anchor_rank", "anchor_euclidean"),
    ("Rank beats angular", "anchor_rank", "anchor_angular"),
    ("Rank beats Euclidean, mismatched anchors", "anchor_rank_mismatched", "anchor_euclidean_mismatched"),
    ("Rank beats angular, mismatched anchors", "anchor_rank_mismatched", "anchor_angular_mismatched"),
    ("Anti-model beats classical SVM", "anti", "svm"),
    ("Compound beats simple LLR, classical SVM", "svm_compound", "svm"),
    ("Compound beats simple LLR, anti-model", "anti_compound", "anti"),
]
_CURVES_PER_PLOT = 5


def in_order(systems: Iterable[str]) -> list[str]:
    """Each once: the recipes' own systems, then any others by name."""
    present = set(systems)
    return [system for system in SYSTEMS if system in present] + sorted(present - set(SYSTEMS))


def plot_groups(systems: Collection[str]) -> dict[str, list[str]]:
    """Systems that belong in one plot, by the plot's name."""
    groups = {"anchors": ANCHORS, "mismatched anchors": MISMATCHED, "SVMs": SVMS}
    rest = [system for system in in_order(systems) if system not in ANCHORS + MISMATCHED + SVMS]
    for number, start in enumerate(range(0, len(rest), _CURVES_PER_PLOT), 1):
        groups["other systems" + f" {number}" * (number > 1)] = rest[start : start + _CURVES_PER_PLOT]
    return {name: present for name, group in groups.items() if (present := [s for s in group if s in systems])}
