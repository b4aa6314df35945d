import pytest
from hypothesis import given
from hypothesis import strategies as st

from prosodyfe import VOWELS, phonetics
from prosodyfe.core.validate_text import PHONES


@pytest.mark.parametrize(
    ("ipa", "expected"),
    [
        ("/ɹɪˈkɔːɹd/", "R-IH 0, K-AO-R-D 1"),
        ("ɹɪkˈɔːɹd", "R-IH 0, K-AO-R-D 1"),
        ("bˈʌtn̩", "B-AH 1, T-AH-N 0"),
        ("ɡˈoʊɪŋ", "G-OW 1, IH-NG 0"),
        ("sˈiːɪŋ", "S-IY 1, IH-NG 0"),
        ("ˈlætəɹ", "L-AE 1, T-ER 0"),
        ("ˈhɔʏ̯zɐ", "HH-OY 1, Z-AH 0"),
        ("t͡ʃˈinkwe", "CH-IY-N 1, K-W-EY 0"),
        ("kwˈatːro ɛ̃", "K-W-AA 1, T-R-OW 0, EH 0"),
        ("ˈa.i", "AA 1, IY 0"),
    ],
)
def test_syllables_of_ipa(ipa, expected):
    found = (f"{'-'.join(s.phones)} {s.stress}" for s in phonetics.from_ipa(ipa))
    assert ", ".join(found) == expected


def test_tones():
    found = phonetics.from_ipa("man˧˥an⁵¹ mˈo6t̪")
    assert [(s.text, s.tone) for s in found] == [("man", 35), ("an", 51), ("mot̪", 6)]


@pytest.mark.parametrize(
    ("read", "text", "named"),
    [(phonetics.from_ipa, "lɛ$", r"'\$'"), (phonetics.from_arpabet, "L EX1 D", "'EX1'")],
)
def test_a_wrong_symbol_is_named(read, text, named):
    with pytest.raises(ValueError, match=named):
        read(text)


@given(st.lists(st.sampled_from(sorted(PHONES)), min_size=1, max_size=9), st.integers(0, 2))
def test_arpabet_keeps_its_phones_and_its_ipa_their_stresses(phones, stress):
    syllables = phonetics.from_arpabet(" ".join(p + str(stress) * (p in VOWELS) for p in phones))
    assert [phone for syllable in syllables for phone in syllable.phones] == phones
    again = phonetics.from_ipa(phonetics.to_ipa(syllables))
    assert [s.stress for s in again] == [s.stress for s in syllables]


@given(st.text("aɪtʃŋəɹʔˈːʰ̩̃͡ .3S#(e)-^"))
def test_whatever_espeak_writes_can_be_read(text):
    for syllable in phonetics.from_ipa(phonetics.clean_espeak(text)):
        assert syllable.phones and PHONES.issuperset(syllable.phones)
