import re
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from voices import WORD_S, measures, pitch_st, silences_s

import prosodyfe
from prosodyfe import Plan
from prosodyfe.tasks import export


def say(frontend, body):
    return frontend.say(f"<speak>{body}</speak>")


def test_emphasis_levels_nest(english):
    plan = english.plan(
        '<speak><emphasis>one <emphasis level="strong">two</emphasis> <emphasis level="none">three'
        '</emphasis></emphasis> <emphasis level="reduced">four</emphasis> *five*</speak>'
    )
    assert plan.sentences[0].emphasis == (prosodyfe.MODERATE, prosodyfe.STRONG, 0, -1, 0)


def test_none_stops_a_predicted_focus(english):
    text = '<speak><emphasis level="none">Daniel</emphasis> did.</speak>'
    assert english.plan(text, context="Who did?").words[0].focus == 0


def test_adjacent_and_nested_prosody_keep_to_their_words(humming):
    speech = say(
        humming,
        'one <prosody pitch="+3st">two <prosody pitch="+2st" rate="50%">three</prosody></prosody>'
        ' <prosody volume="-6dB">four</prosody> <prosody pitch="200Hz">five</prosody> six',
    )
    pitch, length, level = measures(speech)
    assert pitch == pytest.approx([0, 3, 5, 0, 4.98, 0], abs=0.2)
    assert length / WORD_S == pytest.approx([1, 1, 2, 1, 1, 1], abs=0.08)
    assert level[3] - level[0] == pytest.approx(-6, abs=0.3)


@pytest.mark.parametrize(
    ("name", "labels", "row"),
    [
        ("pitch", ["x-low", "low", "medium", "high", "x-high"], 0),
        ("rate", ["x-fast", "fast", "medium", "slow", "x-slow"], 1),
        ("volume", ["x-soft", "soft", "medium", "loud", "x-loud"], 2),
    ],
)
def test_labels_are_ordered_and_have_an_effect(humming, name, labels, row):
    speech = say(humming, " ".join(f'<prosody {name}="{label}">la</prosody>' for label in labels))
    assert (np.diff(measures(speech)[row]) > 0.03).all()


def test_contour_range_and_duration(humming):
    rising = '<prosody contour="(0%,+0st) (100%,+6st)">one two three</prosody>'
    assert measures(say(humming, rising))[0] == pytest.approx([1, 3, 5], abs=0.3)
    nested = '<prosody duration="2s">one <prosody duration="200ms">two</prosody> three</prosody>'
    assert measures(say(humming, nested))[1] == pytest.approx([0.9, 0.2, 0.9], abs=0.04)
    plain, narrow = (
        say(humming, f'<prosody range="{size}">one <emphasis>two</emphasis> three</prosody>')
        for size in ("medium", "-50%")
    )
    assert np.ptp(pitch_st(narrow, 0, 9)) == pytest.approx(
        np.ptp(pitch_st(plain, 0, 9)) / 2, abs=0.6
    )


def test_breaks_are_as_long_as_asked(humming):
    speech = say(
        humming,
        '<break time="200ms"/>One <break time="300ms"/> two. <break time="1.2s"/> Three.'
        '<p>Four <break strength="weak"/>five</p><break time="0.1s"/><p>six</p><break/>',
    )
    assert silences_s(speech) == pytest.approx([0.2, 0.3, 1.2, 0.9, 0.25, 0.1, 0.5], abs=0.02)
    assert speech.words[1].start_s - speech.words[0].end_s == pytest.approx(0.3, abs=0.001)


def test_marks_get_times_and_change_no_sample(humming):
    speech = say(humming, '<mark name="a"/>One <mark name="b"/>two. Three.<mark name="c"/>')
    one, two, three = speech.words
    assert speech.bookmarks == (("a", one.start_s), ("b", two.start_s), ("c", three.end_s))
    assert np.array_equal(speech.samples, say(humming, "One two. Three.").samples)


def test_sub_say_as_and_sentences(english):
    plan = english.plan(
        '<?xml version="1.0"?><speak xml:lang="en-GB"><s><sub alias="world wide web">WWW</sub></s>'
        '<s>room <say-as interpret-as="digits">12</say-as></s></speak>'
    )
    assert [sentence.spoken for sentence in plan.sentences] == ["world wide web", "room one two"]


def test_replacements_keep_the_written_text_in_and_out(english):
    plan = english.plan(
        '<speak>Part <say-as interpret-as="characters">V</say-as> of the <sub alias="Web">'
        'W.W. W</sub>\'s <say-as interpret-as="characters">EG</say-as> <phoneme ph="lɛd">lead'
        '</phoneme> <phoneme alphabet="x-arpabet" ph="S T AA1 R">*</phoneme><sub alias="">no</sub>'
        '<voice name="b c">Yes.</voice></speak>'
    )
    for found in (plan, english.plan(export.to_ssml(plan))):
        assert [
            (w.text, w.ipa or w.spoken) for w in found.words if w.text != w.spoken or w.ipa
        ] == [
            ("W.W. W's", "Web's"),
            ("EG", "E.G"),
            ("lead", "ˈlɛd"),
            ("*", "ˈstɑɹ"),
        ]
        assert [(len(s.words), s.voice) for s in found.sentences] == [(8, ""), (1, "b")]


def test_a_phoneme_in_pinyin_and_over_several_words(english):
    plan = english.plan(
        '<speak><phoneme ph="nˈu jˈɔɹk">New York</phoneme>'
        '<s xml:lang="zh">银<phoneme alphabet="x-pinyin" ph="xing2">行</phoneme></s></speak>'
    )
    assert [word.ipa for word in plan.words[:2]] == ["nˈu", "jˈɔɹk"]
    assert [syllable.text for syllable in plan.sentences[1].syllables] == ["yin2", "xing2"]


def test_a_voice_may_change_within_a_quotation_or_between_sentences(english):
    text = '<speak>Ann said, "We <voice name="b">left. It rained</voice>." Then we slept.</speak>'
    assert [(s.opens, s.voice, s.words[-1].quoted) for s in english.plan(text).sentences] == [
        ("paragraph", "", True),
        ("clause", "b", True),
        ("sentence", "b", True),
        ("sentence", "", False),
    ]


def test_a_region_reaches_its_language(english):
    assert (
        "April" in english.plan('<speak xml:lang="en-GB">on 3/4/2020</speak>').sentences[0].spoken
    )


def test_a_long_alias_is_read_as_text(english):
    plan = english.plan(f'<speak><sub alias="{"We left. " * 30}">x</sub></speak>')
    assert len(plan.sentences) == 30


def test_a_rate_is_of_the_default_in_and_out_and_a_label_undoes_hertz(humming):
    speech = say(
        humming,
        '<prosody rate="50%" pitch="200Hz">one <prosody rate="100%" pitch="default">two</prosody>'
        ' <prosody rate="+100%">three</prosody> four</prosody>',
    )
    for found in (speech, humming.say(export.to_ssml(speech.plan))):
        pitch, length, _ = measures(found)
        assert pitch == pytest.approx([4.98, 0, 4.98, 4.98], abs=0.2)
        assert length / WORD_S == pytest.approx([2, 1, 1, 2], abs=0.08)


def test_lang_changes_the_language(english):
    plan = english.plan('<speak>Say <lang xml:lang="zh-CN">你好</lang> now.</speak>')
    assert [sentence.lang for sentence in plan.sentences] == ["en", "cmn", "en"]
    assert [syllable.tone for syllable in plan.sentences[1].syllables] == [2, 3]


@pytest.mark.parametrize(
    "tag",
    [
        *('voice gender="male"', 'lang xml:lang="tlh"', 'amazon:effect name="x"', 'w role="x"'),
        *('s onlangfailure="ignoretext"', 'phoneme alphabet="x-other" ph="tu"'),
        'say-as interpret-as="other" detail="1"',
    ],
)
def test_what_is_unsupported_is_reported_and_spoken(english, tag):
    with pytest.warns(prosodyfe.ProsodyWarning):
        plan = english.plan(f"<speak>One <{tag}>two</{tag.split()[0]}></speak>")
    assert [word.text for word in plan.words] == ["One", "two"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<speak>\n  one <s>two</speak>", "line 2, column 15: mismatched tag"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><speak>&b;</speak>', "DOCTYPE"),
        ('<!DOCTYPE speak SYSTEM "a.dtd">\n<speak><sub alias="&b;"/></speak>', "line 2.*entity"),
        ("<speak>Tom & Jerry</speak>", "write & as &amp;"),
        ('<speak><sub alias="a&b">one</sub></speak>', "write & as &amp;"),
        (f'<speak><phoneme ph="a">{"one " * 99}</phoneme></speak>', "over 200"),
        ("<speak>one", "ends before </speak>"),
        ("<speak>one<break></speak>", "<break> is still open"),
        ("<speak>one<break time=“1s”/></speak>", "straight quotes"),
        ("<speak>one<break time=1s/></speak>", "straight quotes"),
        ('<speak>one<break time="1s/></speak>', "straight quotes"),
        ('<speak><phoneme ph="l$d">lead</phoneme></speak>', r"line 1.*'\$'"),
        ("<speak>" + "<s>" * 99 + "one" + "</s>" * 99 + "</speak>", "nested"),
        ('<speak><prosody pitch="loud">one</prosody></speak>', "line 1.*pitch='loud'"),
        ('<speak><prosody rate="0%">one</prosody></speak>', "rate is 0"),
        ('<speak>one<break time="1e9s"/></speak>', "time="),
        ('<speak>one<break time="999s"/></speak>', "limit"),
    ],
)
def test_bad_ssml_is_named(english, text, message):
    with pytest.raises(prosodyfe.ProsodyError, match=message):
        english.plan(text)


@given(
    st.sampled_from(["pitch", "range", "rate", "volume", "duration", "contour"]),
    st.from_regex(r"(\(50%,)?[+-]?[0-9]{0,5}\.?[0-9]?(st|Hz|%|dB|ms|s|)\)?", fullmatch=True),
)
@example("rate", "80%")
def test_any_prosody_value_is_rendered_or_refused(humming, name, value):
    try:
        speech = say(humming, f'<prosody {name}="{value}">one</prosody> two')
    except prosodyfe.ProsodyError as error:
        assert str(error).startswith("SSML, line 1") and (name, value) != ("rate", "80%")
    else:
        assert np.abs(speech.samples).max() <= 1


@pytest.mark.filterwarnings("ignore:.*cannot read")
def test_ssml_out_keeps_text_as_text_and_reads_back(english):
    plan = english.plan('Is **a** < "b" & c? [pause 1s] No, *d* is </quote>.')
    written = export.to_ssml(plan)
    assert 'Is a < "b" & c?' in "".join(ElementTree.fromstring(written).itertext())
    again = english.plan(written)
    assert [(w.text, w.mark, w.pause_s) for w in again.words] == [
        (w.text, w.mark, w.pause_s) for w in plan.words
    ]


def test_espeak_obeys_ssml_out(english, espeak):
    def length(text):
        ssml = export.to_ssml(english.plan(text)).encode()
        return len(subprocess.check_output(["espeak-ng", "-m", "--stdin", "--stdout"], input=ssml))

    plain = length("I like the red one.")
    assert length("I like the **red** one.") > plain
    assert (length("I like [pause 1s] the red one.") - plain) / 44_100 == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize(
    "body",
    [
        'one <break time="1s"/> two three',
        "One two. Three four five. Six.",
        'One <break time="300ms"/> two. <break time="1s"/> Three.<p>Four five.</p>',
        'One <prosody duration="1.5s">two. Three</prosody> four.',
    ],
)
def test_a_duration_includes_its_pauses(humming, body):
    words = say(humming, f'Zero. <prosody duration="3s">{body}</prosody>').words
    assert words[-1].end_s - words[1].start_s == pytest.approx(3, abs=0.04)


def test_marks_keep_to_their_side_of_a_break_between_sentences(humming):
    speech = say(humming, 'One.<mark name="a"/> <break time="1s"/> <mark name="b"/>Two.')
    one, two = speech.words
    assert speech.bookmarks == (("a", one.end_s), ("b", two.start_s))


def test_marks_keep_their_place_among_any_breaks(humming):
    rest = '<break time="1s"/>'
    text = f"@{rest}One @{rest}@{rest}@ two{rest}@".replace("@", '<mark name="m"/>')
    speech = say(humming, text)
    one, two = speech.words
    expected = [0, one.end_s, one.end_s + 1, two.start_s, speech.audio.duration_s]
    assert [at_s for _, at_s in speech.bookmarks] == pytest.approx(expected, abs=0.002)
    assert prosodyfe.Plan.from_json(speech.plan.to_json()) == speech.plan
    assert ' <mark name="m"/><mark name="m"/><break' in export.to_ssml(speech.plan)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        (
            '<?xml version="1.0"?>\n<!DOCTYPE speak PUBLIC "-//W3C//DTD SYNTHESIS 1.0//EN"\n'
            '"synthesis.dtd"><speak><prosody volume="90">One</prosody></speak>',
            "One",
        ),
        ('<n:speak xmlns:n="n"><n:sub alias="One">I</n:sub></n:speak>', "One"),
        ('<speak><metadata><dc:title xml:lang="fr">Un</dc:title></metadata>One</speak>', "One"),
        ('<speak>5<sub alias="grams">g</sub><emphasis>less</emphasis></speak>', "five grams less"),
        ("<speak><w>cup<emphasis>board</emphasis></w><w>door</w></speak>", "cupboard door"),
    ],
)
def test_what_the_specification_allows(english, text, spoken):
    assert english.plan(text).sentences[0].spoken == spoken


def test_a_volume_label_ends_a_silence(humming):
    speech = say(
        humming,
        'one <prosody volume="silent">two <prosody volume="medium">three</prosody></prosody>',
    )
    one, three = (
        speech.audio.cut(w.start_s + 0.1, w.end_s - 0.1).samples for w in speech.words[::2]
    )
    assert three.std() == pytest.approx(one.std(), rel=0.1)


ELEMENTS = [
    *("p", "s", "emphasis", "voice", 'lang xml:lang="en-GB"', 'emphasis level="reduced"'),
    *(f"prosody {a}" for a in ('rate="slow"', 'pitch="+9Hz"', 'duration="2s"', 'range="low"')),
    'prosody contour="(0%,low)(90%,+3st)" volume="loud"',
]
LEAVES = ["cat", "Dog. ", "sat, ", " ", "?", "<![CDATA[<]]>", "<break/>", '<mark name="m"/>']
bodies = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: st.builds(
        lambda tag, parts: f"<{tag}>{' '.join(parts)}</{tag.split()[0]}>",
        st.sampled_from(ELEMENTS),
        st.lists(inner, max_size=5),
    ),
    max_leaves=20,
)


@pytest.mark.filterwarnings("ignore:SSML")
@given(bodies)
def test_any_nesting_keeps_its_words_marks_and_pauses_in_and_out(english, body):
    plan = english.plan(f"<speak>{body} End</speak>")
    assert prosodyfe.Plan.from_json(plan.to_json()) == plan
    for found in (plan, english.plan(export.to_ssml(plan))):
        words = [word.text for word in found.words if word.text.isalpha()]
        assert words == [*re.findall("cat|Dog|sat", body), "End"]
        assert sum(len(s.bookmarks) for s in found.sentences) == body.count("<mark")
        pauses_s = [s.pause_before_s for s in found.sentences] + [w.pause_s for w in found.words]
        if "duration" not in body:
            assert sum(filter(None, pauses_s)) == 0.5 * body.count("<break")


@pytest.mark.filterwarnings("ignore:SSML")
def test_a_damaged_plan_is_exported_or_named(english):
    text = '<speak><prosody contour="(9%,low)">Go <mark name="m"/>on</prosody> <break/>now</speak>'
    parts = re.split(r"(?<=: )([^,\[\]{}]+)", english.plan(text).to_json())
    junk = st.sampled_from(
        ["0", "-1", "0.5", "99", "1e999", "NaN", "null", '""', '"\\u0000"', "[]", "true", "9" * 400]
    )
    places = st.sampled_from(range(1, len(parts), 2))

    @example({})
    @given(st.dictionaries(places, junk, min_size=1, max_size=2))
    def check(changes):
        try:
            plan = Plan.from_json("".join(changes.get(i, p) for i, p in enumerate(parts)))
            ElementTree.fromstring(export.to_ssml(plan))
            assert np.isfinite(export.targets(english, plan).f0_hz).all()
        except prosodyfe.ProsodyError as error:
            assert changes and not isinstance(error, prosodyfe.PluginError)

    check()


def test_a_stored_mark_at_a_sentences_end_comes_before_its_pause(humming):
    (sentence,) = humming.plan("One.").sentences
    stored = replace(sentence, bookmarks=(("m", 1),)).with_final_pause(1.0)
    speech = humming.say(Plan((stored,)))
    assert speech.bookmarks == (("m", speech.words[0].end_s),)
