"""FFmpeg's programs, to make inputs and to judge outputs."""

import json
import subprocess


def run(*command):
    program, *arguments = map(str, command)
    done = subprocess.run([program, "-v", "error", *arguments], capture_output=True)
    assert not done.returncode and not done.stderr, done.stderr
    return done.stdout


def probe(path):
    shown = "-show_format", "-show_streams", "-show_chapters"
    found = json.loads(run("ffprobe", "-of", "json", *shown, path))
    tags = found["streams"][0].get("tags", {}) | found["format"].get("tags", {})
    chapters = [(float(c["start_time"]), c["tags"]["title"]) for c in found["chapters"]]
    return {name.lower(): value for name, value in tags.items()}, chapters
