"""A rule-based sentence splitter (sentence boundary detection), and sentence type rules."""

import re

from prosodyfe import SentenceType
from prosodyfe_plugins.english import tables
from prosodyfe_plugins.english.words import fold_characters, is_abbreviation

_STOP = re.compile(r"([.?!…](?>(?:[.?!…]| \.(?![^\s.\"'”]))*))([\"'”»)\]]*+)(\s*+)")
_BEFORE = re.compile(r"(?:(\S+)\s+)?\W*?((?:&|[^\W_])[\w.'&:-]*)$")
_AFTER = re.compile(r"[^\w,;:.?!…]{0,12}(\w+)(.?)", re.DOTALL)
# Up to three words, once no more text can change them.
_CLAUSE = re.compile(r"(?>(?:(?:Mrs?|Dr|Ms)\.\s++|[\w'-]++\s++){0,3})(?:[\w'-]*+[^\w\s'-]|\w)")
_LOOKBACK_CHARS = 40  # Set by hand: room for the two words before a stop.

_WH = r"(?:what|who|whom|whose|which|when|where|why|how)(?:ever)?"
_AUX = (
    r"(?:(?:am|is|are|was|were|do|does|did|has|have|had|can|could|will|would|shall|should|may"
    r"|might|must|ought|need)(?:n't)?|can't|cannot|won't|shan't|ain't)"
)
_SUBJECT = r"(?:i|you|he|she|it|we|they|there)"
_FILLER = re.compile(r"(?:(?:and|but|so|or|then|now|well|oh|just|okay|ok|yet|exactly|pray) )*")
_WH_CLAUSE = re.compile(
    r"(?:(?:about|at|by|during|for|from|in|of|on|since|to|under|until|upon|with) )?"
    rf"{_WH}\b(?! {_SUBJECT}\b)"
)
_TAG = re.compile(rf"{_AUX} {_SUBJECT}(?: not)?|right|ok|okay|eh|huh|yes|no")
_ALTERNATIVE = re.compile(r"\bor (?!so\b|two\b|more\b|less\b|something|any|other\b|someone)\w")
_INVERTED = re.compile(
    rf"(?:(?:what|where|when|why|how)(?: \w+)? )?(?!do it|had|may|should|were){_AUX} {_SUBJECT}\b"
)
_QUOTATION = re.compile(r"[\"“«]|(?<!\w)'(?=\w)")
# Set by hand: a question's tune carries on through a reporting clause as short as "he asked".
_MAX_TAIL_WORDS = 4


def split(text: str) -> list[int]:
    """Where sentences start. More text never takes a start back, so it suits a stream."""
    text, starts = fold_characters(text), [0]
    for stop in _STOP.finditer(text):
        if stop[3] and _ends_sentence(text, starts[-1], stop):
            starts.append(stop.end())
    return starts


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    marks, closers = stop[1], stop[2]
    after = _AFTER.match(text, stop.end())
    head = text[max(start, stop.start() - _LOOKBACK_CHARS) : stop.start()]
    if after is None or not any(map(str.isalnum, head)):
        return False
    following, lower = after[1], after[1][0].islower()
    if "?" in marks or "!" in marks:
        if lower:
            return not closers and "?" in marks
        if not closers or after.start(1) > stop.end():
            return True
        clause = _CLAUSE.match(text, stop.end(), stop.end() + 3 * _LOOKBACK_CHARS)
        return clause is not None and not tables.SPEECH_VERBS & set(
            re.findall(r"\w+", clause[0][:-1])
        )
    if marks != ".":
        return not lower and following != "I"
    before = _BEFORE.search(" ".join(head.rsplit(maxsplit=2)[-2:]) if head[-1].isalnum() else "")
    if before is None:
        return not lower
    previous, word = before[1] or "", before[2]
    if not previous and word.isdigit() and len(word) < 3 and not closers:
        return False  # The number of an item in a list.
    if closers:
        return not lower
    if not is_abbreviation(word, previous, following):
        return True
    key = word.lower()
    if key == "dr" and not previous.istitle():
        return False
    if key in tables.CONNECTIVES or (key in tables.TITLES and not previous[-1:].isdigit()):
        return False
    return following in tables.SENTENCE_STARTERS and after[2] not in ("", ".")


def sentence_type(text: str) -> SentenceType:
    """The type whose tune the sentence ends on. "Tea or coffee?" falls, as a wh-question does."""
    text = " ".join(fold_characters(text).lower().split())
    stops = [stop for stop in _STOP.finditer(text) if stop[1].strip(". …")]
    if not stops:
        bare = text[-1:].isalnum() and _INVERTED.match(text)
        return _question_type(text) if bare else "statement"
    stop = stops[-1]
    tail = re.findall(r"\w+", text[stop.end() :])
    if tail and not (len(tail) <= _MAX_TAIL_WORDS and tables.SPEECH_VERBS.intersection(tail)):
        return "statement"
    if "?" not in stop[1]:
        return "exclamation"
    question = text[: stop.start()]
    return _question_type(_QUOTATION.split(question)[-1] if stop[2] else question)


def _question_type(text: str) -> SentenceType:
    clauses = [" ".join(re.findall(r"\w[\w']*", part)) for part in re.split(r"[,;:—?!]|--", text)]
    clauses = [_FILLER.sub("", clause, count=1) for clause in clauses if clause]
    if len(clauses) > 1 and _TAG.fullmatch(clauses[-1]):
        return "yes_no_question"
    for i, clause in enumerate(clauses):
        if _WH_CLAUSE.match(clause):
            # "When Tom comes, will you tell him?" and "Tom, who lives here, is he in?"
            inverted = re.search(rf"^\w+(?:'| {_AUX} )", clause) and i == 0
            if inverted or not any(re.match(rf"{_AUX} ", later) for later in clauses[i + 1 :]):
                return "wh_question"
        elif re.match(rf"{_AUX} ", clause):
            break
    choice = _ALTERNATIVE.search(text) and not re.search(
        r"\b(?:any\w*|ever|either|whether)\b", text
    )
    return "wh_question" if choice else "yes_no_question"
