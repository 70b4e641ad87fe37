"""The terms in which grammar.py describes values and elements."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain

XML_SPACE = " \t\r\n"  # str.strip alone would also remove other kinds of space


@dataclass(frozen=True)
class ValueRule:
    """What an attribute, or the text of an element, may be."""

    description: str
    accepts: Callable[[str], object]
    names: frozenset[str] = frozenset()
    is_list: bool = False


@dataclass(frozen=True)
class ChildGroup:
    """Elements that are alternatives for one place in their parent."""

    rules: Mapping[str, ElementRule]
    required: bool
    repeats: bool
    label: str = ""


@dataclass(frozen=True)
class ElementRule:
    groups: tuple[ChildGroup, ...] = ()
    ordered: bool = True
    text: ValueRule | None = None
    attributes: Mapping[str, ValueRule] = field(default_factory=dict)
    required: frozenset[str] = frozenset()

    def needs(self, **attributes: ValueRule) -> ElementRule:
        return replace(self.allows(**attributes), required=self.required.union(attributes))

    def allows(self, **attributes: ValueRule) -> ElementRule:
        return replace(self, attributes={**self.attributes, **attributes})

    @cached_property
    def places(self) -> dict[str, int]:
        """The index of each child's group, by the child's name."""
        return {name: index for index, group in enumerate(self.groups) for name in group.rules}


Content = ElementRule | ValueRule  # a value stands for an element that has only that text


def pattern(description: str, expression: str) -> ValueRule:
    return ValueRule(description, re.compile(expression, re.DOTALL).fullmatch)


def token(description: str, expression: str) -> ValueRule:
    """A pattern that may have space around it."""
    return pattern(description, f"[{XML_SPACE}]*(?:{expression})[{XML_SPACE}]*")


def numeric(kind: str, expression: str, least: float, most: float) -> ValueRule:
    matches = token(kind, expression).accepts

    # A large drawing repeats the same few coordinates.
    @lru_cache(maxsize=1024)
    def accepts(text: str) -> bool:
        return bool(matches(text)) and least <= float(text) <= most

    if most < math.inf:
        return ValueRule(f"{kind} from {least:,} to {most:,}", accepts)
    return ValueRule(f"{kind} of at least {least:,}" if least > -math.inf else kind, accepts)


def named(description: str, names: Iterable[str]) -> ValueRule:
    known = frozenset(names)
    return ValueRule(description, known.__contains__, known)


def word(*names: str) -> ValueRule:
    return named(f"one of {', '.join(names)}", names)


def words_of(text: str) -> list[str]:
    return re.findall(f"[^{XML_SPACE}]+", text)


def list_of(item: ValueRule) -> ValueRule:
    return replace(item, accepts=lambda text: item.names.issuperset(words_of(text)), is_list=True)


def or_empty(value: ValueRule) -> ValueRule:
    """For an element that takes a default when it has no text."""
    return replace(value, accepts=lambda text: not text or value.accepts(text))


def each(**children: Content) -> list[ChildGroup]:
    return [ChildGroup(_rules({name: rule}), True, False) for name, rule in children.items()]


def optional(**children: Content) -> list[ChildGroup]:
    return [replace(group, required=False) for group in each(**children)]


def one_of(label: str = "", /, **children: Content) -> list[ChildGroup]:
    return [ChildGroup(_rules(children), True, False, label)]


def one_or_more(**children: Content) -> list[ChildGroup]:
    return [ChildGroup(_rules(children), True, True)]


def any_number(**children: Content) -> list[ChildGroup]:
    return [ChildGroup(_rules(children), False, True)]


def in_order(*groups: list[ChildGroup]) -> ElementRule:
    return ElementRule(tuple(chain(*groups)))


def any_order(*groups: list[ChildGroup]) -> ElementRule:
    return ElementRule(tuple(chain(*groups)), ordered=False)


def repeated(**children: Content) -> ElementRule:
    return in_order(one_or_more(**children))


def _rules(children: Mapping[str, Content]) -> dict[str, ElementRule]:
    return {
        name: rule if isinstance(rule, ElementRule) else ElementRule(text=rule)
        for name, rule in children.items()
    }
