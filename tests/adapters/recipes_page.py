"""The recipes of docs/assistants.md that need a framework."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/assistants.md"


def recipe(function):
    blocks = re.findall(r"^```py\n(.*?)^```", PAGE.read_text("utf-8"), re.S | re.M)
    (code,), names = (block for block in blocks if f"def {function}(" in block), {}
    exec(compile(code, PAGE.name, "exec"), names)
    return names[function]
