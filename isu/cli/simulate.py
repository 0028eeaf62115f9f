"""`isu simulate`: dialogues with simulated users, under one system or several."""

from argparse import Namespace
from functools import partial
from pathlib import Path

from attrs import fields

from isu.agent import Agent
from isu.cli.inputs import with_hooks
from isu.cli.output import complain, emit, show
from isu.cli.searching import agent_of, progress
from isu.errors import Error
from isu.render.trials import plot
from isu.saving import require_free, write_new
from isu.simulation import Habits, Simulator, Trial, simulate
from isu.simulation.encounter import LONGEST
from isu.testing import recording

_MOST_FAILURES = 50


def simulator_of(agent: Agent, args: Namespace) -> Simulator:
    habits = Habits(**{f.name: value for f in fields(Habits) if (value := getattr(args, f.name)) is not None})
    return Simulator(agent, args.user, habits, args.profiles, getattr(args, "words", False), args.longest or LONGEST)


def run(args: Namespace) -> int:
    if args.plot and Path(args.plot).suffix not in (".svg", ".png", ".pdf"):
        raise Error("a plot is an .svg, .png or .pdf file")
    if args.save and args.log:
        raise Error("--log already has the failures that --save would write", fix="give one of them")
    require_free(args.plot, (name := args.save or args.log) and f"{name.removesuffix('.dialogue')}.dialogue")
    plain = agent_of(args, args.theory)
    systems = {" + ".join([plain.theory.name, *(args.selector or ())]): with_hooks(plain, args)}
    for rival in args.against or ():
        is_selector = rival.endswith((".json", ".py"))
        system = with_hooks(plain, args, [rival]) if is_selector else with_hooks(agent_of(args, rival), args, [])
        systems[rival + "'" * (rival in systems)] = system
    keep = "all" if args.log else "failures" * bool(args.save)
    with progress() as update:
        dialogues = args.dialogues or 1000
        trial = simulate(simulator_of(plain, args), systems, dialogues, args.seed or 0, args.workers or 1, keep, update)
    first, *others = (_as_data(trial, name) for name in systems)
    emit(first | {"against": others}) if args.json else show(trial)
    kept = [outcome.lines for outcome in next(iter(trial.outcomes.values())) if outcome.lines]
    if name and kept:
        lines = [line for one in kept[: None if args.log else _MOST_FAILURES] for line in one]
        text = partial(recording.transcript, plain, lines)
        complain(f"saved as {write_new(name.removesuffix('.dialogue') + '.dialogue', text)}")
    if args.plot:
        complain(f"saved as {write_new(args.plot, lambda _: plot(trial, Path(args.plot).suffix[1:]))}")
    return 0 if trial.is_finished else 130


def _as_data(trial: Trial, name: str) -> dict[str, object]:
    outcomes = trial.outcomes[name]
    data: dict[str, object] = {"system": name, "dialogues": len(outcomes)}
    measures = {"success_rate": trial.success(name), "mean_turns": trial.turns(name), "mean_reward": trial.reward(name)}
    if name != next(iter(trial.outcomes)):
        measures |= {"success_gain": trial.gain(name), "turns_gain": trial.gain(name, "turns")}
    for key, estimate in measures.items():
        data |= {key: estimate and estimate.value, f"{key}_interval": estimate and estimate[1:]}
    return data | {"selector_failures": sum(len(outcome.complaints) for outcome in outcomes)}
