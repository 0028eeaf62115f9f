"""The cell magic `%%isu`, with which a notebook defines or extends a theory."""

import shlex
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

from isu import files, shipped
from isu.agent import Agent, load
from isu.analysis.sections import keyword
from isu.errors import Error, counted
from isu.syntax import tree
from isu.syntax.parser import parse_file

_USAGE = "write %%isu NAME, or %%isu NAME BASE, where BASE is an agent or a domain"


class Cells:
    """Each cell is a file that is never written, so that a later one can name its theory."""

    def __init__(self, variables: MutableMapping[str, Any]) -> None:
        self._variables, self._theories = variables, dict[str, str]()

    def run(self, line: str, cell: str) -> Agent:
        """Load the cell, and give the agent the name that the line begins with."""
        try:
            name, *rest = [word.strip("\"'") for word in shlex.split(line, posix=False)]
        except ValueError:
            raise Error("the first line must name the agent to make", fix=_USAGE) from None
        if not name.isidentifier() or rest[1:] or name in rest:
            raise Error(f"cannot use the line %%isu {line}", fix=f"{_USAGE} other than NAME")
        base = self._base(rest[0]) if rest else None
        text = f"\n{cell}"  # as the editor counts lines
        document = parse_file(f"{name}.isu", text)
        headings = {keyword(one): one.name.name for one in document.declarations if isinstance(one, tree.Heading)}
        if base and "DOMAIN" in headings:
            raise Error("this cell has a domain of its own", fix=f"write %%isu {name}")
        parent = base.loaded.theory_paths[-1] if base else None
        if parent and "THEORY" not in headings:
            text += f"\nTHEORY: {name} EXTENDS: {parent.stem}\n"
        stem = headings.get("THEORY", name)
        folder = parent.parent if parent and ("THEORY" not in headings or parent.parent != shipped.THEORIES) else Path()
        path, theories = folder / f"{stem}.isu", self._theories | {stem: text}
        with files.drafted({folder / f"{other}.isu": source for other, source in theories.items()} | self._own(base)):
            loaded = files.open_program(base.loaded.domain_path, path) if base else files.open_program(path)
            language, functions = (base.lexicon.language, base.world.functions) if base else (None, {})
            agent = Agent(loaded, language, functions, not base, base.today if base else None)
        self._theories, self._variables[name] = theories, agent
        return agent

    def _base(self, word: str) -> Agent:
        held = self._variables.get(word)
        return held if isinstance(held, Agent) else load(word)

    def _own(self, base: Agent | None) -> dict[Path, str]:
        """The cell that a base has its domain from, if it does."""
        path = base.loaded.domain_path if base else None
        return {path: self._theories[path.stem]} if path and not path.exists() and path.stem in self._theories else {}


def register(shell: Any) -> None:
    from IPython.core.error import UsageError

    cells = Cells(shell.user_ns)

    def isu(line: str, cell: str) -> None:
        """%%isu NAME [BASE]: load this cell as the agent NAME. With a BASE, an agent or a domain, it is a theory."""
        try:
            agent = cells.run(line, cell)
        except Error as error:
            # This stops the notebook without a traceback. The folder of a cell's file means nothing to its author.
            place = error.place and Path(error.place.source.name)
            text = str(error).replace(str(place), place.name) if place and not place.exists() else error
            raise UsageError(f"\n{text}") from None
        size = f"{counted(len(agent.theory.rules), 'rule')}, in the domain {agent.program.domain.name}"
        print(*agent.warnings, f"{line.split()[0]}: the theory {agent.theory.name}, {size}", sep="\n")

    shell.register_magic_function(isu, "cell")
