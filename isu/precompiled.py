"""Keeps the syntax trees of shipped files, as Python keeps bytecode. Parsing them would double the start."""

import copyreg
import pickle
from contextlib import suppress
from functools import cache, lru_cache
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any, get_args

import attrs

from isu import shipped
from isu.syntax import tree
from isu.syntax.parser import Document, parse_file


@cache
def _parser_version() -> bytes:
    sources = [*Path(tree.__file__).parent.glob("*.py"), *(shipped.PACKAGE / "model").glob("*.py")]
    return repr([shipped.grammar("isu"), *sorted(path.stat().st_mtime_ns for path in sources)]).encode()


def _by_constructor(node: Any) -> tuple[Any, ...]:
    """Twice as quick to load as the way in which attrs pickles a frozen class."""
    return type(node), attrs.astuple(node, recurse=False)


@lru_cache(maxsize=32)
def latest(path: Path) -> dict[str, Document]:
    """A file's last text with its tree. An editor loads again and again, with one file changed."""
    return {}


def parsed(path: Path, text: str, is_shipped: bool = True) -> Document:
    if not (document := (kept := latest(path)).get(text)):
        kept.clear()
        document = kept[text] = _parse(path, text, is_shipped)
    return document


def _parse(path: Path, text: str, is_shipped: bool) -> Document:
    if not is_shipped or not isinstance(store := shipped.cache(f"{path.parent.name}.{path.name}"), str):
        return parse_file(str(path), text)
    stamp = sha256(_parser_version() + f"{path}\0{text}".encode()).digest()
    with suppress(Exception):  # missing, half written or from another version: parse again
        if (data := Path(store).read_bytes()).startswith(stamp):
            document: Document = pickle.loads(data[len(stamp) :])
            return document
    document, pickler = parse_file(str(path), text), pickle.Pickler(buffer := BytesIO())
    nodes = (*get_args(tree.Node), *get_args(tree.Declaration))
    pickler.dispatch_table = copyreg.dispatch_table | dict.fromkeys(nodes, _by_constructor)
    pickler.dump(document)
    with suppress(OSError):
        Path(store).write_bytes(stamp + buffer.getvalue())
    return document
