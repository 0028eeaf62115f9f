"""The examples in the manual run."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(kind, text, id=f"{page.stem}-{kind}")
    for page in PAGES
    for kind, text in re.findall(r"^```(isu|dialogue|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
]


@pytest.mark.parametrize(("kind", "text"), EXAMPLES)
def test_example(command, write, kind, text):
    if kind == "python":
        exec(text, {})
    else:
        status, out, err = command("check" if kind == "isu" else "test", write(f"example.{kind}", text))
        assert status == 0, out + err


def test_the_readmes_chats_go_as_shown(command):
    chats = re.findall(r"^\$ isu (chat .*?)\n(.*?)^```", PAGES[0].read_text("utf-8"), re.M | re.S)
    assert chats
    for args, shown in chats:
        typed = "".join(f"{line[3:]}\n" for line in shown.splitlines() if line.startswith("U>"))
        assert command(*args.split(), typed=typed)[1].startswith(shown)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        headings = re.findall(r"^#+ (.*)", (page.parent / file if file else page).read_text("utf-8"), re.M)
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings]
