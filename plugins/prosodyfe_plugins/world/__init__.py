"""Renderers: "world" keeps the voice's own excitation, "world-classic" synthesises a new one."""

from prosodyfe import hookimpl


@hookimpl
def prosodyfe_renderer() -> dict[str, str]:
    return {
        "world": f"{__name__}.renderers:World",
        "world-classic": f"{__name__}.renderers:WorldClassic",
    }
