"""Which fields a rule reads and writes, through the DEFs and macros that it uses."""

from collections.abc import Iterable, Iterator

from isu.analysis import modes
from isu.analysis.program import Program
from isu.syntax import tree
from isu.syntax.printer import written


def access(program: Program, rule: tree.Rule) -> tuple[set[str], set[str]]:
    """The paths of the slots that a rule may read, and of those that it may write. Its POST does not count."""
    theory, read, changed, seen = program.theory, set[str](), set[str](), set[object]()

    def slots(path: tree.Expression) -> Iterator[str]:
        prefix = written(path).partition("[")[0]  # a map is one slot
        return (slot for slot in program.layout.slots if f"{slot}.".startswith(f"{prefix}."))

    def look(nodes: Iterable[tree.Node]) -> None:
        for node in tree.walk(*nodes):
            if isinstance(node, tree.Path | tree.Variable) and modes.is_path(node, theory.state):
                read.update(slots(node))
            elif isinstance(node, tree.Call) and node.key not in seen:
                seen.add(node.key)
                look(goal for clause in theory.definitions.get(node.key, ()) for goal in clause.body)

    def act(effects: tree.Effects) -> None:
        for effect in effects:
            if isinstance(effect, tree.Guarded):
                look(effect.guard)
                act(effect.then + effect.otherwise)
            elif effect.name in modes.EFFECTS:
                changed.update(slots(effect.args[0]))
                look(effect.args[1:])
            elif (macro := theory.macros[effect.name]) not in seen:
                seen.add(macro)
                act(macro.effects)

    look(rule.pre)
    act(rule.effects)
    return read, changed
