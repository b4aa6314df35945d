import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import prosodyfe
from prosodyfe import ProsodyError
from prosodyfe.frontend import pipeline_of
from prosodyfe.text import markdown
from prosodyfe.text.segmentation import clean


def read(text):
    """The text that the language is given, and the warnings."""
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        kept = "".join(" " * bool(run.opens) + run.text for run in markdown.parse(text))
    return " ".join(kept.split()), [str(warning.message) for warning in seen]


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
            "<b>Now </b>read <i>it <b>all</b></i>.",
            {"Now": "strong", "it": "moderate", "all": "strong"},
        ),
        ("Keep &#42;this&#42;.", {}),
        ("A lone * and another * here.", {}),
        ("* first\n* second", {}),
        ("Take 2*3 and 4*5.", {}),
        ("Call snake_case or my_other_name.", {}),
        ("Take a*b*c now.", {}),
        (r"Keep \*this\* and `*that*`.", {}),
        (
            "I [do]{none} like [the *old*]{reduced} one.",
            {"do": "none", "the": "reduced", "old": "reduced"},
        ),
        ('I <emphasis level="none">do</emphasis> not.', {"do": "none"}),
        ("Do NOT open the door.", {"NOT": "moderate"}),
        ("DON'T take the RED pill.", {"DON'T": "moderate", "RED": "moderate"}),
        ("DO NOT OPEN THE DOOR.", {}),
        ("Turn off the OVEN at UNESCO.", {"OVEN": "moderate"}),
        ("The FBI told NASA that I need more RAM.", {}),
        ("NOTE: the sign says KEEP OFF THE GRASS there.", {}),
        ("# One\n\nIT WAS a dark night.", {}),
        ("Do NOT open *that* door.", {"that": "moderate"}),
        ("**Preheat the oven:** set it to 200. **Tip**: wait.", {}),
        ("1. **Oven** - hot\n2. **Pan**\n\n## **Next**\n\n**Step 3**\nGo.", {}),
        ("I said **no**: never.", {"no": "strong"}),
        ("**No** — it is late.", {"No": "strong"}),
        ("**Stop**", {"Stop": "strong"}),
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
        ("chapter", "CHAPTER 1"),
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
        (
            "Go.\n\nChapter IV\nIt was.\n\nChapter 5 tells more.",
            "paragraph chapter sentence paragraph",
        ),
        ("CHAPTER ONE\n\nChapter 3: The Fall\n\n<b> </b>\nGo.", "chapter chapter paragraph"),
        ("**Step 1**\n\n**Oven:** hot.\n**Pan:** cold.", "heading paragraph sentence"),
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


@given(st.text(alphabet="ab *_`~#-|>.\n\\[]"))
def test_markup_never_loses_a_letter_in_silence(text):
    kept, notes = read(text)
    assert notes or [c for c in kept if c.isalpha()] == [c for c in text if c.isalpha()]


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
    kept, notes = read(text)
    assert kept.count("Q") <= text.count("Q") and kept.count("Z") <= text.count("Z")
    if "<!--" not in text and not notes:
        assert kept.count("Q") == text.count("Q")
        assert (
            "](" in text.replace("\x1b", "")
            or "\x1b[" in text
            or kept.count("Z") + kept.count("Ź") == text.count("Z")
        )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("<!-- draft -->\nFish &amp; chips<br>today.", "Fish & chips today"),
        ('<p>See <a href="http://x.org/a">this</a>.</p>', "See this"),
        ("See [Mercury](https://x.org/wiki/Mercury_(planet)) now.", "See Mercury now"),
        ("\x1b[1;32mAll good.\x1b[0m", "All good"),
        ("Use <p> and <a href=x.html>this</a>.", "Use p and this"),
        ("<!-- one <b>\n\ntwo --><style>p {color: red}</style>Hello.", "Hello"),
        ("<table><tr><td>One</td><td>two</td></tr></table>", "One two"),
        ("[![Badge](a.svg)](http://x.org) and `f[0](x)`.", "Badge and f 0 x"),
        ("A co&shy;op's &notes;", "A coop's &notes"),
        ("# Learning C#\n## Go ##", "Learning C# Go"),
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
    text = "x" + run * 100_000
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


@pytest.mark.parametrize(
    ("text", "kept", "reported"),
    [
        ("Run it.\n```c++\nint a;\n\n# b\n```\nDone.", "Run it. Done.", "a code block"),
        ("1. Run:\n   ~~~sh\n   ls\n   ~~~\n2. Go: ```py\nx", "1. Run: 2. Go:", "a code block"),
        ("````md\n```\na\n```\n````\nDone.", "Done.", "a code block"),
        ("<think>Hmm.\n\nSo.</think>\n\nYes.", "Yes.", "<think>"),
        ("Yes. <thinking>Never closed.", "Yes.", "<thinking>"),
        ("See **https://x.org/a?b=c&d=1**.", "See https://x.org/a.", "query: '?b'"),
        ("It costs ~~$20~~ <s>$15</s> <del>$12</del> $10.", "It costs $10.", "'~~$20~~'"),
        ("Paris[^a] [1] is big.[2][3] So.[4, 5] Yes【6†a】", "Paris is big. So. Yes", "'[1]'"),
        ("[Illustration: A dog. It runs.] Go.", "Go.", "A dog"),
    ],
)
def test_what_is_not_read_is_reported(text, kept, reported):
    found, notes = read(text)
    assert found == kept
    assert notes[0].startswith("not read aloud") and reported in notes[0]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("It is $E = mc^2$, or $2 + x$.", "It is E = mc^2, or 2 + x."),
        (r"So \(\frac{a+1}{b} \leq \sqrt{x-1}\).", "So (a+1)/b ≤ √(x-1)."),
        ("$$\n\\pi r^{2} \\times \\text{cost}\n$$", "π r^2 × cost"),
        ("- [x] Milk\n- [ ] Eggs", "☑: Milk ☐: Eggs"),
        ("Run ```ls``` or `<think>`.", "Run ls or <think>."),
        ("> Quoted.", "Quoted."),
        *(
            (text, text)
            for text in (
                "It is $5 and $10, $10-20$, $5-$7, 5$ or 6$, in $HOME/$USER.",
                ">5 mg, x<5, y>2 and <3 months",
                "Take a[1], m[1][2] and [0, 1] in [2020].",
                "See [[Main Page]], [[café]] and [[θεός]]. Why?",
                "About ~5 to ~7.",
            )
        ),
    ],
)
def test_signs_reach_the_language(text, kept):
    assert read(text) == (kept, [])


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("It is [[lˈɛd]].", "lˈɛd"),
        ("It is [lead](/lˈɛd/).", "lead"),
        ('It is <phoneme alphabet="ipa" ph="lˈɛd">lead</phoneme>.', "lead"),
        ("It is <phoneme alphabet='cmu-arpabet' ph='L EH1 D'>lead</phoneme>.", "lead"),
    ],
)
def test_pronunciations(humming, text, written):
    word = humming.plan(text).words[-1]
    assert (word.text, word.syllables[0].phones) == (written, ("L", "EH", "D")) and word.ipa


def test_a_link_is_no_pronunciation_and_a_bad_one_is_named(humming):
    assert [(w.text, w.ipa) for w in humming.plan("[docs](/docs/)").words] == [("docs", "")]
    with pytest.raises(ProsodyError, match=r"line 2, column 1, <phoneme.*morse"):
        humming.plan('Go.\n<phoneme alphabet="morse" ph="-">T</phoneme>')


def test_sub_and_voice(humming):
    text = 'The <sub alias="World Wide Web">WWW</sub>. <voice name="b">Two.\n\nThree.</voice> Four.'
    sentences = humming.plan(text).sentences
    assert (sentences[0].text, sentences[0].spoken) == ("The WWW.", "The World Wide Web.")
    assert [sentence.voice for sentence in sentences] == ["", "b", "b", ""]


@pytest.mark.parametrize(
    ("heading", "spoken"),
    [("I", "one"), ("XIV.", "fourteen."), ("IV. The End", "four The End"), ("I Go", "I Go")],
)
def test_a_headings_numeral(humming, heading, spoken):
    assert [sentence.spoken for sentence in humming.plan(f"# {heading}").sentences] == [spoken]


MARKUP = [
    *SCRAPS,
    *"$~-+=?•x",
    "~~",
    "[1]",
    "<think>",
    "```",
    "]{none}",
    "&amp;",
    "[[ə]]",
    "- [x] ",
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(MARKUP)).map("".join).map(clean))
def test_escaped_text_comes_back_with_no_marks(text):
    escaped = markdown.escape(text)
    kept, notes = read(escaped)
    assert ("".join(kept.split()), notes) == ("".join(text.split()), [])
    assert not any(run.mark or run.pause_s or run.ipa for run in markdown.parse(escaped))


def test_ordinary_text_needs_no_escapes():
    text = "It cost $5 & more (snake_case), x<5 - “really”?"
    assert markdown.escape(text) == text


@pytest.mark.parametrize(
    ("text", "length_s"),
    [("👍", 0.25), ("[pause 1s]", 1), ("* * *", 0.25), ('<speak><break time="2s"/></speak>', 2)],
)
def test_a_text_with_no_words_is_silence(humming, text, length_s):
    for speech in (humming.say(text), *humming.stream(text), humming.say(iter(text))):
        assert speech.audio.duration_s == pytest.approx(length_s, abs=0.001)
        assert not speech.samples.any() and not speech.words


@pytest.mark.parametrize("text", ["", " \n", "<speak/>", [], [" "]])
def test_an_empty_text_is_not_spoken(humming, text):
    with pytest.raises(ProsodyError, match="empty"):
        humming.say(text)


def test_an_absolute_value_is_no_table():
    assert read("|x| < 1")[0] == "|x| < 1"
