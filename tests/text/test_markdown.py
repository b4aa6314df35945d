from itertools import chain

import pytest
from hypothesis import given
from hypothesis import strategies as st

import prosodyfe
from prosodyfe import ProsodyError
from prosodyfe.frontend import pipeline_of
from prosodyfe.text import incremental, markdown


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
        (
            "<b>Note: </b>read <i>it <b>all</b></i>.",
            {"Note": "strong", "it": "moderate", "all": "strong"},
        ),
        ("Keep &#42;this&#42;.", {}),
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


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_front_matter_and_link_definitions_are_silent(english, end):
    text = "---\ntitle: Notes\ntags:\n  - a\n---\nSee [the map][M] at a[i][j].\n\n[m]: ./map.html\n"
    (sentence,) = english.plan(text.replace("\n", end)).sentences
    assert sentence.text == "See the map at a[i][j]."
    assert english.plan("---\nNote: read this.\n---\n").sentences[0].text == "Note: read this."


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
        ("scene", "The end."),
    ]


@pytest.mark.parametrize(
    ("text", "opens"),
    [
        (
            "<h2>Title</h2><p>Text</p><ul><li>a</li><li>b</li></ul>",
            "heading paragraph paragraph sentence",
        ),
        ("Run it.\n```\n# a comment\n```\n# Title", "paragraph paragraph chapter"),
        (
            f"It was wrapped at a fixed width, just before\nLondon and [a link](x.org/{'a' * 60}).",
            "paragraph",
        ),
    ],
)
def test_other_structure(english, text, opens):
    assert [sentence.opens for sentence in english.plan(text).sentences] == opens.split()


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
    kept = "".join(run.text for run in markdown.parse(text))
    assert [c for c in kept if c.isalpha()] == [c for c in text if c.isalpha()]


@given(st.text(max_size=60))
def test_any_text_is_planned_or_refused(english, text):
    try:
        plan = english.plan(text)
    except prosodyfe.ProsodyError as error:
        assert not isinstance(error, prosodyfe.PluginError)
    else:
        assert prosodyfe.Plan.from_json(plan.to_json()) == plan


SCRAPS = [
    *"a 1.\n\\*_`#|>[]()!&;\x1b\u0301猫",
    "<b>",
    "</b>",
    "<p>",
    "</p>",
    "<br>",
    "<!--",
    "-->",
    "[pause]",
    "](",
]


@given(st.lists(st.sampled_from([*SCRAPS, " Q ", "Z"])).map("".join))
def test_any_markup_adds_no_word_and_hides_only_comments_and_addresses(text):
    kept = "".join(run.text for run in markdown.parse(text))
    assert kept.count("Q") <= text.count("Q") and kept.count("Z") <= text.count("Z")
    if "<!--" not in text:
        assert kept.count("Q") == text.count("Q")
        assert (
            "](" in text.replace("\x1b", "")
            or "\x1b[" in text
            or kept.count("Z") + kept.count("Ź") == text.count("Z")
        )


SENTENCES = [
    "Mr. Smith paid $3.50 for *it.*",
    "**Nobody** else did!",
    "*One. Two.*",
    "“Is it you?” he asked.",
    "[pause 1s] Go.",
    "<b>Up. Down.</b>",
    "<i>Out.</i>",
    "<break time='1.5s'/> In.",
    "See [this. And that](http://x.org/A.B?C) now.",
    "Type `a. B` here.",
    "<!-- Not this. Nor this. -->Fish &amp; chips.",
]
BETWEEN = [
    " ",
    "\n\n",
    "\r\n\r\n",
    "\n\n[pause 2s]\n\n",
    "\n\nA Title\n\n",
    "\n## Part 1. Up\n\n",
    "\n\n- milk\n- eggs\n\n",
]
stories = st.lists(
    st.tuples(st.sampled_from(BETWEEN), st.sampled_from(SENTENCES)), min_size=1, max_size=6
)


@given(stories, st.integers(1, 40))
def test_text_in_pieces_is_planned_as_the_whole_is(english, parts, size):
    def outline(sentences):
        words = [(s.text, s.opens, [word.mark for word in s.words]) for s in sentences]
        return words, sum((s.pause_before_s or 0) + (s.words[-1].pause_s or 0) for s in sentences)

    story = "".join(chain(*parts))
    pieces = [story[start : start + size] for start in range(0, len(story), size)]
    found = list(pipeline_of(english).streamed_sentences(pieces, prosodyfe.Context()))
    assert outline(found) == outline(english.plan(story).sentences)


@given(st.lists(st.sampled_from([*SCRAPS, "Go. ", "<speak>"])))
def test_any_pieces_come_out_whole(english, pieces):
    found = [text for text, _ in incremental.complete(pieces, pipeline_of(english).stages.split)]
    assert "".join(found).replace("\n", "") == "".join(pieces).replace("\n", "")


def test_a_heading_in_pieces_ends_with_its_line(english):
    texts = incremental.complete("# Part 1. Up\nGo on", pipeline_of(english).stages.split)
    assert [text for text, _ in texts] == ["# Part 1. Up", "\nGo on"]


def test_a_sentence_comes_out_before_the_next_is_over(english):
    pieces = iter(["It is *here.* ", "And", " so on."])
    assert (
        next(incremental.complete(pieces, pipeline_of(english).stages.split))[0] == "It is *here.*"
    )
    assert list(pieces) == ["And", " so on."]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("<!-- draft -->\nFish &amp; chips<br>today[^1].", "Fish & chips today"),
        ('<p>See <a href="http://x.org/a">this</a>.</p>', "See this"),
        ("See [Mercury](https://x.org/wiki/Mercury_(planet)) now.", "See Mercury now"),
        ("\x1b[1;32mAll good.\x1b[0m", "All good"),
        ("Use <p> and <a href=x.html>this</a>.", "Use p and this"),
        ("<!-- one <b>\n\ntwo --><style>p {color: red}</style>Hello.", "Hello"),
        ("<table><tr><td>One</td><td>two</td></tr></table>", "One two"),
        ("[![Badge](a.svg)](http://x.org) and `f[0](x)`.", "Badge and f 0 x"),
        ("A co&shy;op's &notes;", "A coop's &notes"),
        ("# Learning C#\n## Go ##", "Learning C# Go"),
        ("```c++\nint a;\n```", "int a"),
        ("The <b> tag, `<br>` and List<String>.", "The b tag br and List String"),
    ],
)
def test_formatting_is_not_read_out(english, text, words):
    assert " ".join(word.text for word in english.plan(text).words) == words


def test_pauses_as_people_write_them(english):
    plan = english.plan('One [pause 2 seconds] two <break time="250ms"/> three [pause 1 min]')
    assert [word.pause_s for word in plan.words] == [2, 0.25, 60]


def test_other_ssml_without_speak_is_reported(english):
    with pytest.warns(prosodyfe.ProsodyWarning, match="does not start with <speak>"):
        plan = english.plan('One <prosody rate="slow">two</prosody>.')
    assert [word.text for word in plan.words] == ["One", "two"]


@pytest.mark.parametrize("run", ["`", "\u0301\u0316", "<!--x", "[x"])
def test_a_long_run_is_kept(run):
    # A search that starts afresh at each of these takes minutes.
    text = "x " + run * 100_000
    assert len("".join(run.text for run in markdown.parse(text))) == len(text)


def test_a_sentence_of_figures_is_cut_by_its_spoken_length(english):
    figures = [str(7_777_777 + 1111 * step) for step in range(50)]
    plan = english.plan(" ".join(f"{int(figure):,}" for figure in figures) + ".")
    assert [word.text.replace(",", "") for word in plan.words] == figures
    assert max(len(sentence.syllables) for sentence in plan.sentences) <= 200
    assert {sentence.opens for sentence in plan.sentences[1:]} == {"clause"}


@pytest.mark.parametrize(
    ("late", "place"),
    [
        ("Wait [pause 61s] here.", r"line 601, column 6, \[pause 61s\]: a pause of 61 s"),
        ('Wait\nhere <break\ntime="2000s"/>.', "line 602, column 6, <break"),
        ("Wait [pause 40s], [pause 40s] here.", "Wait' come to 80 s"),
    ],
)
def test_a_pause_past_the_limit_is_refused_first_with_its_place(english, late, place):
    with pytest.raises(ProsodyError, match=place):
        next(pipeline_of(english).sentences("This is fine.\n\n" * 300 + late))


@pytest.mark.parametrize("rule", ["* * *", "***", "---", "_ _ _"])
def test_a_scene_break_resets_the_context(english, rule):
    before, text = "Who watered the roses?", "Daniel watered the roses."
    alone = english.plan(text).words
    assert english.plan(text, before).words != alone
    story = f"{before}\n\n{rule}\n\n{text}"
    streamed = list(pipeline_of(english).streamed_sentences(iter(story), prosodyfe.Context()))
    for last in (english.plan(story).sentences[-1], streamed[-1]):
        assert (last.opens, last.words) == ("scene", alone)
    assert english.plan(text, f"{before}\n\n{rule}\n").words == alone
