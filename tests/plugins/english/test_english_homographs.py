import pytest

from prosodyfe import phonetics
from prosodyfe_plugins.english.g2p import homographs
from prosodyfe_plugins.english.language import English

en = English()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Close the door.", ["ˈkloʊz"]),
        ("Use the app.", ["ˈjuz"]),
        ("Open/close the valve.", ["ˈkloʊz"]),
        ("Please wind the clock.", ["ˈwaɪnd"]),
        ("He records records.", ["ɹɪˈkɔɹdz", "ˈɹɛkɚdz"]),
        ("She read the letter twice and burned it.", ["ˈɹɛd"]),
        ("Have you read the news?", ["ˈɹɛd"]),
        ("You have to read the news.", ["ˈɹid"]),
        ("The old man lives alone.", ["ˈlɪvz"]),
        ("Old paint contains lead.", ["ˈlɛd"]),
        ("He stood at the bow of the ship.", ["ˈbaʊ"]),
        ("He speaks Polish at home.", ["ˈpoʊlɪʃ"]),
        ("That password is invalid.", ["ɪnˈvælɪd"]),
        ("They survey the land for a survey.", ["sɚˈveɪ", "ˈsɝˌveɪ"]),
        ("The project’s aim is a close-up.", ["ˈpɹɑdʒɛkts", "ˈkloʊsˌʌp"]),
        ("It takes 1 min to walk there.", []),
    ],
)
def test_a_homograph_alone_has_a_pronunciation_for_the_voice(text, expected):
    words = [word for word in en.analyse(text).words if word.ipa]
    assert [word.ipa for word in words] == expected
    assert [phonetics.to_ipa(word.syllables) for word in words] == expected


def test_a_word_has_distinct_readings_with_one_main_stress():
    for readings in homographs.table().values():
        assert len({reading.phones for reading in readings}) == len(readings) > 1
        for reading in readings:
            assert [s.stress for s in phonetics.from_arpabet(reading.phones)].count(1) == 1
