"""`isu import star`: a domain from task schemas."""

from argparse import Namespace
from pathlib import Path
from shlex import quote

from isu.agent import load
from isu.cli.output import show
from isu.errors import Error, listing, suggest
from isu.importers.corpus import read_corpus
from isu.importers.schemas import words
from isu.importers.star import domain_texts
from isu.saving import write_new


def run(args: Namespace) -> int:
    if not args.out:
        raise Error("the domain needs a folder", fix="add --out and its name")
    folder, tasks = Path(args.out), read_corpus(Path(args.corpus), with_dialogues=False).tasks
    names = [*dict.fromkeys(name.strip() for name in args.tasks.split(","))] if args.tasks else [*tasks]
    for name in (name for name in names if name not in tasks):
        raise Error(f"there is no task {name}", fix=suggest(name, tasks) or f"there are {listing(tasks, most=30)}")
    title = "-".join(words(folder.resolve().name))
    texts = domain_texts(
        title if title not in ("", "schema", "user", "en") else "tasks", [tasks[name] for name in names]
    )
    try:
        if folder.exists() and any(folder.iterdir()):
            raise Error(f"{folder} already has files in it", fix="choose another name")
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Error(f"cannot make {folder}: {error.strerror}") from None
    for name, text in texts.items():
        show(f"wrote {write_new(str(folder / name), lambda _: text)}")  # noqa: B023
    load(folder)
    if bare := [name for name in names if not tasks[name].parameters]:
        show(f"No API was found for {listing(bare)}, so any text is an answer. An api.json beside a schema gives one.")
    show(
        f"Its links from questions to parameters (DEF: asks) are guesses; read them. Try: isu chat {quote(str(folder))}"
    )
    return 0
