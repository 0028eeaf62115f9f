"""Says what is wrong with a text that does not parse, without the parser's own vocabulary."""

from collections.abc import Sequence
from unicodedata import name as character_name

from isu.errors import Error, clipped, listing, suggest
from isu.syntax.lexer import Token

# Signs that people bring from Prolog, TrindiKit or logic.
_FOREIGN = {
    "&": "join conditions with a comma",
    "∧": "join conditions with a comma",
    "∨": "write or",
    "!": "write not for a condition, ~ for a proposition, != for unequal",
    "\\": "write not for a condition, != for unequal",
    "$": "read a field with val(Path, X)",
    "^": "a wh-question is written ?x.p(x)",
    "%": "a comment starts with #",
}
_OPERATORS = {"+", "-", "*", "/", "=", "!=", "<", "<=", ">", ">="}


def complaint(
    found: Token | None,
    previous: Token,
    first: Token,
    brackets: Sequence[Token],
    expected: set[str],
    labels: Sequence[str],
) -> Error:
    """`found` is the token that does not fit, or None at the end of the declaration."""
    is_keyword = found is not None and found.kind == "LABEL" and f"{found.text.lower()}:" in labels
    at_margin = found is not None and found.span.column <= first.span.column
    if brackets and (found is None or (is_keyword and (brackets[-1].text == "(" or at_margin))):
        return Error(f"this {brackets[-1].text} is never closed", brackets[-1].span)
    wanted = _wanted(expected)
    if found is None:
        fix = "remove the comma if nothing more is to come" if previous.text == "," else None
        return Error(f"expected {wanted} after this", previous.span, fix)
    word = clipped(found.span.text, 40)
    if found.kind == "LABEL" and not is_keyword and not brackets:
        if previous is first and "NAME" in expected:
            return Error(f"the name {word} takes no colon", found.span)
        fitting = [label.upper() for label in labels]
        return Error(f"{word}: is not a keyword", found.span, suggest(f"{word}:", fitting) or f"expected {wanted}")
    if found.kind == "SIGN":
        if word in "\"'“”„‘’":
            return Error("this quotation is not closed on its line", found.span)
        if word in ")]}":
            if not brackets:
                return Error(f"this {word} closes nothing", found.span)
            if brackets[-1].text + word not in ("()", "[]", "{}"):
                opened = f"the {brackets[-1].text} on line {brackets[-1].span.line}"
                return Error(f"this {word} does not match {opened}", found.span)
        if word in "–—":
            return Error("this is a long dash", found.span, "type a plain hyphen")
        if found.type == "?":
            shown = word if word.isascii() and word.isprintable() else character_name(word[0], ascii(word)).lower()
            return Error(f"the sign {shown} has no meaning here", found.span, _FOREIGN.get(word))
    shown = f"{word}:" if found.kind == "LABEL" else word
    return Error(f"expected {wanted}, but found {shown}", found.span, _advice(found, previous, expected, labels))


def _advice(found: Token, previous: Token, expected: set[str], labels: Sequence[str]) -> str | None:
    word = found.text.lower()
    if f"{word}:" in labels and found.kind != "LABEL" and found.text.isupper():
        return f"a keyword ends in a colon: {found.text}:"
    if word == "u" or previous.text.lower() == "u":
        return "a keyword ends in a colon: U-RULE:"
    if word == "or" and "orelse" in expected:
        return "in an algorithm, write orelse"
    if word == "is" and "=" in expected:
        return "write ="
    if word == ":" and "]" in expected:
        return "a field's name has no hyphen or dot: write NEXT_MOVE, or SHARED: [ TURN: ... ]"
    if word == "and":
        return "join conditions with a comma"
    if previous.text == "," and found.kind in ("LABEL", "SIGN"):
        return "remove the comma before it"
    if word == "=" and previous.text == "=":
        return "one = compares"
    if word == "." and "$END" in expected:
        return "a declaration needs no full stop"
    if word == "{" and "forall" in expected:
        return "conditions and effects need no braces"
    if previous.text.lower() == "not" and previous.type == "NAME":
        return "inside a term, negation is written ~"
    if found.kind == "SIGN":
        return None
    keyword = suggest(word, [w for w in expected if w.isalpha() and w.islower() and len(w) > 2])
    for sign, name in ((",", "a comma"), (";", "a semicolon"), ("|", "a |")):
        if sign in expected:
            return keyword or f"is {name} missing before it?"
    return keyword


def _wanted(expected: set[str]) -> str:
    for sign, phrase in (
        ("theory:", "a declaration, such as THEORY: or DOMAIN:"),
        ("try", "a rule, a class or an algorithm"),
        ("setof", "a condition"),
        ("forall", "an effect"),
        ("STRING", "a term"),
        ("NAME", "a name"),
    ):
        if sign in expected:
            return phrase
    # After a term, brackets and operators could always follow; to list them would hide what is missing.
    signs = expected - {"(", "[", ".", "or"} - (_OPERATORS if "+" in expected else set())
    words = [w.upper() if w.endswith(":") else w for w in sorted(signs or expected) if w == w.lower()]
    if "+" in expected and "=" in expected and "<" not in expected:
        words.append("=")
    words = [word if word[0].isalpha() else f"'{word}'" for word in words]
    return listing([*words, *["the next declaration"] * ("$END" in expected)], "or") or "a comparison"
