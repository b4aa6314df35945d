"""Chinese focus on a recogniser's text, in assistants' replies and in narrative."""

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prosodyfe import MAX_GUESS, Frontend
from prosodyfe_plugins.chinese import normalise
from prosodyfe_plugins.chinese.focus import values

ANSWERS, CORRECTS = "answers the question", "corrects"


@pytest.fixture(scope="module")
def fe():
    return {code: Frontend(code) for code in ("cmn", "yue")}


def emphases(frontend, context, text):
    return [(w.text, w.reason) for w in frontend.plan(text, context).words if w.focus > MAX_GUESS]


@pytest.mark.parametrize(
    ("code", "context", "text", "word", "reason"),
    [
        ("cmn", "嗯 那个 法国 的 首都 是 哪里", "法国的首都是巴黎。", "巴黎", ANSWERS),
        ("cmn", "小爱同学现在几点了", "现在是下午3:20。", "3:20", ANSWERS),
        ("cmn", "你知道他买了什么吗", "他买了自行车。", "自行车", ANSWERS),
        ("cmn", "坐地铁快还是打车快", "打车更快。", "打车", "chooses an option"),
        ("cmn", "洗碗机洗完了吗", "洗碗机还没洗完。", "没", "denies"),
        ("cmn", "谁买了书？", "好的！我查一下。稍等。张三买了书。", "张三", ANSWERS),
        ("cmn", "谁买了书？", "这可难不倒我。张三买了书。", "张三", ANSWERS),
        ("cmn", "会议是七点开始吗", "不，会议8:00开始。", "8:00", CORRECTS),
        ("cmn", "闹钟定在七点。", "闹钟定在7:30。", "7:30", "contrasts"),
        ("cmn", "不对，我说的是十五分钟", "抱歉，已设为15分钟。", "15", "repeats the correction"),
        ("cmn", "“你去哪儿？”他问。", "“我去学校。”她说。", "学校", ANSWERS),
        ("cmn", "你想买什么？", "王先生，我想买咖啡。", "咖啡", ANSWERS),
        ("yue", "呃 佢 幾時 返", "好呀，等我睇下。佢星期五返。", "星期五", ANSWERS),
        ("yue", "係咪七點開場", "唔係，8:00開場。", "8:00", CORRECTS),
        ("yue", "「你去邊度？」佢問。", "「我去街市。」阿婆話。", "街市", ANSWERS),
    ],
)
def test_one_word_is_emphasised_for_a_true_reason(fe, code, context, text, word, reason):
    assert emphases(fe[code], context, text) == [(word, reason)]


@pytest.mark.parametrize(
    ("code", "context", "text"),
    [
        ("cmn", "天为什么是蓝的？", "好问题！"),
        ("cmn", "这本书多少钱？", "我查一下这本书的价格。"),
        ("cmn", "电影几点开始？", "抱歉，我没有找到这部电影的信息。"),
        ("cmn", "闹钟定在七点半。", "闹钟定在7:30。"),
        ("cmn", "给妈妈转两百块", "给妈妈转200元。"),
        ("cmn", "会议是周三吗？", "会议是星期三。"),
        ("cmn", "把客厅的灯打开", "好的，已把客厅的灯开启。"),
        ("cmn", "会议在2025年6月举行。", "会议在2025年12日举行。"),
        ("cmn", "“你为什么不拦住他？”", "她问道。"),
        ("cmn", "“走吧。”小王低声说。", "“好。”小李低声说。"),
        ("cmn", None, "“快跑，”只有老人喊道，“水来了。”"),
        ("cmn", "早点睡吧，小红。", "早点睡吧，小明。"),
        ("cmn", "“你要去哪里？”", "他去了厨房。"),
        ("cmn", "我知道你想买什么", "我想买自行车。"),
        ("cmn", "吃什么都行", "那就吃面条。"),
        ("cmn", "现在几点？", "现在风很大。"),
        ("cmn", "小王喜欢咖啡。", "\n\n* * *\n\n小李喜欢咖啡。"),
        ("yue", "邊個贏咗？", "等陣先。"),
        ("yue", "冷氣校去廿五度", "冷氣校去25度。"),
        ("yue", "「你點解唔出聲？」", "佢話。"),
        ("yue", "今日天氣幾好", "今日有三個會。"),
        ("yue", None, "係唔係尊重哥哥呢，即係大人食大個。"),
    ],
)
def test_nothing_is_emphasised(fe, code, context, text):
    assert emphases(fe[code], context, text) == []


def value(chars):
    [(start, end, found)] = values.find(chars)
    assert (start, end) == (0, len(chars))
    return found


@pytest.mark.parametrize(
    ("one", "same", "other"),
    [
        ("七点半", "七点三十分", "七点"),
        ("七点一刻", "七点三个字", "七点零五分"),
        ("三点", "十五点", "四点钟"),
        ("一个半小时", "九十分钟", "半小时"),
        ("两个钟", "二小时", "两分钟"),
        ("二百五", "两百五十", "二百零五"),
        ("百分之五十", "五十", "百分之十五"),
        ("三点五米", "三点五零米", "三米"),
        ("星期天", "周日", "礼拜一"),
    ],
)
def test_values_are_compared_by_meaning(one, same, other):
    assert value(one).equals(value(same))
    assert not value(one).equals(value(other))


@settings(derandomize=True)
@given(st.integers(0, 10**12))
def test_a_number_that_is_read_out_keeps_its_value(amount):
    assert value(normalise.cardinal(str(amount))).amount == Fraction(amount)


PIECES = [
    *'“”「」"，。？：、 谁几点半两十个钟说不是也还都我7',
    "好的",
    "张三",
    "什么",
    "还是",
    "我说的是",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map(lambda pieces: "".join(pieces) + "去")


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sampled_from(["cmn", "yue"]), TEXTS, TEXTS)
def test_any_full_emphasis_has_a_reason(fe, code, context, text):
    assert all(reason not in ("", "a guess") for _, reason in emphases(fe[code], context, text))
