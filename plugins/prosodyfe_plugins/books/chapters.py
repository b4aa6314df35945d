"""Dividing blocks into chapters, by the table of contents or else by the headings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, takewhile
from typing import Literal

from prosodyfe_plugins.books import headings, matter
from prosodyfe_plugins.books.blocks import Block, Contents, Entry, Matter, letters


@dataclass
class Section:
    title: str
    blocks: list[Block]
    matter: Matter
    is_chapter: bool = False  # Otherwise it may carry on the one before, in another file.
    hint: str = ""
    kind: Literal["body", "front", "back", "notes"] = "body"


def divide(contents: Contents) -> list[Section]:
    blocks = contents.blocks
    matter.mark_gutenberg(blocks)
    matter.mark_contents(blocks)
    _find_headings(contents)
    starts = _listed(contents)
    if sum(blocks[at].matter in ("", "body") for at in starts) < 2:
        starts = dict.fromkeys(_by_headings(blocks), "") | starts
    else:
        starts = dict.fromkeys(_unlisted(blocks, starts), "") | starts
    sections = list(_sections(contents, starts))
    _guess_matter(sections, contents)
    return _merged(sections)


def _find_headings(contents: Contents) -> None:
    """Converters often set a heading as a paragraph."""
    for entry in contents.entries:
        block = contents.blocks[entry.at]
        if not block.level and letters(block.text[:300]) == letters(entry.title):
            block.level = 2
    for block in contents.blocks:
        plain = not (block.level or block.is_item) and block.matter in ("", "body")
        if plain and headings.is_heading(block.text):
            block.level = 2


def _listed(contents: Contents) -> dict[int, str]:
    """The titles of the entries that are chapters, and not sections of one, by their blocks."""
    blocks, entries = contents.blocks, contents.entries
    words = list(accumulate((block.words for block in blocks), initial=0))
    ends = [len(blocks)] * len(entries)
    parents: list[int | None] = []
    stack: list[int] = []
    for index, entry in enumerate(entries):
        while stack and entries[stack[-1]].depth >= entry.depth:
            ends[stack.pop()] = entry.at
        parents.append(stack[-1] if stack else None)
        stack.append(index)
    total = sum(block.words for block in blocks if block.matter in ("", "body"))
    starts: dict[int, str] = {}
    chosen: set[int | None] = {None}
    for index, (entry, parent) in enumerate(zip(entries, parents, strict=True)):
        is_chapter = parent is None or bool(headings.CHAPTER.match(entry.title))
        if not is_chapter and parent is not None and parent in chosen:
            share = (words[ends[parent]] - words[entries[parent].at]) / max(total, 1)
            is_chapter = _holds_chapters(entries[parent], entry, share, blocks)
        if is_chapter:
            chosen.add(index)
            starts[entry.at] = entry.title
    return starts


def _holds_chapters(parent: Entry, child: Entry, share: float, blocks: Sequence[Block]) -> bool:
    first = blocks[parent.at]
    if blocks[child.at].starts_chapter and child.at != parent.at:
        return True
    if first.starts_chapter or headings.CHAPTER.match(parent.title):
        return child.at == parent.at and not headings.CHAPTER.match(parent.title)
    is_part = bool(headings.PART.match(parent.title)) or first.matter == "front"
    return is_part or share > 0.7 or blocks[child.at].document != first.document


def _unlisted(blocks: Sequence[Block], starts: dict[int, str]) -> Iterator[int]:
    """Chapters that the table of contents omits."""
    under_entry = False  # Among the headings that an entry points to.
    for at, block in enumerate(blocks):
        under_entry = at in starts or (under_entry and bool(blocks[at - 1].level))
        new_file = not at or block.document != blocks[at - 1].document
        numbered = block.level and headings.CHAPTER.match(block.text)
        named = block.level and new_file and headings.is_heading(block.text)
        if (numbered or named or block.starts_chapter) and not under_entry:
            yield at


def _by_headings(blocks: Sequence[Block]) -> list[int]:
    body = [(at, block) for at, block in enumerate(blocks) if block.matter in ("", "body")]
    titled = [(at, block) for at, block in body if block.level]
    # The chapters are at the level of "Chapter 1", or else at the highest that is used again.
    levels = Counter(block.level for _, block in titled)
    numbered = [block.level for _, block in titled if headings.CHAPTER.match(block.text)]
    parts = [block.level for _, block in titled if headings.PART.match(block.text)]
    repeated = [level for level, count in levels.items() if count > 1]
    below_parts = [level for level in repeated if level > max(parts, default=0)]
    level = max(numbered, default=min(below_parts or repeated or levels, default=0))
    found = [
        at
        for at, block in titled
        if block.level <= level
        and not (at and headings.CHAPTER.match(blocks[at - 1].text) and blocks[at - 1].level)
    ]
    found += [at for at, block in body if block.starts_chapter]
    if len(found) > 1:
        return found
    return found + [at for at, b in body if at and b.document != blocks[at - 1].document]


def _sections(contents: Contents, starts: dict[int, str]) -> Iterator[Section]:
    """Cut at every chapter and file, and wherever the matter changes."""
    section, before = None, None
    for at, block in enumerate(contents.blocks):
        where = (block.document, block.matter, block.section)
        is_matter = bool(block.level) and not block.matter and matter.names_matter(block.text)
        if section is None or at in starts or at in contents.hints or where != before or is_matter:
            if section:
                yield section
            hint = contents.hints.get(at, "")
            section = Section(starts.get(at, ""), [], block.matter, at in starts, hint)
        section.blocks.append(block)
        before = where
    if section:
        yield section


def _heading(section: Section) -> str:
    lines = [block.text for block in takewhile(lambda block: block.level, section.blocks[:2])]
    numbered = lines and (
        headings.CHAPTER.fullmatch(lines[0].rstrip(".")) or headings.NUMBER.fullmatch(lines[0])
    )
    if len(lines) == 2 and numbered:
        return f"{lines[0].rstrip('.')}: {lines[1]}"[:200]
    return lines[0][:200] if lines else ""


def _guess_matter(sections: list[Section], contents: Contents) -> None:
    """Work inwards from each end, as far as the first chapter. A preface does not stop it."""
    for ordered in (sections, sections[::-1]):
        for section in ordered:
            if section.matter in ("front", "notes"):
                continue
            title = section.title or _heading(section)
            if not section.matter:
                kind, name = matter.guess(title or section.hint, section.blocks, contents)
                if kind:
                    section.matter, section.title, section.is_chapter = kind, name, True
                    continue
            short = sum(block.words for block in section.blocks) < matter.MAX_TITLE_PAGE_WORDS
            if not headings.OTHER.match(title) and (title or not short):
                break
    if all(section.matter in ("front", "notes") for section in sections):
        # There is nothing but matter, so a guess was wrong.
        for section in sections:
            section.matter = section.blocks[0].matter


def _merged(sections: Sequence[Section]) -> list[Section]:
    merged: list[Section] = []
    body: Section | None = None
    notes: Section | None = None  # Those of the last chapter.
    for section in sections:
        name = section.blocks[0].section
        if section.matter == "notes":
            if notes and not section.is_chapter:
                notes.blocks += section.blocks
                continue
            notes, section.kind = section, "notes"
        elif section.matter == "front":
            section.kind = "back" if body else "front"
            last = merged[-1] if merged else None
            if last and last.kind == section.kind and _same_matter(last, section):
                last.blocks += section.blocks
                continue
            if name.startswith("Project Gutenberg"):
                section.title = name
        elif body and not section.is_chapter:
            body.blocks += section.blocks
            continue
        elif body and _only_headings(body):  # A part's title is read with its first chapter.
            body.title = section.title or _heading(section) or body.title
            body.blocks += section.blocks
            continue
        else:
            body, notes = section, None
        section.title = section.title or _heading(section) or name
        merged.append(section)
    return merged


def _same_matter(before: Section, section: Section) -> bool:
    last, first = before.blocks[-1], section.blocks[0]
    if first.section.startswith("Project Gutenberg") or last.section.startswith("Project G"):
        return first.section == last.section
    return not section.is_chapter and first.document == last.document


def _only_headings(section: Section) -> bool:
    is_chapter = headings.CHAPTER.match(section.title)
    return not is_chapter and all(block.level for block in section.blocks)
