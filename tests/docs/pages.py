"""The pages of the manual, and their fenced blocks."""

import re
import textwrap
from pathlib import Path

from attrs import frozen

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]

_FENCED = re.compile(r"^[ \t]*(`{3,}|~{3,})([^\n]*)\n(.*?)(?:^[ \t]*\1[ \t]*$|\Z)", re.MULTILINE | re.DOTALL)


@frozen
class Block:
    line: int
    kind: str
    options: dict[str, str]
    text: str


def blocks(markdown: str) -> list[Block]:
    found = []
    for fenced in _FENCED.finditer(markdown):
        kind, *words = fenced[2].split() or [""]
        options = dict(word.partition("=")[::2] for word in words)
        found.append(Block(markdown.count("\n", 0, fenced.start()) + 1, kind, options, textwrap.dedent(fenced[3])))
    return found


def prose(markdown: str) -> str:
    return _FENCED.sub("", markdown)


def title(page: Path) -> str:
    return page.relative_to(ROOT).as_posix()
