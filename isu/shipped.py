"""Where the grammars, theories, lexicons and domains that come with the package are."""

import os
import sys
from pathlib import Path

PACKAGE = Path(__file__).parent
# A wheel holds grammars/ and domains/ inside the package; a clone holds them beside it.
_ROOT = PACKAGE if (PACKAGE / "grammars").is_dir() else PACKAGE.parent

DOMAINS = _ROOT / "domains"
THEORIES = PACKAGE / "theories"
TEMPLATE = PACKAGE / "cli" / "starter"
LEXICONS = PACKAGE / "language"


def holds(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in (PACKAGE, DOMAINS))


def grammar(name: str) -> str:
    return (_ROOT / "grammars" / f"{name}.lark").read_text(encoding="utf-8")


def cache(name: str) -> str | bool:
    """A file for parser tables or syntax trees. They are pickles, so not in a folder that others can write to."""
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "isu"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return False
    return str(folder / f"{name}.{sys.implementation.cache_tag}.pickle")
