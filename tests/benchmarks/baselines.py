"""What a learned selector has to beat on `bargain` and `tutor`: chance, a fixed order, and rules of thumb."""

from itertools import permutations
from random import Random

import isu
from isu.simulation import simulate

term = isu.term


def chance(choice):
    return Random(f"{choice.state.to_json()} {len(choice.past)}").choice(choice.options)


class Order:
    """The theory with the rules of its class in another order."""

    def __init__(self, rules):
        self.rules = rules

    def __call__(self, choice):
        return min(choice.options, key=lambda option: self.rules.index(option.rule))


def best_order(simulator, group, seed, workers=1):
    """Of all orders of a class, the one with the most successes, by ever longer trials of ever fewer."""
    orders = list(permutations(simulator.agent.theory.classes[group]))
    for dialogues, kept in ((40, 400), (300, 30), (3000, 1)):
        systems = {" ".join(order): simulator.agent.with_selector(Order(order)) for order in orders}
        trial = simulate(simulator, systems, dialogues, seed := seed + 1, workers)
        ranked = sorted(systems, key=lambda name: (trial.success(name).value, trial.reward(name).value))
        orders = [name.split() for name in ranked[-kept:]]
    return Order(orders[0])


def first_of(choice, *wanted):
    options = {str(option): option for option in choice.options}
    return next((options[name] for name in wanted if name in options), None)


LEVERS = {term("proud"): "praise", term("frank"): "criticise", term("hurried"): "threaten"}


def shrewd_buyer(choice):
    """Ask, use the lever that suits the answer, and offer everything. Failing that, try the others, safest first."""
    state = choice.state
    has_yielded = term("yields") in state["SHARED.REACTIONS"].values()
    lever = [] if has_yielded else ["inquire", LEVERS.get(state["SHARED.TEMPER"])]
    accepting = [str(option) for option in choice.options if option.rule == "acceptDemand"]
    offering = [str(option) for option in choice.options if option.rule == "offerAll"]
    return first_of(choice, *accepting, *lever, *offering, "praise", "criticise", "threaten")


def patient_teacher(choice):
    """Hint at what has lapsed, and tell the rest. Confirm what was told whenever there are turns to spare."""
    state = choice.state
    wrong, left = [str(part) for part in state["SHARED.WRONG"]], 6 - state["PRIVATE.TURNS"].value
    lapsed = [f"hint, Part = {part}" for part in state["SHARED.LAPSED"]]
    return first_of(choice, *["confirm"] * (left > len(wrong)), *lapsed, *(f"correct, Part = {p}" for p in wrong))


RULES_OF_THUMB = {"bargain": shrewd_buyer, "tutor": patient_teacher}
CLASSES = {"bargain": "tactic", "tutor": "teach"}
