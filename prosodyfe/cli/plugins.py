import argparse
import inspect
import shlex
import textwrap

from prosodyfe.core.errors import PluginError, ProsodyError
from prosodyfe.host.protocols import KINDS
from prosodyfe.host.registry import Entry, Registry
from prosodyfe.scaffold import new_plugin, stage_name

HAS_SUBCOMMANDS = True


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    actions.add_parser("list", help="show every stage, with its plugin and options")
    new = actions.add_parser("new", help="write a plugin package that works as it stands")
    new.add_argument(
        "name", metavar="NAME", help="the folder, and the stage's name or language code"
    )
    new.add_argument("--kind", required=True, choices=KINDS)
    check = actions.add_parser("check", help="test a stage against its contract")
    check.add_argument("name", metavar="NAME", help="a stage, or a plugin for all of its stages")
    check.add_argument("--kind", choices=KINDS, help="only the stages of this kind")
    check.add_argument("--lang", help="the language to try (default: the first it accepts)")
    check.add_argument("--text", help="a few sentences in that language")
    check.add_argument(
        "--option", action="append", default=[], metavar="NAME=VALUE", help="the stage's option"
    )


def run(args: argparse.Namespace) -> int:
    return {"list": _list, "new": _new, "check": _check}[args.action](args)


def _list(_: argparse.Namespace) -> int:
    registry = Registry()
    rows = [("KIND", "NAME", "PLUGIN", "OPTIONS")]
    for entry in sorted(registry.entries, key=lambda e: (list(KINDS).index(e.kind), e.name)):
        try:
            registry.find(entry.kind, entry.name)
            note = _options(entry)
        except ProsodyError as error:
            note = f"UNUSABLE: {error}"
        rows.append((entry.kind, entry.name, entry.plugin, note))
    rows += [("-", "-", plugin, f"BROKEN: {why}") for plugin, why in registry.broken.items()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    for fallback in registry.fallbacks:
        codes = [c for c, e in registry.fallback_languages().items() if e.plugin == fallback.plugin]
        print(f"\nOther languages, from {fallback.plugin}:")
        print(textwrap.indent(textwrap.fill(" ".join(codes), 98, break_on_hyphens=False), "  "))
    return 0


def _options(entry: Entry) -> str:
    factory = entry.load()
    if not callable(factory):
        raise PluginError(f"its factory is a {type(factory).__name__}, not a class or a function")
    return " ".join(
        f"{name}={p.default}"
        if isinstance(p.default, str | float | int) and p.default != ""
        else name
        for name, p in inspect.signature(factory).parameters.items()
        if name != "language"
    )


def _new(args: argparse.Namespace) -> int:
    folder = new_plugin(args.name, args.kind)
    print(f"Wrote {folder}. Edit its stage.py. To try it, in the environment that has prosodyfe:")
    print(f"  cd {shlex.quote(str(folder))}\n  pip install -e . pytest\n  pytest")
    print(f"  prosodyfe plugins check {stage_name(folder.name)}")
    return 0


def _check(args: argparse.Namespace) -> int:
    from prosodyfe.testing import faults

    def is_named(plugin: str) -> bool:
        module = args.name.replace("-", "_").lower()
        return plugin in (module, f"prosodyfe_{module}") or plugin.endswith(f".{module}")

    registry = Registry()
    entries = [entry for entry in registry.entries if args.kind in (None, entry.kind)]
    chosen = [entry for entry in entries if entry.name in (args.name, stage_name(args.name))]
    chosen = chosen or [entry for entry in entries if is_named(entry.plugin)]
    if not chosen and args.kind in (None, "language"):
        chosen = [e for code, e in registry.fallback_languages().items() if code == args.name]
    if not chosen:
        broken = [f"; plugin {p} is broken ({why})" for p, why in registry.broken.items()]
        known = ", ".join(sorted({entry.name for entry in entries}))
        raise PluginError(f"no stage or plugin '{args.name}' (installed: {known}){''.join(broken)}")
    if wrong := [pair for pair in args.option if "=" not in pair]:
        raise ProsodyError(f"--option {wrong[0]}: write NAME=VALUE")
    failed = False
    for kind, name in dict.fromkeys((entry.kind, entry.name) for entry in chosen):
        options = dict(pair.removeprefix(f"{kind}.").split("=", 1) for pair in args.option)
        found = faults(
            kind, name, lang=args.lang, text=args.text, options=options, registry=registry
        )
        print(f"{kind} '{name}': " + (f"FAILED (see docs/hooks/{kind}.md)" if found else "ok"))
        for fault in found:
            print(f"  {fault}")
        failed |= bool(found)
    return int(failed)
