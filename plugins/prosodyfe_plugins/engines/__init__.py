"""Text-to-speech engines."""

from prosodyfe import hookimpl


@hookimpl
def prosodyfe_engine() -> dict[str, str]:
    return {
        "piper": "prosodyfe_plugins.engines.piper:Piper",
        "kokoro": "prosodyfe_plugins.engines.kokoro:Kokoro",
        "espeak": "prosodyfe_plugins.engines.espeak:Espeak",
        "openai": "prosodyfe_plugins.engines.openai:OpenAi",
    }
