"""The Mandarin and Cantonese text front ends, and their focus predictor."""

from prosodyfe import hookimpl


@hookimpl
def prosodyfe_language() -> dict[str, str]:
    return {"cmn": f"{__name__}.mandarin:Mandarin", "yue": f"{__name__}.cantonese:Cantonese"}


@hookimpl
def prosodyfe_focus() -> dict[str, str]:
    return {"chinese": f"{__name__}.focus.predictor:ChineseFocus"}
