"""What every language promises of any text, through `Frontend.plan`."""

import re
import unicodedata
from xml.sax.saxutils import escape

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from prosodyfe import Frontend

pytestmark = pytest.mark.filterwarnings("ignore::prosodyfe.ProsodyWarning")

# Nothing here is markup, which is meant to vanish.
PIECES = """0 00 1 2 5 12 31 100 555 2024 0199 1,000 3.5 ½ ² ⁸ ① Ⅳ ٣ ５ - - – ~ + / / : : . . , %
$ € ¥ ° = != × x e ' " ( ) ? ! ， 。 am st s in kg km/h h M B T Z N May Mon St No IV I A
on about code the 年 月 个 后 元 第 一 不 儿 是 连 唔 hao3 nǐ é 😀 a@b.cn www.a.cn"""
texts = st.lists(st.sampled_from([*PIECES.split(), *" " * 20]), max_size=12).map("".join)
KINDS = "characters digits telephone cardinal ordinal date time currency fraction unit"


@pytest.fixture(scope="module", params=["en", "cmn", "yue"])
def fe(request):
    return Frontend(request.param)


def said_characters(text):
    text = unicodedata.normalize("NFC", text)
    return [c for c in text if unicodedata.category(c) in ("Ll", "Lu", "Lo", "Nd")]


def check_nothing_is_lost_or_invented(fe, text):
    words = fe.plan(text).words
    assert said_characters("".join(word.text for word in words)) == said_characters(text)
    for word in words:
        assert word.tag == "eng" or not re.search(r"\d", word.spoken), word


@settings(max_examples=150)
@given(texts)
def test_any_text_is_all_said(fe, text):
    check_nothing_is_lost_or_invented(
        fe, f"{'so' if fe.language.code == 'en' else '好'} {text}" + " so" * 12
    )


@pytest.mark.parametrize("unit", ["7", "1,", "1-", "1:", "1/", "a", "a.", "!?", "word "])
def test_a_long_run_is_all_said(fe, unit):
    check_nothing_is_lost_or_invented(fe, "so " + unit * (1000 // len(unit)))


@settings(max_examples=150)
@given(st.sampled_from(KINDS.split()), texts)
@example("unit", "-" * 2000 + "1")
@example("unit", "1~" * 1000)
@example("currency", "$1." + "9" * 500)
def test_say_as_reads_any_text_or_leaves_it(fe, kind, text):
    ssml = f'<speak>so <say-as interpret-as="{kind}">{escape(text)}</say-as></speak>'
    assert len(fe.plan(ssml).words) > bool(said_characters(text))
