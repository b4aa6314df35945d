import json
import shutil
import subprocess
import warnings
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import parselmouth
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prosodyfe import (
    MAX_GUESS,
    EspeakLanguage,
    Frontend,
    ProsodyError,
    ProsodyWarning,
    Registry,
    hookimpl,
    testing,
)
from prosodyfe.cli import main
from prosodyfe.espeak import program

pytestmark = [
    pytest.mark.usefixtures("espeak"),
    pytest.mark.filterwarnings("error::prosodyfe.ProsodyWarning"),
]
REGISTRY = Registry()


def frontend(lang=None, **settings):
    return Frontend(lang, registry=REGISTRY, **settings)


def ipa(word):
    return "".join(syllable.text for syllable in word.syllables).replace("\u0361", "")


def test_every_language_of_the_program_is_offered():
    listing = subprocess.check_output(["espeak-ng", "--voices"], text=True).splitlines()[1:]
    assert len(listing) > 100
    assert not [row for row in listing if not REGISTRY.language_code(row.split()[1])]


@pytest.mark.parametrize("lang", ["de", "ru", "vi", "he"])
def test_contract(lang):
    assert testing.faults("language", lang) == []


@pytest.mark.parametrize(
    ("tag", "code"),
    [("de-AT", "de"), ("pt_BR", "pt-BR"), ("es-MX", "es-419"), ("no", "nb"), ("en-US", "en")],
)
def test_tags(tag, code):
    assert REGISTRY.language_code(tag) == code


def test_a_plugin_of_its_own_takes_precedence_by_code_and_by_tag():
    class Mine(EspeakLanguage):
        code, tags = "de", ("nl",)

    registry = Registry([SimpleNamespace(prosodyfe_language=hookimpl(lambda: {"de": Mine}))])
    for tag in "de", "de-CH", "nl":
        assert isinstance(Frontend(tag, registry=registry).language, Mine)
    assert "de" not in registry.fallback_languages()


@pytest.mark.parametrize(
    ("lang", "text", "spoken"),
    [
        ("de", "Es sind -21,5 °C.", "Es sind minus 21,5 Grad Celsius."),
        (
            "de",
            "Wenn x<5, z. B. 8 - 3 = 5",
            "Wenn x kleiner als 5, zum Beispiel 8 minus 3 gleich 5",
        ),
        ("de", "Am 2024-05-03 um 12:30", "Am 3. mai 2024 um 12:30"),
        ("es", "Debe 1.500 € y -5 %.", "Debe 1500 euros y menos 5 por ciento."),
        ("fr", "M. Roy a 1 000 ₽ à 12h30", "monsieur Roy a 1000 roubles russes à 12:30"),
        ("ru", "1 км, 2 км и 5 %", "1 километр, 2 километра и 5 процентов"),
        ("it", "Ciao 👍🏽 ❤️ 👩‍🔬 Anna", "Ciao Anna"),
        ("tr", "Bugün %5 indirim", "Bugün yüzde 5 indirim"),
        ("hi", "वह २५ की है।", "वह 25 की है।"),
    ],
)
def test_spoken_forms(lang, text, spoken):
    assert [sentence.spoken for sentence in frontend(lang).plan(text).sentences] == [spoken]


@pytest.mark.parametrize(
    ("lang", "text", "lost"),
    [("de", "Das ist ★", "★"), ("de", "Das Wort 语言 ist schwer", "语言"), ("he", "יש 25", "25"),
     ("tr", "Ev 3. katta", "3."), ("lt", "Yra 5²", "²")],
)  # fmt: skip
def test_what_is_not_read_is_reported(lang, text, lost):
    with pytest.warns(ProsodyWarning) as caught:
        frontend(lang).plan(text)
    assert f"cannot read '{lost}'" in str(caught[0].message)


def test_words_have_the_sounds_of_their_context():
    les, amis = frontend("fr").plan("les amis").words
    assert (ipa(les), ipa(amis)) == ("lez", "ami")
    assert (les.is_content, [s.stress for s in amis.syllables], amis.ipa) == (False, [0, 1], "")
    assert ipa(frontend("de").plan("am 3. Mai").words[1]) == "dɾɪtə"


def test_a_sentence_takes_one_process_and_its_text_is_never_a_command(monkeypatch):
    calls, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda *a, **k: calls.append(a) or run(*a, **k))
    words = frontend("de").language.analyse("--version [[mama]] \x0150S Haus").words
    assert len(calls) == 1
    assert [word.text for word in words] == ["version", "mama", "50S", "Haus"]
    assert program.phonemise(["[[Sa]]"], "de") == program.phonemise(["Sa"], "de")


@pytest.mark.parametrize(
    ("lang", "text", "types"),
    [
        ("de", "Wo ist er? Weißt du, wo er ist? Und du, was sagst du? Ja!", "wh yes wh exc"),
        ("de", "Der 2. Weltkrieg endete am 8. Mai. Er ist 21. Dr. J. Meier kam.", "sta sta sta"),
        ("fr", "Est-ce que tu viens ? Qu'est-ce que tu fais ? Tu vas où ?", "yes wh wh"),
        ("es", "Hola. ¿Por qué? ¿Vienes?", "sta wh yes"),
        ("tr", "Sen dün nereye gittin? Geldin mi?", "wh yes"),
        ("el", "Πού είσαι; Είσαι εδώ; Ναι.", "wh yes sta"),
        ("ar", "أين أنت؟ هل أنت هنا؟ لا.", "wh yes sta"),
    ],
)
def test_sentences_and_their_types(lang, text, types):
    found = [s.type.split("_")[0][:3] for s in frontend(lang).plan(text).sentences]
    assert found == types.split()


PIECES = [*"-–.,:/<$€%°²½ ' é语ж([?", "0", "12", "1.000", "9" * 40, "km", "z.B.", "Mai", "A", " "]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_is_read_or_reported_and_splits_as_a_stream(text):
    language, text = frontend("de").language, f"Das {text} Haus."
    with warnings.catch_warnings(record=True, action="always") as caught:
        words = language.analyse(text).words
    said = "".join(word.text for word in words)
    assert caught or [*filter(str.isalnum, said)] == [*filter(str.isalnum, text)]
    starts = set(language.split(text))
    assert all(set(language.split(text[:end])) <= starts for end in range(1, len(text)))


def test_ssml_and_its_languages():
    ssml = """<speak>He said <lang xml:lang="de-DE">die
        <say-as interpret-as="digits">110</say-as> am
        <say-as interpret-as="date" format="mdy">5/3/2024</say-as> <break time="1s"/>
        <emphasis>anrufen</emphasis></lang></speak>"""
    english, german = frontend(focus="marks").plan(ssml).sentences
    assert (english.lang, german.lang) == ("en", "de")
    assert german.spoken == "die 1 1 0 am 3. mai 2024, anrufen"
    assert german.words[-1].focus > MAX_GUESS


def test_a_mark_cuts_a_script_without_spaces():
    words = frontend("ja").plan("これは*りんご*です。").words
    assert [(w.text, bool(w.mark)) for w in words] == [("これは", 0), ("りんご", 1), ("です", 0)]


@pytest.mark.parametrize(
    ("voice", "code", "engine"),
    [
        ("de_DE-thorsten-medium", "de", "piper"),
        ("zh_CN-huayan-medium", "cmn", "piper"),
        ("ef_dora", "es", "kokoro"),
        ("voices/pf_dora.bin", "pt-BR", "kokoro"),
        ("fr+f3", "fr", "espeak"),
        ("German", "de", "espeak"),
    ],
)
def test_a_voice_names_its_language_and_engine(voice, code, engine):
    stages = frontend(voice=voice)._pipeline.stages
    assert (stages.language.code, stages.choice("engine")) == (code, engine)
    with pytest.raises(ProsodyError, match=f"speaks '{code.split('-')[0]}', but the language is"):
        frontend("en", voice=voice)


def test_a_piper_file_names_its_language_and_times_its_words(piper, tmp_path):
    from prosodyfe_plugins.engines.piper import voice_files

    model, config = voice_files(piper.language.voices["piper"])
    (tmp_path / "mine.onnx").symlink_to(model)
    settings = json.loads(config.read_bytes()) | {"espeak": {"voice": "de"}}
    (tmp_path / "mine.onnx.json").write_text(json.dumps(settings))
    german = frontend(voice=tmp_path / "mine.onnx")
    (sentence,) = german.plan("Es sind 21 Grad.").sentences
    _, timing = german.stage("engine").speak(sentence)
    assert sentence.lang == "de"
    assert np.diff(timing.words_s).argmax() == 2


@pytest.mark.parametrize(
    ("lang", "text", "cause"),
    [
        ("de", "Я живу в Москве.", "Cyrillic script"),
        ("ru", "Ich wohne in einem Haus.", "Latin script"),
        ("ja", "東京都庁舎へ", "Han script"),
        ("de", "The dog and the cat are in the garden.", "is English"),
    ],
)
def test_a_text_in_another_language_is_refused(lang, text, cause):
    with pytest.raises(ProsodyError, match=cause):
        frontend(lang).plan(text)


def test_a_foreign_name_is_not_refused():
    assert frontend("ru").plan("iPhone 15").words
    assert frontend("de").plan("Wir sahen The Good, the Bad and the Ugly im Kino an der Ecke an.")


def test_without_the_program_piper_reads_and_else_the_error_says_what_to_install(monkeypatch):
    pytest.importorskip("piper")
    monkeypatch.setattr(shutil, "which", lambda name: None)
    german = frontend("de")
    assert [ipa(word) for word in german.plan("Haus, 8").words] == ["haʊs", "axt"]
    assert german.language.defaults["engine"] == "piper"
    monkeypatch.setattr(program, "find_spec", lambda name: None)
    with pytest.raises(ProsodyError, match="needs espeak-ng"):
        frontend("de")


def pitch_st(speech, index):
    pitch = parselmouth.Sound(speech.samples.astype(float), speech.rate_hz).to_pitch()
    f0_hz, word = pitch.selected_array["frequency"], speech.words[index]
    inside = (word.start_s < pitch.xs()) & (pitch.xs() < word.end_s) & (f0_hz > 0)
    return 12 * np.log2(f0_hz[inside])


def test_a_recording_is_edited_and_another_text_is_refused():
    german = frontend("de")
    plain = german.say("Maria kauft eine blaue Lampe.")
    edited = german.apply(plain.samples, plain.rate_hz, "Maria kauft eine **blaue** Lampe.")
    assert np.median(pitch_st(edited, 3)) - np.median(pitch_st(plain, 3)) > 2
    with pytest.raises(ProsodyError):
        german.apply(plain.samples, plain.rate_hz, "Zwischen sechs Fischen schwimmt nichts Süßes.")


def test_a_tone_is_kept_in_a_question_and_in_focus():
    vietnamese = frontend("vi", regressor="none")
    assert [s.tone for s in vietnamese.plan("ba bà bá bả bã bạ").sentences[0].syllables] == [
        *range(1, 7)
    ]
    (sentence,) = vietnamese.plan("Anh **gặp** bà?").sentences
    for said in sentence, replace(sentence, type="statement"):
        edit = vietnamese.stage("generator").generate(testing.utterance(said))
        assert np.abs(edit.shift_st).max() < 0.2
        assert edit.stretch.max() > 1.1


def test_the_command_line(capsys, tmp_path):
    out = str(tmp_path / "out.wav")
    assert main(["say", "Il fait *beau*.", "--engine", "espeak", "--voice", "fr", "-o", out]) == 0
    assert main(["plan", "Es sind 5 km.", "--voice", "de"]) == 0
    assert "fynf" in capsys.readouterr().out
    assert main(["plugins", "list"]) == 0
    listed = capsys.readouterr().out
    assert " de " in listed
    assert len(listed.splitlines()) < 70
