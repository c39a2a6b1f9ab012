#!/usr/bin/env python3
"""Print docs/tools.md, from the tools' usage text.

Usage: docs/generate_tools.py > docs/tools.md
"""

import runpy
from pathlib import Path

from sv import cli

INTRODUCTION = """# Tools

Each is on `PATH` after `. ./path.sh` or `pip install`. Options are `--name=value` or `--name value`. Data goes to
stdout and logs to stderr. An error is one line, with exit status 255 unless the tool says otherwise.
`docs/generate_tools.py` writes this page from what `--help` prints.
"""


def main() -> None:
    print(f"{INTRODUCTION}\n```\n{cli.standard_usage()}\n```")
    for tool in sorted(Path(__file__).resolve().parent.parent.glob("sv/bin/*.py")):
        summary, _, rest = cli.usage(runpy.run_path(str(tool))["main"]).partition("\n\n")
        print(f"\n## {tool.name}\n\n{summary.replace('<', '&lt;')}\n\n```\n{rest}\n```")


if __name__ == "__main__":
    cli.run(main, echo=False)
