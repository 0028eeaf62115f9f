"""Several selectors as one."""

from collections.abc import Sequence

from attrs import evolve, frozen

from isu.engine.choices import Advice, Choice, Selector, consult


@frozen
class _Arbiter:
    selectors: Sequence[Selector]
    threshold: float

    def __call__(self, choice: Choice) -> Advice | None:
        advice, faults = list[Advice](), list[str]()
        for selector in self.selectors:
            made = consult(selector, choice)  # one that fails leaves the others their say
            faults += filter(None, [made.complaint])
            if made.index is not None:
                advice.append(made.advice or Advice([float(i == made.index) for i in range(len(choice.options))]))
        best = max(advice, key=lambda one: max(one.scores), default=Advice([0] * len(choice.options), abstains=True))
        abstains = best.abstains or max(best.scores) < self.threshold
        return evolve(best, abstains=abstains, complaint="; ".join(faults) or None) if advice or faults else None


def combine(selectors: Sequence[Selector], threshold: float = 0) -> Selector:
    """The most confident selector decides, and of equals the first. Below the threshold, the rules' order does.

    A selector that names an option has the confidence 1.
    """
    return _Arbiter(tuple(selectors), threshold)
