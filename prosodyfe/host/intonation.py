"""A language's prosody, as data for a contour generator."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from os import PathLike
from typing import Any

from prosodyfe.core.errors import ProsodyError
from prosodyfe.files.model import Model


@dataclass(frozen=True)
class Template:
    """A soft pitch shape: evenly spaced points, in semitones above the phrase curve.

    >>> falling = Template((3.0, 1.0, -4.0))
    """

    points_st: tuple[float, ...]
    type: float = 0.5  # 0 asks for the shape alone, and 1 for the mean height alone.


@dataclass(frozen=True)
class Intonation:
    """The neutral F0 contour: Stem-ML's templates and global parameters.

    A syllable with a tone takes the template named for it ("1", "2", ...). One without takes
    "accent" if it bears the main stress of an accented word, else "weak". `boundaries` go on a
    phrase's end, by sentence type or as "continuation", where the language has them. The
    features that the weights are keyed by are listed in docs/stem-ml.md.

    >>> two_tones = Intonation({"1": Template((1, 1)), "2": Template((-1, -3))})
    """

    templates: Mapping[str, Template]
    boundaries: Mapping[str, Template] = field(default_factory=dict)
    # A syllable's share of its word's strength, by the word's length in syllables.
    metrical_weights: Mapping[int, tuple[float, ...]] = field(default_factory=dict)
    # The log of a word's strength, over the ordinary, is its features weighed by these.
    strength_weights: Mapping[str, float] = field(default_factory=dict)
    phrase_st: tuple[float, float] = (1.0, -1.0)  # The phrase curve's ends, about the median F0.
    # What each unit of a phrase's features adds to those ends, in semitones.
    phrase_weights: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    # The Legendre coefficients 0 to 3 that each of a syllable's features adds to its template.
    context_weights: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    strength: float = 2.0  # An ordinary syllable's. Well over 1, the curve follows its template.
    smooth_s: float = 0.05
    adroop_hz: float = 3.0
    onset: float = 0.0  # The share of the consonants before the vowel that a template leaves out.
    ctrshift: float = 0.0  # The template's centre after the syllable's, in syllable lengths.
    wscale: float = 1.0  # The template's length over the syllable's.
    atype: float = 0.0  # A template grows as its strength to this power.
    add: float = 0.0  # Pitch adds in semitones at 0, and in hertz at 1.

    def __post_init__(self) -> None:
        templates = [*self.templates.values(), *self.boundaries.values()]
        shares = [share for row in self.metrical_weights.values() for share in row]
        rules = {
            "each template needs points, and a type from 0 to 1": all(
                template.points_st and 0 <= template.type <= 1 for template in templates
            ),
            "a word needs one metrical weight a syllable": all(
                len(row) == count for count, row in self.metrical_weights.items()
            ),
            "a phrase line has two ends": all(
                len(row) == 2 for row in (self.phrase_st, *self.phrase_weights.values())
            ),
            "a context has four weights": all(
                len(row) == 4 for row in self.context_weights.values()
            ),
            "strength, smooth_s, adroop_hz, wscale and metrical weights must be above 0": all(
                x > 0 for x in (self.strength, self.smooth_s, self.adroop_hz, self.wscale, *shares)
            ),
        }
        for rule, holds in rules.items():
            if not holds:
                raise ValueError(rule)

    def to_model(self, trained_on: str) -> Model:
        return Model("generator", "stemml", trained_on, asdict(self))

    @staticmethod
    def from_data(data: Mapping[str, Any]) -> "Intonation":
        """From a model's data, less "fit" and "lang", which describe the training speech."""
        own = data.keys() - {"fit", "lang"}
        return Intonation(**{key: _FIELDS.get(key, _number)(data[key]) for key in own})

    @staticmethod
    def load(path: str | PathLike[str], lang: str | None = None) -> "Intonation":
        """Given a `lang`, a model that was trained in another language is refused."""
        with Model.opened(path, "generator", "stemml") as data:
            if lang and data.get("lang", lang) != lang:
                raise ProsodyError(f"{path} is a model of '{data['lang']}', not of '{lang}'")
            return Intonation.from_data(data)


def _number(value: Any) -> float:
    if not abs(value) <= 1000:
        raise ValueError(f"{value} is out of range")
    return float(value)


def _numbers(values: Any) -> tuple[float, ...]:
    return tuple(map(_number, values))


def _template(row: Any) -> Template:
    return Template(_numbers(row["points_st"]), _number(row["type"]))


def _table(read: Callable[[Any], Any], key: type = str) -> Callable[[Any], Any]:
    return lambda rows: {key(name): read(row) for name, row in rows.items()}


_FIELDS: Mapping[str, Callable[[Any], Any]] = {
    "templates": _table(_template),
    "boundaries": _table(_template),
    "metrical_weights": _table(_numbers, int),
    "strength_weights": _table(_number),
    "phrase_st": _numbers,
    "phrase_weights": _table(_numbers),
    "context_weights": _table(_numbers),
}


@dataclass(frozen=True)
class FocusStyle:
    """What strong focus and a question do in a language. The defaults suit a stress language.

    Fields without a unit are factors.

    >>> for_tones = FocusStyle(raise_st=0, length=1.4, gain_db=4, post_range=1)
    """

    raise_st: float = 5.0  # The focused syllable's peak above where it would have been.
    expansion: float = 1.0  # Scales the focused word's tones.
    length: float = 1.57  # The focused word's length.
    gain_db: float = 1.0
    tilt_db: float = 8.0
    # What happens to the words after the focus, and to any that are reduced:
    post_shift_st: float = -3.0  # In a statement,
    post_question_shift_st: float = 3.0  # and in a yes/no question.
    post_range: float = 0.2  # Scales their accents or tones.
    post_gain_db: float = -2.5
    reduced_length: float = 0.82  # The length of a word that is reduced in full.
    question_rise_st: float = 4.0  # The least rise that ends a yes/no question.
