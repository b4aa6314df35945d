from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import prosodyfe
from prosodyfe import markup, streaming


def marked(frontend, text):
    return {word.text: word.mark for word in frontend.plan(text).words if word.mark}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I said *red*, not blue.", {"red": "moderate"}),
        ("I said _red_.", {"red": "moderate"}),
        ("I said **red**.", {"red": "strong"}),
        ("I said ***red***.", {"red": "strong"}),
        ("*The old* man", {"The": "moderate", "old": "moderate"}),
        ("*not **that** one*", {"not": "moderate", "that": "strong", "one": "moderate"}),
        ("It was “*hers*.”", {"hers": "moderate"}),
        ("*Stop.* *Now!*", {"Stop": "moderate", "Now": "moderate"}),
        ("It is un*believ*able.", {"unbelievable": "moderate"}),
        ("It is *John*'s.", {"John's": "moderate"}),
        ("a *wrapped\nline* here", {"wrapped": "moderate", "line": "moderate"}),
        ("I said <b>red</b>, <EM>not</EM> blue.", {"red": "strong", "not": "moderate"}),
        ('I said <emphasis level="strong">red</emphasis>.', {"red": "strong"}),
        ("A lone * and another * here.", {}),
        ("* first\n* second", {}),
        ("Take 2*3 and 4*5.", {}),
        ("Call snake_case or my_other_name.", {}),
        ("Take a*b*c now.", {}),
        (r"Keep \*this\* and `*that*`.", {}),
        ("An *open mark.\n\nAnd a* stray one.", {}),
    ],
)
def test_marks(english, text, expected):
    assert marked(english, text) == expected


def test_a_mark_overrides_the_prediction_and_never_reaches_an_engine(english):
    plan = english.plan("Daniel watered *the* roses * [[h@l]].", context="Who watered the roses?")
    assert [word.text for word in plan.words if word.focus] == ["the"]
    assert not set("*[]") & set(plan.sentences[0].spoken)


def test_strong_is_more_than_moderate(english):
    moderate, _, strong = english.plan("*One* or **two**.").words
    assert prosodyfe.MAX_GUESS < moderate.focus < strong.focus == 1


def test_structure(english):
    text = (
        "# The Book\n\nCHAPTER 1\n\nThis line was wrapped by an editor at a fixed width, before\n"
        "London. It goes on.\n\n- milk\n- [eggs](http://example.com/a_b_c)\n\n* * *\n\n> The end."
    )
    assert [(s.opens, s.text) for s in english.plan(text).sentences] == [
        ("chapter", "The Book"),
        ("heading", "CHAPTER 1"),
        ("paragraph", "This line was wrapped by an editor at a fixed width, before London."),
        ("sentence", "It goes on."),
        ("paragraph", "milk"),
        ("sentence", "eggs"),
        ("paragraph", "The end."),
    ]


def test_a_heading_resets_the_context(english):
    def daniel(between):
        return english.plan(f"Who watered the roses?{between}Daniel watered the roses.").words[-4]

    assert daniel(" ").focus > prosodyfe.MAX_GUESS >= daniel("\n\n# Two\n\n").focus


def test_pauses(english):
    plan = english.plan("[pause 1s] One [pause] two. [pause 250ms] Three. [pause 2]")
    assert plan.sentences[0].pause_before_s == 1
    assert [(w.text, w.pause_s) for w in plan.words] == [("One", 0.5), ("two", 0.25), ("Three", 2)]
    with pytest.raises(prosodyfe.ProsodyError, match="over the limit"):
        english.plan("One [pause 9999s] two")


def test_a_long_sentence_is_cut_at_clauses_and_loses_nothing(english):
    text = "and then we walked along the river to the mill, " * 30 + "and stopped."
    plan = english.plan(text)
    assert {sentence.opens for sentence in plan.sentences[1:]} == {"clause"}
    assert " ".join(sentence.text for sentence in plan.sentences) == text


@pytest.mark.parametrize("text", ["", " \n", "* * *", "...", "<speak/>"])
def test_nothing_to_say(english, text):
    with pytest.raises(prosodyfe.ProsodyError, match="empty"):
        english.plan(text)


@given(st.text(alphabet="ab *_`#-|>.\n\\[]"))
def test_markup_never_loses_a_letter(text):
    kept = "".join(run.text for run in markup.parse(text))
    assert [c for c in kept if c.isalpha()] == [c for c in text if c.isalpha()]


@given(st.text(max_size=60))
def test_any_text_is_planned_or_refused(english, text):
    try:
        plan = english.plan(text)
    except prosodyfe.ProsodyError as error:
        assert not isinstance(error, prosodyfe.PluginError)
    else:
        assert prosodyfe.Plan.from_json(plan.to_json()) == plan


STORY = (
    "A Title\n\nMr. Smith paid $3.50 for *it.* **Nobody** else did! *One. Two.* “Is it you?” he "
    "asked. Wait. [pause 1s] Go. <b>Up. Down.</b> <i>Out.</i> <break time='1.5s'/> In."
    "\n\n- milk\n- eggs\n\nThe end."
)


@given(st.lists(st.integers(0, len(STORY)), max_size=60))
def test_text_in_pieces_is_planned_as_the_whole_is(english, cuts):
    def outline(sentences):
        return [(s.text, s.opens, [word.mark for word in s.words]) for s in sentences]

    edges = [0, *sorted(cuts), len(STORY)]
    pieces = [STORY[start:end] for start, end in pairwise(edges)]
    texts = streaming.complete(pieces, english.stages.split)
    found = english._planned(texts, prosodyfe.Context())
    assert outline(found) == outline(english.plan(STORY).sentences)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("<!-- draft -->\nFish &amp; chips<br>today[^1].", "Fish & chips today"),
        ('<p>See <a href="http://x.org/a">this</a>.</p>', "See this"),
        ("See [Mercury](https://x.org/wiki/Mercury_(planet)) now.", "See Mercury now"),
        ("\x1b[1;32mAll good.\x1b[0m", "All good"),
        ("The <b> tag, `<br>` and List<String>.", "The b tag br and List String"),
    ],
)
def test_formatting_is_not_read_out(english, text, words):
    assert " ".join(word.text for word in english.plan(text).words) == words


def test_pauses_as_people_write_them(english):
    plan = english.plan('One [pause 2 seconds] two <break time="250ms"/> three.')
    assert [word.pause_s for word in plan.words] == [2, 0.25, None]


def test_other_ssml_without_speak_is_reported(english):
    with pytest.warns(prosodyfe.ProsodyWarning, match="does not start with <speak>"):
        plan = english.plan('One <prosody rate="slow">two</prosody>.')
    assert [word.text for word in plan.words] == ["One", "two"]


def test_a_long_run_of_backticks_is_kept():
    # This took minutes while each backtick began a new search through the rest.
    text = "a " + "`" * 300_000
    assert "".join(run.text for run in markup.parse(text)) == text
