import pytest
from hypothesis import given
from hypothesis import strategies as st

from isu.syntax.highlight import CONTROL_WORDS, LOGIC_WORDS, comment_above, styled, styled_transcript
from isu.syntax.parser import grammar, parse_file


@pytest.mark.parametrize(
    ("text", "piece", "style"),
    [
        ("u-rule: greet", "u-rule", "label"),
        ("U-RULE: greet", "greet", "name"),
        ("PRE: fst(SHARED.LU, Q)", "LU", "field"),
        ("PRE: fst(SHARED.LU, Q)", "fst", "given"),
        ("PRE: p(in(a))", "in", "plain"),
        ("PRE: p(?X.P(Y))", "X", "variable"),
        ("PRE: p(?x.P(x))", "P", "variable"),
        ("PRE: not (a or b)", "or", "keyword"),
        ("PRE: X = do(a, [])", "do", "plain"),
        ("SORT: s = test", "test", "plain"),
        ("ALGORITHM: a (try b; c)", "try", "keyword"),
        ("STATE: [ A: INT,\nPLAN: INT ]", "PLAN", "field"),
        ("PRE: in(A, [b\n  EFF: c", "EFF", "label"),
        ("PLAN: a = [b,\nSORT: c", "SORT", "label"),
        ('SAY: a = "b # c\nSAY: d', '"b # c', "string"),
        ('SAY: a = "#" # b', "# b", "comment"),
    ],
)
def test_a_style(text, piece, style):
    assert [found for found, part in styled(text) if part == piece] == [style]


def test_a_transcript_has_code_only_after_certain_marks():
    text = "DOMAIN: trip\n# why\n--- a # b\nU> not Q\nS> /ask(Q)\n?> not in(A.B, 1)\nstray"
    assert [piece for piece in styled_transcript(text) if piece[0] != "sign" and piece[1].strip()] == [
        *[("label", "DOMAIN:"), ("name", "trip"), ("comment", "# why"), ("label", "---"), ("name", "a # b")],
        *[("label", "U>"), ("plain", "not Q"), ("label", "S>"), ("plain", "ask"), ("variable", "Q")],
        *[("label", "?>"), ("keyword", "not"), ("given", "in"), ("field", "A"), ("field", "B"), ("number", "1")],
        ("plain", "stray"),
    ]


@given(st.lists(st.sampled_from([*"\"'“()[]#:.-/\n\r ", "PRE", "U>", "?>", "a"]) | st.characters()).map("".join))
def test_the_pieces_add_up_to_the_text(text):
    assert "".join(piece for _, piece in styled(text)) == text
    assert "".join(piece for _, piece in styled_transcript(text)) == text


def test_the_keywords_are_the_grammars():
    assert {word for word in grammar().terminals if word.isalpha()} == LOGIC_WORDS | CONTROL_WORDS


def test_a_comment_ends_at_an_empty_line():
    first, second = parse_file("t", "# Far.\n\n# One\n  # two.\nDEF: a\nDEF: b").declarations
    assert (comment_above(first.span), comment_above(second.span)) == ("One two.", "")
