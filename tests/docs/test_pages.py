"""Every block of the manual is run or checked, and every link leads somewhere."""

import re

import pytest
from docs.examples import follow
from docs.pages import PAGES, prose, title


@pytest.mark.parametrize("page", PAGES, ids=title)
def test_the_examples_go_as_shown(page, tmp_path):
    follow(page, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=title)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([\w-]+))?\)", prose(page.read_text("utf-8"))):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", prose(target.read_text("utf-8")))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
