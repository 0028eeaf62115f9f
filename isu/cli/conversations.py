"""`isu conversations`: lists, exports and deletes what a server has stored."""

from argparse import Namespace
from functools import partial
from pathlib import Path

from isu.agent import open_agent
from isu.cli.inputs import store_of
from isu.cli.output import complain, emit, show
from isu.errors import Error, counted
from isu.render.tables import table
from isu.saving import write_new
from isu.serving import export
from isu.serving.conversations import read_log
from isu.serving.entries import ConflictError
from isu.testing.recording import transcript


def run(args: Namespace) -> int:
    if args.job != "export" and (args.out or args.domain or args.theory or args.language):
        raise Error("--out, --domain, --theory and --language are for export")
    store = store_of(args, must_exist=True)
    known = sorted(store.conversations())
    for name in sorted(set(args.id or ()) - {*known}):
        raise Error(f"there is no conversation {name}", fix="isu conversations list shows them")
    if args.job == "delete":
        if not args.id or args.bad:
            raise Error("delete takes only the conversations that are named", fix="give --id for each")
        for name in args.id:
            store.delete(name)
        show(f"deleted {counted(len({*args.id}), 'conversation')}")
        return 0
    logs, status = {}, 0
    for name in args.id or known:
        try:
            logs[name] = read_log(store, name)
        except ConflictError as error:
            complain(f"{name} is left out: {error.cause}")
            status = 1
    logs = {name: log for name, log in logs.items() if not args.bad or export.troubles(log)}
    logs = dict(sorted(logs.items(), key=lambda pair: pair[1][0].time))
    if args.job == "list":
        rows = [
            {"id": name, "began": log[0].time, "turns": sum(one.kind == "step" for one in log)}
            | {"troubles": ", ".join(export.troubles(log))}
            for name, log in logs.items()
        ]
        cells = [["id", "began", "turns", "troubles"], *([*map(str, row.values())] for row in rows)]
        emit(rows) if args.json else show("\n".join(table(cells)))
    elif args.out and Path(args.out).suffix == ".csv":
        show(f"wrote {write_new(args.out, lambda _: export.spreadsheet(logs))}")
    elif args.out and args.domain:
        agent, folder = open_agent(args.domain, theory=args.theory, language=args.language), Path(args.out)
        for name in [name for name, log in logs.items() if {one.domain for one in log} != {agent.program.domain.name}]:
            complain(f"{name} is left out: it took place in another domain")
            del logs[name]
        try:
            folder.mkdir(parents=True)
        except OSError as error:
            raise Error(f"cannot make the folder {folder}: {error.strerror}") from None
        for number, (name, log) in enumerate(logs.items(), 1):  # an id is a participant's text, and no file's name
            write_new(
                str(folder / f"{number}.dialogue"), partial(transcript, agent, export.transcript_lines(name, log))
            )
        show(f"wrote {counted(len(logs), 'transcript')} in {folder}")
    else:
        raise Error("export needs somewhere to write", fix="give --out FILE.csv, or --out FOLDER and --domain")
    return status
