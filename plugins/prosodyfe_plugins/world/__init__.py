"""The F0 tracker "rapt", and two renderers.

"world" is pitch-synchronous resynthesis that keeps the voice's own excitation. "world-classic" is
the WORLD vocoder, which synthesises a new one.
"""

from prosodyfe import hookimpl


@hookimpl
def prosodyfe_tracker() -> dict[str, str]:
    return {"rapt": f"{__name__}.tracker:Rapt"}


@hookimpl
def prosodyfe_renderer() -> dict[str, str]:
    return {
        "world": f"{__name__}.renderers:World",
        "world-classic": f"{__name__}.renderers:WorldClassic",
    }
