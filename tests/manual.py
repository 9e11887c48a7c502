"""The manual's examples, for its tests and for the script that makes its pictures."""

import os
import re
import subprocess
import sys
from itertools import groupby
from pathlib import Path

ROOT = Path(__file__).parents[1]
_COMMANDS = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def run_examples(page, folder):
    """In order. Blocks of one language that follow each other share a process."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, blocks in groupby(examples(page), lambda block: block[0]):
        script = "\n".join(code for _, code in blocks)
        subprocess.run([*_COMMANDS[language], script], cwd=folder, env=environment, check=True)
