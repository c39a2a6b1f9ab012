#!/usr/bin/env python3
"""Print docs/tools.md, from the tools' usage text.

Usage: docs/generate_tools.py > docs/tools.md
"""

import re
import runpy
from pathlib import Path

from sv import cli

INTRODUCTION = """# Tools

Each is on `PATH` after `. ./path.sh` or `pip install`. Options are `--name=value` or `--name value`. Data goes to
stdout and logs to stderr. An error is one line, with exit status 255 unless the tool says otherwise.
`docs/generate_tools.py` writes this page from what `--help` prints.
"""
# A tool is listed under the first task whose pattern its name holds.
TASKS = {
    "Compare, enrol, verify and identify": "_speakers?$|remove_recording|export_vectors|adapt_system|score_trials",
    "Diarise, search and group recordings": "_recordings|check_labels|_der$",
    "Make and check data directories": "_data|utt2spk|make_trials|create_recipe",
    "Decode and alter audio": "_wav|_audio|_noise|_copies|_conditions",
    "Compute features": "_feat|mfcc|fbank|_vad",
    "Train UBMs and i-vector extractors": "_ubm|ivector_|adapt_gmms",
    "Extract vectors": "^(?!score).*(vectors|embeddings|utterance_stats)",
    "Normalise and calibrate scores": "normalize|calibration|compound|_fold",
    "Score trials": "^score_",
    "Evaluate": "_metrics|_det$",
    "Train back ends and enrol models": "",
}


def index(tools: list[Path]) -> str:
    rows: dict[str, list[str]] = {task: [] for task in TASKS}
    for tool in tools:
        task = next(task for task, pattern in TASKS.items() if re.search(pattern, tool.stem))
        rows[task].append(f"[{tool.name}](#{tool.stem}py)")
    return "\n".join(
        ["| To | Use |", "|---|---|", *(f"| {task} | {', '.join(links)} |" for task, links in rows.items())]
    )


def main() -> None:
    tools = sorted(Path(__file__).resolve().parent.parent.glob("sv/bin/*.py"))
    print(f"{INTRODUCTION}\n{index(tools)}\n\n```\n{cli.standard_usage()}\n```")
    for tool in tools:
        summary, _, rest = cli.usage(runpy.run_path(str(tool))["main"]).partition("\n\n")
        print(f"\n## {tool.name}\n\n{summary.replace('<', '&lt;')}\n\n```\n{rest}\n```")


if __name__ == "__main__":
    cli.run(main, echo=False)
