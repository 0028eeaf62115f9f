"""Numbers, dates and times in an utterance.

Digits, 2027-05-31 and 07:30 need nothing. Other ways of writing them go to the libraries of the extra `language`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import cached_property, lru_cache
from importlib.util import find_spec
from typing import Any, NamedTuple

from isu.errors import installing
from isu.language.words import Word, spelling
from isu.model.terms import Term, as_term, number

INSTALL = installing("language")
_LONGEST = 8  # words
_DECIMAL_COMMA = {"de", "es", "fr", "it", "nl", "pt", "sv"}
_HOURS = re.compile(r"([01]?\d|2[0-3]) ?h ?([0-5]\d)(?![.,:/]?\w)", re.ASCII | re.IGNORECASE)
_GROUPED = re.compile(r"-?[1-9]\d{0,2}( \d{3}){1,4}(,\d+)?(?![.,:/]?\w)", re.ASCII)
_SUFFIXES = {"st", "nd", "rd", "th"}
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS = "january february march april may june july august september october november december"


class Found(NamedTuple):
    """A term that the words from some position up to `end` can stand for."""

    end: int
    term: Term
    is_doubtful: bool = False


def has_libraries() -> bool:
    return all(map(find_spec, ("cn2an", "dateparser", "text_to_num")))


class Quantities:
    def __init__(self, language: str, wants_numbers: bool, wants_dates: bool) -> None:
        self._language, self._wants_dates = language.split("-")[0], wants_dates
        self.is_complete = not (wants_numbers or wants_dates) or has_libraries()
        self._uses_libraries = self.is_complete and (wants_numbers or wants_dates)
        self._spelt_number = lru_cache(maxsize=4096)(self._read_number)
        self._calendar = lru_cache(maxsize=1024)(self._read_calendar)

    def at(self, text: str, words: Sequence[Word], start: int, today: date) -> Iterator[Found]:
        first = words[start].text
        if first.lstrip("-")[:1].isdigit():
            yield from self._across_words(text, words, start)
        if first[-1].isdigit() and (found := self._figures(first)):
            yield Found(start + 1, *found)
        elif self._uses_libraries and self._spelt_number(text[words[start].start : words[start].end]):
            for end in range(min(start + _LONGEST, len(words)), start, -1):
                if term := self._spelt_number(text[words[start].start : words[end - 1].end]):
                    yield Found(end, term)
                    break
        if self._wants_dates and self._uses_libraries:
            yield from self._dates(text, words, start, today)

    def _across_words(self, text: str, words: Sequence[Word], start: int) -> Iterator[Found]:
        """9 h 30, and 1 200 in the languages that write thousands so."""
        term: Term | None = None
        if self._wants_dates and (found := _HOURS.match(text, words[start].start)):
            term = as_term(time(int(found[1]), int(found[2])))
        elif self._language in _DECIMAL_COMMA and (found := _GROUPED.match(text, words[start].start)):
            term = number(float(found[0].replace(" ", "").replace(",", ".")))
        if term and found:
            yield Found(next(n for n in range(start, len(words)) if words[n].end >= found.end()) + 1, term)

    def _figures(self, word: str) -> tuple[Term, bool] | None:
        point, group = (",", ".") if self._language in _DECIMAL_COMMA else (".", ",")
        if re.fullmatch(rf"-?(\d{{1,18}}|\d{{1,3}}([{group}]\d{{3}}){{1,5}})([{point}]\d+)?", word, re.ASCII):
            digits = word.replace(group, "").replace(point, ".")
            return number(float(digits) if "." in digits else int(digits)), False
        with suppress(ValueError):
            if re.fullmatch(r"\d{4}-\d\d-\d\d|\d\d?:\d\d", word):
                return as_term(date.fromisoformat(word) if "-" in word else time.fromisoformat(word.zfill(5))), False
        return None

    def _read_number(self, words: str) -> Term | None:
        with suppress(ValueError, KeyError):
            if self._language == "zh":
                from cn2an import cn2an

                return number(cn2an(words.replace(" ", ""), "normal"))
            from text_to_num import text2num

            return number(text2num(words.lower(), self._language))
        return None

    @cached_property
    def _vocabulary(self) -> tuple[set[str], set[str], set[str]]:
        """The words that name a day or month; those that can belong to a date or time; and mere links."""
        from dateparser.data import language_order
        from dateparser.languages.loader import default_loader

        info = default_loader.get_locale(self._language).info if self._language in language_order else {}

        def words(names: Iterable[str]) -> set[str]:
            return {word for name in names for word in spelling(name)}

        relative = [name for key, names in info.get("relative-type", {}).items() if " day" in key for name in names]
        naming = words(name for key in (*_DAYS, *_MONTHS.split(), "day", "week") for name in info.get(key, ()))
        others = words(name for key in ("am", "pm", "in", "ago", "hour") for name in info.get(key, ()))
        naming |= words(relative)
        return naming, others | {"noon", "midnight", "next"}, words(info.get("skip", ())) - naming

    def _dates(self, text: str, words: Sequence[Word], start: int, today: date) -> Iterator[Found]:
        naming, others, links = self._vocabulary
        end = start
        while end < min(start + _LONGEST, len(words)):
            word = words[end].text
            if not (word[0].isdigit() or word in naming or word in others or (word in links and end > start)):
                break
            end += 1
        for stop in range(end, start, -1):
            run = [word.text for word in words[start:stop]]
            if not _could_be_whole(run, links):
                continue
            written, is_named = text[words[start].start : words[stop - 1].end], not naming.isdisjoint(run)
            if (is_named or not others.isdisjoint(run) or re.search(r"\d[./:]\d", written)) and (
                found := self._calendar(written, is_named, links.isdisjoint(run), today)
            ):
                yield Found(stop, *found)
                return

    def _read_calendar(self, written: str, is_named: bool, is_unbroken: bool, today: date) -> tuple[Term, bool] | None:
        found = self._parse(written, today, None)
        if (
            found.date_obj
            and found.period == "time"
            and is_unbroken
            and not is_named
            and not re.search(r"^[\d.]+$|\d[-/]\d|\d\.\d+\.\d", written)
        ):
            return as_term(found.date_obj.time()), False
        if found.date_obj and found.period == "day" and (is_named or re.fullmatch(r"\d+([./])\d+(\1\d+)?", written)):
            # The library takes any number after a day and a month for a year, as in "8 May, 2 adults".
            if is_named and abs(found.date_obj.year - today.year) > 1 and str(found.date_obj.year) not in written:
                return None
            # 5/2 is in February in London, and in May in New York.
            other = self._parse(written, today, "DMY").date_obj if self._language == "en" and not is_named else None
            return as_term(found.date_obj.date()), other not in (None, found.date_obj)
        return None

    def _parse(self, written: str, today: date, order: str | None) -> Any:
        from dateparser.date import DateData

        with suppress(ValueError, OverflowError):
            return _date_parser(self._language, today, order).get_date_data(written)
        return DateData()


@lru_cache(maxsize=16)
def _date_parser(language: str, today: date, order: str | None) -> Any:
    from dateparser.date import DateDataParser

    settings: Any = {"RELATIVE_BASE": datetime.combine(today, time()), "PREFER_DATES_FROM": "future"}
    settings |= {"RETURN_TIME_AS_PERIOD": True, "PARSERS": ["relative-time", "absolute-time"]}
    return DateDataParser(languages=[language], settings=settings | ({"DATE_ORDER": order} if order else {}))


def upcoming(term: Term, today: date) -> Term:
    """A date whose year, or year and month, are 0 stands for the next such day."""
    if term.tag != "date/3" or term.args[0].value != 0:
        return term
    _, month, day = (part.value for part in term.args)
    days = (today + timedelta(ahead) for ahead in range(4 * 366))
    return next((as_term(one) for one in days if one.day == day and month in (0, one.month)), term)


def _could_be_whole(run: Sequence[str], links: set[str]) -> bool:
    """Alone, "sat" and "may" are more often other words. In "8 May at 7", the 7 is no part of the date."""
    if len(run) == 1:
        return len(run[0]) > 3 or not run[0].isascii() or not run[0].isalnum()
    if run[-1] in links:
        return run[-1] in _SUFFIXES and run[-2].isdigit()
    return not (run[-1].isdigit() and run[-2] in links - _SUFFIXES)
