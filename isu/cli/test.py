"""`isu test`: runs transcripts."""

from argparse import Namespace
from contextlib import suppress

from isu.cli.inputs import expand, resources
from isu.cli.output import complain, emit, show
from isu.errors import Error, UnreadableError
from isu.testing.transcripts import open_suite, run_dialogue


def run(args: Namespace) -> int:
    paths, functions = expand(args.paths, ".dialogue"), resources(args.resources)
    results: list[dict[str, object]] = []
    unusable, finished = 0, False
    with suppress(KeyboardInterrupt):
        for path in paths:
            try:
                if path.suffix == ".isu":
                    raise UnreadableError(f"{path} is not a transcript", fix="name a .dialogue file or a folder")
                suite = open_suite(path, args.theory, args.language, args.seed, functions)
            except Error as error:
                complain(error)
                unusable += 1
                continue
            for dialogue in suite.transcript.dialogues:
                failure = run_dialogue(suite, dialogue)
                results.append({"file": str(path), "title": dialogue.title, "failure": failure and str(failure)})
                if not args.json:
                    show(f"{'FAIL' if failure else 'ok  '} {path}:{dialogue.span.line}  {dialogue.title}")
                    if failure:
                        show(f"\n{failure}\n")
        finished = True
    failed = sum(bool(result["failure"]) for result in results)
    if args.json:
        ok = finished and not (failed or unusable)
        emit({"ok": ok, "passed": len(results) - failed, "failed": failed, "dialogues": results})
    else:
        show(f"{len(results) - failed} passed, {failed} failed" + f", {unusable} could not be run" * bool(unusable))
    return 2 if unusable else 1 if failed else 0 if finished else 130
