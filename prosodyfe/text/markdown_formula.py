"""LaTeX formulas in Markdown, as the plain signs that a language can read."""

import re
import unicodedata

_BODY = r"(?:[^$\\]|\\.)"
# "$5 and $10" and "$10-20$" are money: a formula that opens with a figure has signs, and no prose.
_NOT_MONEY = r"(?:(?!\d)|(?=[\d.]+\$|[^$]{0,300}?[=^\\<>+])(?![^$\\]{0,300}? [a-z]{2}))"
FORMULA = (
    rf"\$\$(?=\s*+[^$]){_BODY}{{1,1000}}+\$\$(?!\$)"
    rf"|(?<![\w$])\$(?![\s,.;)]){_NOT_MONEY}{_BODY}{{1,300}}+(?<!\s)\$(?![\w$])"
    r"|\\\((?>(?:[^\\]|\\[^()]){1,300})\\\)"
    r"|\\\[(?= |[^\]\[]{0,300}?(?:[=^]|\\[a-z]))(?>(?:[^\\]|\\[^\[\]]){1,1000})\\\]"
)

_SIGNS = {
    "times": "×",
    "cdot": "×",
    "div": "÷",
    "pm": "±",
    "approx": "≈",
    "sim": "≈",
    "infty": "∞",
    "le": "≤",
    "leq": "≤",
    "ge": "≥",
    "geq": "≥",
    "ne": "≠",
    "neq": "≠",
    "lt": "<",
    "gt": ">",
    "to": "→",
    "rightarrow": "→",
    "circ": "°",
    "dots": "…",
    "ldots": "…",
    "cdots": "…",
    "sqrt": "√",
    "int": "∫",
    "sum": "∑",
    "prod": "∏",
    "in": "∈",
}
_LAYOUT = re.compile(
    r"\\(?:left|right|q?quad|displaystyle|boxed|operatorname|(?:text|math)[a-z]*)\b"
    r"|\\(?:begin|end)\{[^{}]*\}|\\[,;:! ]|(?<!\\)&"
)
_GROUP = r"\{((?>(?:[^{}]|\{[^{}]*\})*))\}"
_FRACTION = re.compile(rf"\\[dt]?frac\s*{_GROUP}\s*{_GROUP}")
_MAX_DEPTH = 4


def plain(formula: str) -> str:
    r"""`$\frac{a}{b} \leq c^{2}$` becomes "a/b ≤ c^2"."""
    text = _LAYOUT.sub(" ", formula.strip("$") if formula[0] == "$" else formula[2:-2])
    for _ in range(_MAX_DEPTH):
        text = _FRACTION.sub(lambda parts: f" {_term(parts[1])}/{_term(parts[2])} ", text)
    text = re.sub(r"\^\{?\\circ\}?", "°", text.replace("\\\\", "; "))
    text = re.sub(r"\\([a-zA-Z]+)", lambda command: f" {_sign(command[1])} ", text)
    text = re.sub(rf"(?<=[\^√]) *{_GROUP}", lambda group: _term(group[1]), text)
    text = re.sub(r"[_{}]", " ", text).replace("\\", "")
    return re.sub(r" (?=[\^%,)])", "", " ".join(text.split()))


def _term(text: str) -> str:
    return text.strip() if re.fullmatch(r"\s*-?[\w.\\]+\s*", text) else f"({text})"


def _sign(command: str) -> str:
    """Any other command, such as `\\sin`, is read by its name."""
    case = "CAPITAL" if command[0].isupper() else "SMALL"
    try:
        return unicodedata.lookup(f"GREEK {case} LETTER {command.upper()}")
    except KeyError:
        return _SIGNS.get(command, command)
