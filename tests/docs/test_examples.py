"""A page that is wrong does not pass."""

import pytest
from docs.examples import follow

CHAT = "$ isu chat trip\nS> Where do you want to go?\nU> Paris\n"
BROKEN = "THEORY: t\nEXTENDS: qud\nU-RULE: r EFF: pop(NOWHERE)\n"


def fenced(info, text):
    return f"```{info}\n{text}```\n"


@pytest.mark.parametrize(
    ("markdown", "complaint"),
    [
        (fenced("", "anything\n"), "one of the kinds"),
        (fenced("cobol", "anything\n"), "one of the kinds"),
        ("- in a list:\n\n  ~~~\n  anything\n  ~~~\n", "one of the kinds"),
        (fenced("isu name=t.isu", BROKEN), "the options"),
        (fenced("isu", BROKEN), "NOWHERE"),
        (fenced("isu file=t.isu", BROKEN) + fenced("console", "$ isu check trip\n"), "NOWHERE"),
        (fenced("isu file=t.isu", BROKEN) + fenced("console", "$ isu check t.isu\n"), "NOWHERE"),
        (fenced("isu from=isu/theories/qud.isu", "U-RULE: hearAsk\n  EFF:\n"), "does not say this"),
        (fenced("dialogue", "DOMAIN: trip\nS> Hello.\n"), "not as expected"),
        (fenced("python", "n = 1\n") + fenced("python", "assert n == 2, 'still one'\n"), "still one"),
        (fenced("console", f"{CHAT}S> Goodbye.\n"), "leaving from"),
        (fenced("console", CHAT), "leaving from"),
        (fenced("console", "$ isu chat nowhere\n...\n"), "no domain nowhere"),
        (fenced("console", "$ ls\n"), "only isu"),
        (fenced("sh", "true && isu chat trip --loudly\n"), "--loudly"),
        (fenced("sh", 'pip install ".[everything]"\n'), "the extras are"),
        (fenced("lua", 'cmd = { "isu", "serve" }\n'), "serve"),
        (fenced("csv", "a,b\n1\n"), "differ in length"),
        (fenced("json", "{,}\n"), "Expecting"),
        (fenced("toml", "a = \n"), "Invalid"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_wrong_block_fails(write, tmp_path, markdown, complaint):
    with pytest.raises((AssertionError, ValueError), match=complaint):
        follow(write("page.md", markdown), tmp_path)
