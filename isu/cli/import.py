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
from isu.saving import empty_folder, write_new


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
    with empty_folder(folder):
        for name, text in texts.items():
            show(f"wrote {write_new(str(folder / name), lambda _: text)}")  # noqa: B023
    load(folder)
    if bare := [name for name in names if not tasks[name].parameters]:
        show(f"No API was found for {listing(bare)}, so any text is an answer. An api.json beside a schema gives one.")
    show(
        f"Its links from questions to parameters (DEF: asks) are guesses; read them. Try: isu chat {quote(str(folder))}"
    )
    return 0
