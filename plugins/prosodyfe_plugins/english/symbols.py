"""The names of symbols. One that is not listed has its Unicode name, unless it is decoration."""

import re
import unicodedata

from prosodyfe_plugins.english.tables import CURRENCIES, inflect, pairs

NAMES = pairs(
    """& and, + plus, = equals, × times, * times, · times, ⋅ times, ÷ divided by, − minus,
    ± plus or minus, ∓ minus or plus, < less than, > greater than, ≤ less than or equal to,
    ≥ greater than or equal to, <= less than or equal to, >= greater than or equal to, == equals,
    != does not equal, === equals, += plus equals, -= minus equals, ++ plus plus,
    --> to, ==> to, <- left arrow,
    ≠ does not equal, -> to, => to, → to, ➔ to, ➜ to, ➡ to, ⟶ to, ⇒ implies,
    ⇔ if and only if, ← left arrow, ↑ up, ↓ down, ▲ up, ▼ down, ≈ approximately, ∼ about,
    ^ to the power of, % percent, ‰ per mille, ‱ per ten thousand, @ at, § section, §§ sections,
    ¶ paragraph, © copyright, ® registered trademark, ™ trademark, ° degrees, ∞ infinity,
    √ square root of, ² squared, ³ cubed, ¢ cents, ∑ sum of, ∏ product of, ∫ integral of, ∆ delta,
    ∂ partial, ∈ in, ∉ not in, ¬ not, ∧ and, ∨ or, && and, || or, ≡ is identical to, ♯ sharp,
    ♭ flat, ♮ natural, ♀ female, ♂ male, ♠ spades, ♣ clubs, ♦ diamonds, ♥ heart, ❤ heart,
    ⌘ command, ⌥ option, ⇧ shift, ⏎ return, ☐ unchecked, ☑ checked, ☒ crossed, ⚠ warning,
    \\ backslash"""
)
NAMES |= dict.fromkeys("✓✔✅🗸", "check mark") | dict.fromkeys("✗✘✕✖❌❎", "cross mark")
NAMES |= {sign: inflect(major, False) for sign, (major, _) in CURRENCIES.items()}
STARS = "★⭐☆"
OPERATOR = re.compile(r"[<>=!]=|[-–−+*×·⋅/÷^±=<>≤≥≠≈≡]")

# Box drawing, geometric shapes, dingbats, emoji, Braille, and the mark for a lost character.
_DECORATION = re.compile(
    "[\u231a\u231b\u23e9-\u23fa\u2500-\u27bf\u2800-\u28ff\u2b00-\u2bff\ufffc\ufffd"
    "\U0001f000-\U0001faff]"
)


def name(symbol: str) -> str:
    """What to say for a symbol, or "" if it is punctuation or decoration."""
    if symbol in NAMES:
        return NAMES[symbol]
    if len(symbol) != 1 or symbol.isascii() or _DECORATION.match(symbol):
        return ""
    return unicode_name(symbol) if unicodedata.category(symbol) in ("Sm", "Sc", "So") else ""


def unicode_name(character: str) -> str:
    words = re.findall("[a-z]+", unicodedata.name(character, "").lower())
    return " ".join(words).removesuffix(" sign")
