"""Where the grammars, theories, lexicons and domains that come with the package are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel holds grammars/ and domains/ inside the package; a clone holds them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "grammars").is_dir() else _PACKAGE.parent

DOMAINS = _ROOT / "domains"
THEORIES = _PACKAGE / "theories"
TEMPLATE = _PACKAGE / "cli" / "starter"
LEXICONS = _PACKAGE / "language"


def grammar(name: str) -> str:
    return (_ROOT / "grammars" / f"{name}.lark").read_text(encoding="utf-8")


def cache(name: str) -> str:
    """A place for parser tables. They are pickles, so they belong where the bytecode is trusted to be."""
    return str(_PACKAGE / "__pycache__" / f"{name}.tables")
