"""Collects the faults of a load, so that all are reported in one go."""

from collections.abc import Iterable

from isu import limits
from isu.errors import Diagnostic, Error, Span
from isu.syntax.parser import Document


class Report:
    def __init__(self) -> None:
        self.found: dict[Diagnostic, None] = {}
        self.unbound: list[Diagnostic] = []  # the errors that come from a value not being known
        self._unparsed: set[str] = set()

    def include(self, document: Document) -> None:
        self.extend(document.faults)
        self._unparsed.update(token.text for tokens in document.broken for token in tokens)

    def apart(self) -> "Report":
        """An empty report on the same files, for faults that may turn out not to count."""
        other = Report()
        other._unparsed = self._unparsed
        return other

    def error(self, cause: str, place: Span | None, fix: str | None = None) -> None:
        self.extend([Diagnostic(cause, place, fix)])

    def lacks_value(self, cause: str, place: Span, fix: str) -> None:
        self.unbound.append(Diagnostic(cause, place, fix))
        self.error(cause, place, fix)

    def warn(self, cause: str, place: Span | None, fix: str | None = None) -> None:
        self.extend([Diagnostic(cause, place, fix, "warning")])

    def unknown(self, name: str, cause: str, place: Span | None, fix: str | None = None) -> None:
        """An unknown name is no news if the declaration that did not parse may have declared it."""
        if name not in self._unparsed:
            self.error(cause, place, fix)

    def extend(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.found.update(dict.fromkeys(diagnostics))
        if len(self.found) >= limits.FAULTS and len(errors := self.errors) >= limits.FAULTS:
            raise Error.of([*errors[: limits.FAULTS], Diagnostic(f"stopping after {limits.FAULTS} faults")])

    @property
    def errors(self) -> list[Diagnostic]:
        return [found for found in self.found if found.severity == "error"]

    def settle(self) -> tuple[Diagnostic, ...]:
        """Raise if there is an error; otherwise give the warnings."""
        found = sorted(self.found, key=lambda d: (d.place.source.name, d.place.start) if d.place else ("", 0))
        if self.errors:
            raise Error.of(found)
        return tuple(found)
