"""Make a folder of before-and-after samples, with a page to play them.

python -m benchmarks.samples [FOLDER]
"""

import sys
from html import escape
from pathlib import Path

import prosodyfe
from prosodyfe.audiofile import write_audio
from prosodyfe.frontend import pipeline_of
from prosodyfe.tasks.plot import plot

VOICES = ["en_US-ljspeech-medium", "en_US-john-medium"]
SAMPLES = [
    ("", "I never said *she* stole my money."),
    ("", "I never said she stole **my** money."),
    ("Who watered the roses?", "Daniel watered the roses."),
    ("What did Daniel do with the roses?", "Daniel watered the roses."),
    ("I hear you bought a red car.", "No, I bought a blue car."),
    ("", "Can you grab the stroller?"),
    ("", "The train left the station a little after noon."),
]
STYLE = "body{font:16px sans-serif;max-width:60em;margin:auto}img{width:100%}"


def main() -> None:
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "samples")
    folder.mkdir(parents=True, exist_ok=True)
    page = [f'<!doctype html><meta charset="utf-8"><title>Samples</title><style>{STYLE}</style>']
    for voice in VOICES:
        frontend = prosodyfe.Frontend(voice=voice)
        page.append(f"<h1>{voice}</h1>")
        for number, (context, text) in enumerate(SAMPLES, 1):
            name = f"{voice}-{number}"
            before = pipeline_of(frontend).synthesise(frontend.plan(text, context).sentences[0])
            after = pipeline_of(frontend).realise(before, prosodyfe.Context(), recorded=False)
            plot(folder / f"{name}.png", frontend, before.audio, after, before.timing)
            page.append(f"<h2><small>{escape(context)}</small> {escape(text)}</h2>")
            for label, audio in (("before", before.audio), ("after", after.audio)):
                write_audio(folder / f"{name}-{label}.wav", audio)
                page.append(f'{label} <audio controls src="{name}-{label}.wav"></audio>')
            page.append(f'<img src="{name}.png" alt="F0 before and after">')
    (folder / "index.html").write_text("\n".join(page), encoding="utf-8")
    print(folder / "index.html")


if __name__ == "__main__":
    main()
