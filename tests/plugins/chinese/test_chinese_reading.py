import json
import re
import unicodedata
import warnings
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prosodyfe import Frontend, ProsodyError, ProsodyWarning
from prosodyfe.core.validate_text import check_sentence
from prosodyfe.text.unread import Unread
from prosodyfe_plugins.chinese.g2p import romanisation
from prosodyfe_plugins.engines import piper_pinyin
from prosodyfe_plugins.engines.espeak import Espeak
from prosodyfe_plugins.engines.piper import Piper, voice_files


@cache
def language(code):
    return Frontend(code).language


def readings(sentence):
    return " ".join(syllable.text for syllable in sentence.syllables)


def cases(text):
    return [case.strip().split(" → ") for case in re.split(r" \| |\n", text.strip())]


MANDARIN = """
这条路有多长chang2？ 他写了三行hang2诗。 这么吵你睡得de5着zhao2吗？ 他一瘸一拐地de5走了。
前面有两幢zhuang4楼。 他率shuai4军北上。 爷爷病倒dao3了。 请翻到卷juan4三。 把画钉ding4在墙上。
此事被曝bao4后他辞职了。 乙炔que1很容易燃烧。 他的颈椎zhui1不好。 这首歌的编曲qu3很好。
他的生活很简朴pu3。 这种油的粘nian2度很高。 他在哈佛fo2读书。 她去了佛fo2罗里达。 我想去尼泊bo2尔。
希特勒le4输了。 翟zhai2老师来了。 朴piao2先生是韩国人。 勃艮gen4第出产红酒。 我姓单shan4。
区ou1女士到了。 查zha1医生说。 了解jie2老师。 他任ren4经理。 他曾ceng2生过病。 他逃不了liao3。
她去了哈佛fo2。 把空调调tiao2低。 這條路有多長chang2？
"""
CANTONESE = """
天氣凍，多啲衫要着zoek3。 呢件衫好好着zoek3。 佢姓單sin6。 曾zang1先生嚟咗。 你數sou2下有幾多個。
區au1先生。 曾zang1生你好。 佢曾cang4經去過。 當dong1然可以。 成sing4為朋友。 個箱好重cung5。
"""


@pytest.mark.parametrize(
    ("code", "labelled"),
    [*(("cmn", s) for s in MANDARIN.split()), *(("yue", s) for s in CANTONESE.split())],
)
def test_polyphones(code, labelled):
    labels = re.findall(r"(\w)([a-z]+\d)?", labelled)
    syllables = language(code).analyse(re.sub(r"[a-z]+\d", "", labelled)).syllables
    for (char, label), syllable in zip(labels, syllables, strict=True):
        assert label in ("", syllable.text), char


@pytest.mark.parametrize(
    ("text", "spoken"),
    cases("""
    签于2019-06 → 签于二零一九年六月 | 至2026/09 → 至二零二六年九月 | 08.2008 → 二零零八年八月
    12-25-1990 → 一九九零年十二月二十五日 | 25/12/1990 → 一九九零年十二月二十五日
    在05-01开始 → 在五月一日开始 | 2008-09赛季 → 二零零八到零九赛季 | 1990-1995 → 一九九零到一九九五
    1000-2000元 → 一千到两千元 | 价格2019.12 → 价格两千零一十九点一二 | 8:00 p.m.开 → 下午八点开
    5/4大于一 → 四分之五大于一 | -1/2 → 负二分之一 | 1½ → 一又二分之一 | 1:2.5 → 一比二点五
    血压120/80 → 血压一百二十比八十 | 主队2-1客队 → 主队二比一客队 | 中国1-2日本 → 中国一比二日本
    A$20 → 二十澳元 | HKD30 → 三十港元 | ₽500 → 五百卢布 | 20€ → 二十欧元 | $-5 → 负五美元
    年薪50w → 年薪五十万 | 60w灯泡 → 六十瓦灯泡 | 10mg/L → 十毫克每升 | 4s店 → 四s店
    1h30m → 一小时三十分钟 | –5 °C → 零下五摄氏度 | 116°23′ → 一百一十六度二十三分 | .5 → 零点五
    快打110报警 → 快打幺幺零报警 | 给12345打电话 → 给幺二三四五打电话 | 打110分 → 打一百一十分
    O2O模式 → O to O模式 | B2C → B to C | H2O → H二O | 奥迪a4 → 奥迪a四 | line1 → line一
    如果x<y就停止 → 如果x小于y就停止 | 收入>支出 → 收入大于支出 | 打开设置>通用 → 打开设置下的通用
    x=-y → x等于负y | a-b=c → a减b等于c | 5-3-1=1 → 五减三减一等于一 | 3-1-2 → 三杠一杠二
    x²+y³ → x的平方加y的立方 | 10⁻³ → 十的负三次方 | 3*4 → 三乘四 | π≈3.14 → 派约等于三点一四
    血型O- → 血型O阴性 | ★★★★☆ → 四颗星 | ☐ → 未完成 | ~5 → 约五 | 2个-3个 → 两个到三个
    86年8月 → 八六年八月 | 3·15晚会 → 三一五晚会 | 3·4=12 → 三乘四等于十二 | G1234次 → G幺二三四次
    周一-周五 → 周一到周五 | 男/女 → 男斜杠女 | 和/或 → 和 或 | 1/2/3号线 → 一斜杠二斜杠三号线
    618大促 → 六幺八大促 | 1米75 → 一米七五 | ✅ 已完成 → 已完成 | 结果：✅ → 结果：对
    读<红楼梦>吧 → 读 红楼梦 吧 | Wi-Fi → Wi Fi | 好啊~ → 好啊
    """),
)
def test_normalisation(text, spoken):
    with warnings.catch_warnings(action="error"):
        assert language("cmn").analyse(text).spoken == spoken


@pytest.mark.parametrize(
    ("text", "spoken"),
    cases(
        "快啲打999 → 快啲打九九九 | 要HKD80 → 要八十港元 | 主隊2-1 → 主隊二比一 | x≥5 → x大於等於五"
    ),
)
def test_cantonese_normalisation(text, spoken):
    assert language("yue").analyse(text).spoken == spoken


def analysed(code, text):
    with warnings.catch_warnings(record=True, action="always") as caught:
        sentence = language(code).analyse(text)
        Unread().report(sentence)
    check_sentence(sentence, text)
    return sentence, "".join(str(w.message) for w in caught if w.category is ProsodyWarning)


@pytest.mark.parametrize("left_out", ["₳", "книга", "λόγος", "ひらがな", "*", "[1]"])
def test_what_cannot_be_read_is_reported(left_out):
    sentence, reported = analysed("cmn", f"首都{left_out}。")
    assert left_out in reported and readings(sentence) == "shou3 du1"


def test_a_symbol_is_reported_once_and_an_emoji_never():
    with pytest.warns(ProsodyWarning, match="₳") as caught:
        plan = Frontend("cmn", focus="marks").plan("✅ 价格₳已更新😀")
    assert len(caught) == 1 and "对" not in plan.sentences[0].spoken


PIECES = st.one_of(
    st.characters(categories=["S", "N", "Lu", "Ll", "Lo"], max_codepoint=0x33FF).filter(
        lambda char: not "\u231a" <= char <= "\u23ff" and not "\u25fd" <= char <= "\u2b55"  # Emoji.
    ),
    st.sampled_from([*"0125-/.:%$+= 个年x", "2019", "km", "HKD", "am"]),
)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.sampled_from(["cmn", "yue"]), st.lists(PIECES, min_size=1, max_size=7).map("".join))
def test_every_letter_digit_and_symbol_is_read_or_reported(code, text):
    sentence, reported = analysed(code, text := f"我{text}。")
    read = {at for word in sentence.words for at in range(word.offset, word.end)}
    for at, char in enumerate(text):
        if unicodedata.category(char)[0] in "LNS" and char not in "<>~`´¨─⋯":
            assert at in read or char in reported or unicodedata.normalize("NFKC", char) in reported


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from([*"0125-/.:%$,", "20", "km", "½"]), max_size=6),
    st.lists(st.sampled_from([*"0125-/.:%$", "年", "km"]), max_size=4),
)
def test_no_digit_is_lost_inside_a_number(before, after):
    sentence, _ = analysed("cmn", "".join([*before, "7", *after]))
    assert "七" in sentence.spoken


@pytest.mark.parametrize(
    ("code", "text", "pronunciation", "alphabet", "expected"),
    [
        ("cmn", "单县", "shan4 xian4", None, "shan4 xian4"),
        ("cmn", "绿色", "Lǜsè", "pinyin", "lv4 se4"),
        ("cmn", "哪儿", "nar3", None, "nar3"),
        ("cmn", "Li", "li3 xian1 sheng", None, "li3 xian1 sheng5"),
        ("yue", "單", "sin6", "jyutping", "sin6"),
        ("cmn", "单", "sin6", "jyutping", None),
        ("cmn", "单", "sin6", None, None),
        ("cmn", "SQL", "sequel", None, None),
        ("cmn", "妈", "ma", None, None),
    ],
)
def test_read_as(code, text, pronunciation, alphabet, expected):
    syllables = language(code).read_as(text, pronunciation, alphabet)
    assert (syllables and " ".join(syllable.text for syllable in syllables)) == expected


@pytest.mark.parametrize(
    ("pronunciation", "cause"),
    [("shan4", "differ in number"), ("shan4 xiam4", "'xiam4' is not"), ("shan xian", "no tones")],
)
def test_a_wrong_pronunciation_names_its_cause(pronunciation, cause):
    with pytest.raises(ValueError, match=cause):
        language("cmn").read_as("单县", pronunciation, "pinyin")


@pytest.mark.parametrize(
    ("text", "written", "pronunciation", "expected"),
    [
        ("很想", "想", "xiang4", "hen3 xiang4"),
        ("我看", "看", "shu3", "wo2 shu3"),
        ("不游泳", "游泳", "you4 yong4", "bu2 you4 yong4"),
        ("哪儿有曲，你好OK", "曲", "qu3", "nar3 you2 qu3 ni2 hao3"),
    ],
)
def test_sandhi_follows_a_given_reading(text, written, pronunciation, expected):
    frontend = Frontend("cmn", focus="marks", lexicon={written: pronunciation})
    (sentence,) = frontend.plan(text).sentences
    assert " ".join(s.text for s in sentence.syllables if s.tone) == expected
    for engine in ("espeak", "piper"):
        assert pronunciation in frontend.language.engine_text(sentence, engine)
    (word,) = (word for word in sentence.words if word.text == written)
    assert readings(frontend.language.analyse(word.spoken)) == pronunciation


def test_a_phoneme_element_takes_jyutping():
    text = '<speak>佢去<phoneme alphabet="jyutping" ph="sin6 jyun2">單縣</phoneme></speak>'
    (sentence,) = Frontend("yue").plan(text).sentences
    assert readings(sentence) == "keoi5 heoi3 sin6 jyun2"


@pytest.mark.usefixtures("espeak")
def test_espeak_voice_cmn_is_given_our_readings():
    sentence = language("cmn").analyse("银行有3个人")
    engines = (Espeak(language("cmn"), voice) for voice in ("cmn", None))
    named, default = (engine.speak(sentence)[0].samples for engine in engines)
    assert np.array_equal(named, default)


def test_only_an_unlisted_name_with_a_polyphone_is_a_guess():
    words = language("cmn").analyse("单雄信和王建国去了重庆买apple。").words
    assert [word.text for word in words if not language("cmn").knows(word)] == ["单雄信"]


def test_an_espeak_piper_voice_is_given_pinyin():
    sentence = language("cmn").analyse("银行在哪儿，OK？")
    assert language("cmn").engine_text(sentence, "piper") == "yin2 hang2 zai4 na3 er5, OK?"


def test_a_pinyin_voice_is_given_initials_finals_and_tones():
    found = piper_pinyin.phonemes(language("cmn").analyse("妈骂，爱绿花儿 B。"))
    assert " ".join(found) == "m a 1 m a 4 ， Ø ai 4 l v 4 h ua 1 Ø er 5 b i 1 。"
    id_map = {symbol: [number] for number, symbol in enumerate("_^$ma1，")}
    assert piper_pinyin.ids([*"ma1，"], id_map) == [1, 3, 4, 5, 0, 6, 0, 2]
    with pytest.raises(ProsodyError, match="lacks '4'"):
        piper_pinyin.ids([*"ma4"], id_map)


def test_a_pinyin_voice_speaks_with_no_more_packages(piper, tmp_path):
    """An English voice's network, under a made-up configuration."""
    model, config = voice_files(piper.language.voices["piper"])
    id_map = {symbol: [number] for number, symbol in enumerate("_^$ma14。")}
    made_up = {
        "phoneme_type": "pinyin",
        "phoneme_id_map": id_map,
        "espeak": {"voice": "zh"},
        "language": {"code": "zh_CN", "family": "zh"},
    }
    (tmp_path / "zh.onnx").symlink_to(model)
    (tmp_path / "zh.onnx.json").write_text(json.dumps(json.loads(config.read_bytes()) | made_up))
    engine = Piper(language("cmn"), str(tmp_path / "zh.onnx"))
    mother, scold = (engine.speak(language("cmn").analyse(text))[0] for text in ("妈。", "骂。"))
    assert mother.duration_s > 0 and not np.array_equal(mother.samples, scold.samples)


def test_a_pinyin_voice_has_symbols_for_every_syllable():
    initials = "Ø b p m f d t n l g k h j q x zh ch sh r z c s y w"
    finals = """a o e ai ei ao ou an en ang eng ong i ia ie iao iu ian in iang ing iong u ua uo uai
        ui uan un uang v ve ue er"""
    text = " ".join(f"{base}1" for base in romanisation.pinyin_syllables())
    for sentence in (text, "strength judge vision thing yes what the high boy"):
        found = np.reshape(piper_pinyin.phonemes(language("cmn").analyse(sentence)), (-1, 3))
        assert set(found[:, 0]) <= set(initials.split()) and set(found[:, 1]) <= set(finals.split())
