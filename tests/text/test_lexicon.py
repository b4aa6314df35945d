import copy
import json
import re
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prosodyfe import (
    Book,
    Chapter,
    Frontend,
    Plan,
    ProsodyError,
    ProsodyWarning,
    Run,
    Sentence,
    Word,
    to_ssml,
)
from prosodyfe.lexicon import load
from prosodyfe.phonetics import from_ipa

ENTRIES = {
    "Siobhan": "ʃɪvˈɔːn",
    "Southwark": "/ˈsʌðək/",
    "GIF": "JH IH1 F",
    "Nguyen": "win",
    "IT": "I.T",
    "new york": "noo yawk",
    "et al": "and the others",
    "don": "dawn",
    "com": "calm",
    "Yahoo!": "ya who",
    "C++": {"alias": "see plus plus"},
    "Blvd": "boulevard 2",
    "🙂": "smile",
    "重庆": "chong2 qing4",
    "Paris": "",
}
PLS = """<?xml version="1.0"?>
<lexicon version="1.0" xmlns="http://www.w3.org/2005/01/pronunciation-lexicon"
  alphabet="ipa" xml:lang="{}">{}</lexicon>"""


def lexeme(written, *readings):
    return f"<lexeme><grapheme>{written}</grapheme>{''.join(readings)}</lexeme>"


def frontend(lexicon, lang="en"):
    return Frontend(lang, focus="marks", lexicon=lexicon)


def said(plan):
    return " ".join(f"/{word.ipa}/" if word.ipa else word.spoken for word in plan.words)


@pytest.fixture(scope="module")
def fe():
    return frontend(ENTRIES)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Siobhan's GIF’s", "/ʃɪvˈɔːnz/ /ˈdʒɪfs/"),
        ("Southwark-side", "/ˈsʌðək/ side"),
        ("ex-Nguyen, NGUYEN's", "ex-win win's"),
        ("Ask IT about it, nguyen.", "Ask I.T about it nguyen"),
        ("New\xa0York is new.", "noo yawk is new"),
        ("New [pause] York", "New York"),
        ("Don, don't try example.com", "dawn don't try example dot com"),
        ("Lee et al. like C++ 🙂", "Lee and the others like see plus plus smile"),
        ("Paris", "Paris"),
        ('<speak><sub alias="Don">Nguyen</sub></speak>', "Don"),
    ],
)
def test_where_an_entry_applies(fe, text, expected):
    assert said(fe.plan(text)) == expected


def test_words_keep_their_text_marks_and_sentence(fe):
    (sentence,) = fe.plan("Siobhan has Yahoo! Mail on Sunset Blvd. in New *York*.").sentences
    assert sentence.spoken == "Siobhan has ya who Mail on Sunset boulevard two in noo yawk."
    assert [word.text for word in sentence.words][-4:] == ["Blvd.", "in", "New", "York"]
    assert sentence.emphasis[-2:] == (0, 0.8)
    syllables = sentence.words[0].syllables
    assert [(s.phones, s.stress) for s in syllables] == [(("SH", "IH"), 0), (("V", "AO", "N"), 1)]


@pytest.mark.filterwarnings("ignore::prosodyfe.ProsodyWarning")
@given(st.lists(st.sampled_from([*list(ENTRIES)[:-2], *" -'.,/5é*", "'s", " " * 2, "a " * 99])))
def test_any_text_gives_a_valid_plan(fe, pieces):
    plan = fe.plan("So " + "".join(pieces))
    assert Plan.from_json(plan.to_json()) == plan
    assert to_ssml(plan).count("<phoneme") == sum(bool(word.ipa) for word in plan.words)


def test_pinyin_and_a_lone_character():
    plan = frontend({"重庆": "zhong4 qing4", "单": "shan4"}, "cmn").plan("重庆的单，简单。")
    texts = [syllable.text for syllable in plan.sentences[0].syllables]
    assert texts == ["zhong4", "qing4", "de5", "shan4", "jian3", "dan1"]
    plan = frontend({"长": "zhang3"}, "cmn").plan("很 长")
    assert [syllable.tone for syllable in plan.sentences[0].syllables] == [2, 3]
    plan = frontend({"人": {"jyutping": "jan2"}}).plan('<speak xml:lang="yue">人</speak>')
    assert plan.words[0].syllables[0].tone == 2


def test_a_tone_that_the_language_lacks_is_dropped():
    (word,) = frontend({"Mao": "/mau˧˥/"}).plan("Mao").words
    assert [(s.phones, s.tone) for s in word.syllables] == [(("M", "AW"), None)]


@pytest.mark.parametrize(
    "value",
    [
        "ʃɪv$n",
        "SH IH0 VV AO1 N",
        "SH IH9 V",
        "?!",
        5,
        ["a"],
        "a" * 201,
        {"sampa": "a"},
        {"pinyin": "xi1"},
    ],
)
def test_an_unusable_entry_is_named(value):
    with pytest.raises(ProsodyError, match="entry 'Siobhan'"):
        frontend({"Siobhan": value})


def test_files_and_the_languages_option(tmp_path):
    (path := tmp_path / "words.json").write_text(json.dumps({"SQL": "sequel", "Lee": None}))
    assert said(frontend(path).plan("SQL, Lee")) == "sequel Lee"
    old = Frontend(focus="marks", options={"language.lexicon": path})
    assert said(old.plan("sql")) == "sequel"
    assert said(Frontend(**frontend(str(path)).settings).plan("SQL")) == "sequel"
    body = lexeme("W3C", "<phoneme>a</phoneme>", '<alias prefer="true">the consortium</alias>')
    body += lexeme("gif", '<phoneme alphabet="x-arpabet">G IH1 F</phoneme>')
    path.write_text(PLS.format("en-US", body))
    assert said(frontend(path).plan("W3C Gif")) == "the consortium /ˈɡɪf/"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[1]", "must be like"),
        ("{", "neither JSON nor PLS"),
        ("<speak/>", "not PLS"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><lexicon>&b;</lexicon>', "DOCTYPE"),
        ('<!DOCTYPE lexicon SYSTEM "words.dtd"><lexicon>&b;</lexicon>', "undefined entity"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    (tmp_path / "words.dtd").write_text('<!ENTITY b "c">')
    (path := tmp_path / "words").write_text(content)
    with pytest.raises(ProsodyError, match=f"words.*{message}"):
        load(path)


def test_a_books_lexicons_come_under_the_users(fe):
    own = [("Nguyen", "<alias>no</alias>"), ("Lee", "<alias>lie</alias>")]
    own += [("Bad", "<phoneme>$</phoneme>")]
    lexicons = (
        PLS.format("zh", lexeme("Lee", "<alias>plum</alias>")),
        PLS.format("en", "".join(lexeme(*row) for row in own)),
        "<lexicon>",
    )
    book = Book((Chapter("", (Run("Nguyen, Lee, Bad.", opens="paragraph"),)),), lexicons=lexicons)
    with pytest.warns(ProsodyWarning) as caught:
        assert said(fe.plan(book)) == "win lie Bad"
    assert len(caught) == 2 and "'Bad'" in str(caught[1].message)


def test_the_longest_entry_wins_among_many():
    lexicon = load({f"w{n}": "one" for n in range(20_000)} | {"w7 w8": "two"})
    found = [(start, entry.value) for start, _, entry in lexicon.find("w7 w8 w7, w8")]
    assert found == [(0, "two"), (6, "one"), (10, "one")]


def only_letters(text):
    found = re.finditer("[A-Za-z]{2,}", text)
    return Sentence(text, tuple(Word(m[0], m.start(), m[0], from_ipa("la")) for m in found))


def test_unread_symbols_are_reported_once_and_only_so_many(fe):
    language = copy.copy(fe.language)
    language.analyse = only_letters
    fe = Frontend(language, focus="marks")
    with pytest.warns(ProsodyWarning) as caught:
        fe.plan("So € at € is -5 or 9%. " + " or ".join(map(chr, range(0x2A00, 0x2A40))))
    assert [str(w.message).split("'")[3] for w in caught][:3] == ["€", "-5", "9%"]
    assert len(caught) == 10
    with warnings.catch_warnings(action="error"):
        fe.plan("Well 👍🏽 done ❤️ — “yes” :D (really)…")
