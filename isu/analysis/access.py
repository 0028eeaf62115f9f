"""Which fields a rule reads and writes, through the DEFs and macros that it uses."""

from collections.abc import Iterable, Iterator

from isu.analysis import modes
from isu.analysis.program import Program
from isu.model.state import STEP
from isu.model.types import Map, Record, Type
from isu.syntax import tree


def access(program: Program, rule: tree.Rule) -> tuple[set[str], set[str]]:
    """The paths that a rule may read, and those that it may write. Its POST does not count."""
    theory, read, changed, seen = program.theory, set[str](), set[str](), set[object]()

    def look(nodes: Iterable[tree.Node]) -> None:
        for node in tree.walk(*nodes):
            if isinstance(node, tree.Path | tree.Variable) and modes.is_path(node, theory.state):
                read.add(_spelt(node))
            elif isinstance(node, tree.Call) and node.key not in seen:
                seen.add(node.key)
                look(goal for clause in theory.definitions.get(node.key, ()) for goal in clause.body)

    def act(effects: tree.Effects) -> None:
        for effect in effects:
            if isinstance(effect, tree.Guarded):
                look(effect.guard)
                act(effect.then + effect.otherwise)
            elif effect.name in modes.EFFECTS:
                changed.add(_spelt(effect.args[0]))
                look(effect.args[1:])
            elif (macro := theory.macros[effect.name]) not in seen:
                seen.add(macro)
                act(macro.effects)

    look(rule.pre)
    act(rule.effects)
    return read, changed


def _spelt(path: tree.Expression) -> str:
    """A key that is not written out can be any, which is _."""
    steps = (f".{s.name}" if isinstance(s, tree.Name) else f"[{tree.ground(s) or '_'}]" for s in tree.steps(path))
    return "".join(steps)[1:]


def overlap(one: str, other: str) -> bool:
    pairs = zip(STEP.findall(one), STEP.findall(other), strict=False)
    return all(step == rival or "[_]" in (step, rival) for step, rival in pairs)


def ends(type_: Type, path: str = "") -> Iterator[str]:
    """The paths to the containers and values of a state, those in a map's records too."""
    if isinstance(type_, Record):
        for name, held in type_.fields:
            yield from ends(held, f"{path}.{name}".lstrip("."))
    else:
        yield from ends(type_.value, f"{path}[_]") if isinstance(type_, Map) else [path]
