"""`isu new`: a small project that works, to change into one's own."""

import re
from argparse import Namespace
from pathlib import Path
from shlex import quote

from isu import files, shipped
from isu.cli.output import show
from isu.errors import Error


def run(args: Namespace) -> int:
    folder = Path(args.name)
    name = "-".join(re.findall(r"[^\W_]+", folder.resolve().name.lower()))
    if not name or name[0].isdigit():
        raise Error(f"{args.name} cannot name a domain", fix="use a name that starts with a letter")
    if (shipped.THEORIES / f"{name}.isu").exists():
        raise Error(f"{name} is the name of a shipped theory", fix=f"try my-{name}")
    try:
        if folder.exists() and any(folder.iterdir()):
            raise Error(f"{folder} already has files in it", fix="choose another name")
        folder.mkdir(parents=True, exist_ok=True)
        for template in sorted(shipped.TEMPLATE.iterdir()):
            text = files.read(template).replace("starter", name)
            (folder / template.name.replace("starter", name)).write_text(text, encoding="utf-8")
            show(f"wrote {folder / template.name.replace('starter', name)}")
    except OSError as error:
        raise Error(f"cannot make {folder}: {error.strerror}") from None
    show("\nTry:\n" + "\n".join(f"  isu {command} {quote(str(folder))}" for command in ("chat", "test", "check")))
    return 0
