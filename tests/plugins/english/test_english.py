import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prosodyfe import ProsodyError, ProsodyWarning
from prosodyfe.core import validate_text
from prosodyfe_plugins.english.language import English
from prosodyfe_plugins.english.normalise import numbers
from prosodyfe_plugins.english.parser import BUNDLED, _by_word

en = English()

PIECES = """Mr. U.S. etc. No. St. p.m. I A T. The the he said Tom 5 3.5 1990s $ £5 % 1/2 12:30 IV
FBI don't well-known é λ ½ ² ﬁ . . . ... … ? ! , ; : " ' “ ” ( ) - — / * _ & # @ + 😀 http:// x.com
million May kg 007 's 1,000 th 1. 2. 2) a. b. no. a.m. Inc. was people < = ^ ★ – m Monday"""
texts = st.lists(st.sampled_from([*PIECES.split(), *" " * 25, "\u0301"]), max_size=14).map("".join)


@pytest.mark.parametrize(
    "marked",
    [
        "Mr. Smith met James T. Kirk. |He left.",
        "“Is it you?” he asked. |“Go!” Tom said. |“Stop!” |The car stopped.",
        "“Why?” Mr. Holmes asked. |“No.” |He left.",
        "She said… then left. |Wait... |What? |I... I don't know . . . really.",
        "It is 3.5 m long. |So did I. |John left (at last). |(He had to.) |Fine.",
        "He lives in the U.S. |He likes the U.S. Army, e.g. The Guard.",
        "No. |See No. 5 and Fig. 3, by Smith et al. in vol. II of 1990. |No.",
        "1. Buy milk. |2. Sell it at 5 p.m. |Then rest.",
        "hello there. |how are you? |fine",
        "Yahoo! is a name. |J. A. Smith says so.",
        "1.) Boil water. |2.) Add rice.",
        "Do this: |1. Unplug it |2. Wait a minute",
        "a) Mix it |b) Bake it",
        "1. Turn to page 2. |Then stop.",
        "Your alarm is at 7 a.m. |Tomorrow will be sunny.",
        "We shut at 9 p.m. |Dr. Hale locks up.",
        "At 5 a.m. Mr. Smith rose. |We meet at 5 p.m. Monday or 6 p.m. Eastern.",
        "The answer is no. |5 people agree. |She is no. 1 in the world.",
        "She moved to the U.S. |Life was hard there. |He said the U.S. Navy was there.",
        "I got an A. |Mom was proud.",
        "He works for Acme Inc. |Sales are up.",
    ],
)
def test_split(marked):
    text = marked.replace("|", "")
    assert "|".join(text[a:b] for a, b in pairwise([*en.split(text), len(text)])) == marked


@settings(max_examples=300)
@given(texts)
def test_more_text_never_takes_a_sentence_start_back(text):
    starts = set(en.split(text))
    assert all(set(en.split(text[:end])) <= starts for end in range(len(text)))


@pytest.mark.parametrize(
    "words",
    [
        "I don't think she’s well-known",
        "Mr. Li paid $13.60 in the U.S. for 2*3 snake_case",
        "naïve cafe\u0301 at https://example.com/a?b=1 or bob@example.org",
    ],
)
def test_written_words_stay_whole(words):
    assert [word.text for word in en.analyse(f"“{words}.”").words] == words.split()


def test_dashes_slashes_and_quotes_part_words():
    words = en.analyse("he—she--it and/or 'dogs' 1,2 * end.Next").words
    assert " ".join(word.text for word in words) == "he she it and or dogs 1 2 * end Next"


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("$13.60 in 1954", "thirteen dollars and sixty cents in nineteen fifty-four"),
        ("£1 or €0.50 or 50¢", "one pound or fifty cents or fifty cents"),
        ("$5 million, $2.5bn", "five million dollars, two point five billion dollars"),
        ("a $5 bill for $5-10", "a five dollar bill for five to ten dollars"),
        ("£5 10s. 6d. each", "five pounds ten shillings six pence each"),
        ("1500 men in 1500", "one thousand five hundred men in fifteen hundred"),
        ("2005, 2019, 1905", "two thousand five, twenty nineteen, nineteen oh five"),
        ("the 1990s, 21st, 007", "the nineteen nineties, twenty-first, zero zero seven"),
        ("1914–18", "nineteen fourteen to eighteen"),
        ("-1,200.05", "minus one thousand two hundred point zero five"),
        ("at 9:05 am, 5pm or 3:00", "at nine oh five A.M, five P.M or three o'clock"),
        ("Jan. 5 and 6, 2020", "January fifth and sixth, twenty twenty"),
        ("on 5 May", "on the fifth of May"),
        ("2024-03-15", "March fifteenth twenty twenty-four"),
        ("1 1/2 cups, 2¾, 2/3", "one and a half cups, two and three quarters, two thirds"),
        ("10-20% of 1 km", "ten to twenty percent of one kilometer"),
        ("12 ℃ or -5℉", "twelve degrees Celsius or minus five degrees Fahrenheit"),
        ("27 ㎡ and 1㎏", "twenty-seven square meters and one kilogram"),
        ("See № 30 or №5", "See number thirty or number five"),
        ("Go from London → Paris", "Go from London to Paris"),
        ("60 km/h at -5°C", "sixty kilometers per hour at minus five degrees Celsius"),
        ("5 in a row, 5 in. wide", "five in a row, five inches wide"),
        ("call 555-0199", "call five five five zero one nine nine"),
        ("room 101", "room one oh one"),
        ("Henry VIII and World War I", "Henry the eighth and World War one"),
        ("Chapter IV: the book I read", "Chapter four: the book I read"),
        ("I told Charles I was late", "I told Charles I was late"),
        ("Mr. Smith met James T. Kirk.", "Mister Smith met James T Kirk."),
        ("St. Paul is on Main St. with Dr. Li", "Saint Paul is on Main Street with Doctor Li"),
        ("cats, dogs, etc.", "cats, dogs, et cetera."),
        ("The U.S. Army is in the U.K.", "The U.S Army is in the U.K."),
        ("I said RED, and IT is US.", "I said red, and it is us."),
        ("the US economy, the FBI, NASA, CPUs", "the U.S economy, the F.B.I, nasa, C.P.U's"),
        ("HE SAID IT'S A JOB FOR THE FBI", "he said it's a job for the F.B.I"),
        ("Plan A is good. A cat", "Plan eigh is good. A cat"),
        ("AT&T & C++", "A.T and T and C plus plus"),
        ("2*3 = 6 in snake_case", "two times three equals six in snake case"),
        ("see www.example.com/docs", "see W.W.W dot example dot com slash docs"),
        ("B52, MP3, COVID-19", "B fifty-two, M.P three, covid nineteen"),
        ("don’t, café, ﬁne", "don't, café, fine"),
        ("about ~5 km, or ~$5", "about five kilometers, or about five dollars"),
        ("9am–5pm, Mon-Fri", "nine A.M to five P.M, Monday to Friday"),
        ("$5M-$10M", "five million dollars to ten million dollars"),
        ("from 1990 - 1995", "from nineteen ninety to nineteen ninety-five"),
        ("Step 1 - 5 tips", "Step one, five tips"),
        ("$9/mo, 5 mg/kg", "nine dollars per month, five milligrams per kilogram"),
        ("3 times/day, day/night", "three times per day, day slash night"),
        ("½ tsp, 2-1/2 fl oz", "one half teaspoon, two and a half fluid ounces"),
        ("a 3.5mm jack at 12 V", "a three point five millimeter jack at twelve volts"),
        ("4 in tall, 4 in high school", "four inches tall, four in high school"),
        ("Apt. 4B, 9 W. Elm St. NW", "apartment four B, nine West Elm Street Northwest"),
        ("10001-1234", "one zero zero zero one one two three four"),
        ("+44 20 7946", "plus four four two zero seven nine four six"),
        ("The PIN is 4821", "The pin is four eight two one"),
        ("on 12/25, rated 9/10", "on December twenty-fifth, rated nine out of ten"),
        ("on 5th March at 00:00", "on the fifth of March at midnight"),
        ("x != y, x >= 3", "x does not equal y, x greater than or equal to three"),
        ("1 500 000 men", "one million five hundred thousand men"),
        ("It cost €1.000,50", "It cost one thousand euros and fifty cents"),
        ("2.000.000 or 2.000", "two million or two point zero zero zero"),
        ("in 1h30m or 5m01s", "in one hour thirty minutes or five minutes one second"),
        ("10 - 3 = 7", "ten minus three equals seven"),
        ("10²³ of CO₂", "ten to the power of twenty-three of C.O two"),
        ("AT&T's file(s) <3", "A.T and T's files"),
        ("2π is α", "two pi is alpha"),
    ],
)
def test_spoken_forms(written, spoken):
    assert en.analyse(written).spoken == spoken


@pytest.mark.usefixtures("espeak")
def test_espeak_reads_initialisms_as_letters():
    spoken = en.analyse("The CIA agent had plan A ready.").spoken
    command = ["espeak-ng", "-q", "-v", "en-us", "--ipa", spoken]
    (line,) = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    plain = line.translate(dict.fromkeys(map(ord, "ˈˌː ")))
    assert "siaɪeɪeɪdʒ" in plain
    assert "plæneɪ" in plain


@pytest.mark.parametrize(
    ("text", "index", "expected"),
    [
        ("comparatively", 0, "K AH M.'P EH.R AH.T IH V.L IY"),
        ("They record a record.", 1, "R IH.'K AO R D"),
        ("They record a record.", 3, "'R EH.K ER D"),
        ("I will read what she has read.", 2, "'R IY D"),
        ("I will read what she has read.", 6, "'R EH D"),
        ("We live near a live wire.", 4, "'L AY V"),
        ("the FBI", 1, "EH F.B IY.'AY"),
        ("the CIA", 1, "S IY.AY.'EY"),
        ("the giraffe’s neck", 1, "JH ER.'AE F S"),
        ("unzippable", 0, "AH N.'Z IH.P AH.B AH L"),
        ("moonbasket", 0, "'M UW N.B AE.S K AH T"),
        ("blorfing", 0, "'B L AO R.F IH NG"),
        ("a naïve man", 1, "N AY.'IY V"),
    ],
)
def test_pronunciations(text, index, expected):
    syllables = en.analyse(text).words[index].syllables
    assert ".".join("'" * (s.stress == 1) + s.text for s in syllables) == expected


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("statement", "What he said is true."),
        ("statement", "“Is it you?” he asked, turning slowly towards the open door."),
        ("exclamation", "What a day!"),
        ("yes_no_question", "Really?"),
        ("yes_no_question", "You did what?"),
        ("yes_no_question", "What a day, isn't it?"),
        ("yes_no_question", "When Tom comes, will you call?"),
        ("yes_no_question", "Do you know where he is?"),
        ("yes_no_question", "Is it a week or two?"),
        ("yes_no_question", "“Is it you?” he asked."),
        ("yes_no_question", "are you there"),
        ("wh_question", "Why?"),
        ("wh_question", "So, Tom, to whom did you speak?!"),
        ("wh_question", "Do you want tea or coffee?"),
        ("wh_question", "Did he ask, “Where is it?”"),
    ],
)
def test_sentence_types(kind, text):
    assert en.analyse(text).type == kind


def test_grammar_belongs_to_written_words():
    words = en.analyse("She doesn’t owe the men $15.").words
    assert [(w.pos, w.lemma, w.dep, w.head) for w in words[:3]] == [
        ("PRON", "she", "nsubj", 2),
        ("AUX", "do", "aux", 2),
        ("VERB", "owe", "root", -1),
    ]
    assert (words[4].lemma, words[5].pos, words[5].head) == ("man", "NUM", 2)
    assert [w.pos for w in en.analyse("THE DOG ATE IT").words] == ["DET", "NOUN", "VERB", "PRON"]


@pytest.mark.filterwarnings("ignore::prosodyfe.ProsodyWarning")
@settings(max_examples=300)
@given(texts | st.text(max_size=12))
def test_any_text_gives_a_valid_tree_and_loses_nothing(text):
    sentence = en.analyse(f"so {text}")
    validate_text.check_sentence(sentence, f"so {text}")
    assert not [c for c in "".join(sentence.gaps) if unicodedata.category(c) in ("Ll", "Lu", "Nd")]
    assert [word.head for word in sentence.words].count(-1) == 1
    for word in sentence.words:
        assert not any(map(str.isdecimal, word.spoken))
        assert any(syllable.stress == 1 for syllable in word.syllables)
        for _ in sentence.words:
            word = word if word.head == -1 else sentence.words[word.head]
        assert word.head == -1


@given(st.integers(0, 10**15 - 1))
def test_a_cardinal_adds_up_to_its_number(number):
    small = {numbers.cardinal(n): n for n in range(100)}
    scales = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
    total = group = 0
    for word in numbers.cardinal(number).split():
        if word in scales:
            total, group = total + group * scales[word], 0
        else:
            group = group * 100 if word == "hundred" else group + small[word]
    assert total + group == number


@pytest.mark.parametrize(
    ("text", "kind", "form", "spoken"),
    [
        ("Ab1-", "characters", None, "A.B one dash"),
        ("120", "digits", None, "one two zero"),
        ("1954", "cardinal", None, "one thousand nine hundred fifty-four"),
        ("XII", "ordinal", None, "twelfth"),
        ("03/04/2021", "date", "dmy", "April third twenty twenty-one"),
        ("1999-12", "date", "yyyy-mm", "December nineteen ninety-nine"),
        ("20250607", "date", "ymd", "June seventh twenty twenty-five"),
        ("2+1/4", "fraction", None, "two and a quarter"),
        ("12/25", "fraction", None, "twelve twenty-fifths"),
        ("2:30pm", "time", "hms12", "two thirty P.M"),
        ("+1 555-01", "telephone", None, "plus one, five five five, zero one"),
        ("13/13/2021", "date", None, None),
        ("many", "cardinal", None, None),
        ("5", "expletive", None, None),
    ],
)
def test_say_as(text, kind, form, spoken):
    assert en.say_as(text, kind, form) == spoken


def test_a_chinese_text_is_refused_but_a_chinese_sentence_does_not_stop_a_reading(english):
    with pytest.raises(ProsodyError, match="cmn"):
        english.plan("你好吗？我有iPad。")
    with pytest.warns(ProsodyWarning, match="cmn"):
        plan = english.plan("She bowed. 你好! Then we left.")
    assert plan.sentences[1].spoken == "ni hao!"


def test_another_pipeline_by_name():
    assert English(pipeline=str(BUNDLED)).analyse("It works.") == en.analyse("It works.")
    with pytest.raises(ProsodyError, match="no_such_pipeline"):
        English(pipeline="no_such_pipeline").analyse("It works.")


def test_clearnlp_trees_become_ud():
    import spacy

    doc = spacy.tokens.Doc(
        spacy.blank("en").vocab,
        words=["She", "is", "happy", "in", "Rome"],
        lemmas=["she", "be", "happy", "in", "Rome"],
        heads=[1, 1, 1, 1, 3],
        deps=["nsubj", "ROOT", "acomp", "prep", "pobj"],
    )
    found = _by_word(doc, [(token.idx, token.idx + len(token)) for token in doc])
    expected = [("nsubj", 2), ("cop", 2), ("root", -1), ("case", 4), ("obl", 2)]
    assert [(word.dep, word.head) for word in found] == expected


def test_threads_share_it_and_new_words_leave_no_trace():
    texts = [f"Zq{'x' * n} saw {n} blorfs." for n in range(20)]
    expected = list(map(en.analyse, texts))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(en.analyse, texts)) == expected
    assert "blorfs" not in en._parser._nlp.vocab.strings


def test_spacy_loads_only_when_a_sentence_needs_it():
    code = "import sys, prosodyfe; prosodyfe.Frontend().language.split('A b. C'); "
    subprocess.run([sys.executable, "-c", code + "assert 'spacy' not in sys.modules"], check=True)
