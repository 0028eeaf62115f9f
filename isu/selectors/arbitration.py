"""Several selectors as one."""

from collections.abc import Sequence

from attrs import evolve, frozen

from isu.engine.choices import Advice, Choice, Selector, decision


@frozen
class _Arbiter:
    selectors: Sequence[Selector]
    threshold: float

    def __call__(self, choice: Choice) -> Advice | None:
        advice, failure = list[Advice](), None
        for selector in self.selectors:
            try:
                made = decision(choice.options, selector(choice))
            except Exception as error:  # the others still have their say
                failure = error
                continue
            if made.index is not None:
                advice.append(made.advice or Advice([float(i == made.index) for i in range(len(choice.options))]))
        if failure and not advice:
            raise failure
        best = max(advice, key=lambda one: max(one.scores), default=None)
        return best and evolve(best, abstains=max(best.scores) < self.threshold)


def combine(selectors: Sequence[Selector], threshold: float = 0) -> Selector:
    """The most confident selector decides, and of equals the first. Below the threshold, the rules' order does.

    A selector that names an option has the confidence 1.
    """
    return _Arbiter(tuple(selectors), threshold)
