"""The combinations of some axes under exclusions: counted without listing them, and listed without waste."""

import math
import random
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from agentlab_pipeline.core.form import MistakeError

# One value per axis, in the space's order.
Row = tuple[str, ...]

MAX_STATES = 200_000


@dataclass(frozen=True)
class Rule:
    """Excludes the combinations that have one of the given values on every one of the given axes."""

    when: Mapping[str, frozenset[str]]
    reason: str


class Space:
    """Walks the axes in order. Its state is the set of rules that still match, held as the bits of an integer.

    Prefixes with the same state have the same suffixes, so the work grows with the states and not with the product.
    """

    def __init__(self, axes: Mapping[str, Sequence[str]], rules: Iterable[Rule]) -> None:
        self.axes = dict(axes)
        self.size = math.prod(len(values) for values in axes.values())
        position = {axis: index for index, axis in enumerate(axes)}

        def decided_at(rule: Rule) -> int:
            return max((position[axis] for axis in rule.when), default=0)

        possible = [rule for rule in rules if all(values & set(axes[axis]) for axis, values in rule.when.items())]
        self._rules = sorted(possible, key=decided_at)
        self._start = (1 << len(self._rules)) - 1
        self._matching = [{value: self._matching_rules(axis, value) for value in axes[axis]} for axis in axes]
        self._decided = [0] * len(axes)
        for bit, rule in enumerate(self._rules):
            self._decided[decided_at(rule)] |= 1 << bit
        self.excluded: Counter[str] = Counter()
        self._endings = self._count_endings(self._reach_states())
        self.valid = self._endings[0][self._start]

    @property
    def shape(self) -> Hashable:
        """Spaces of one shape have the same rows."""
        axes = tuple((axis, tuple(values)) for axis, values in self.axes.items())
        return axes, frozenset(frozenset(rule.when.items()) for rule in self._rules)

    def reason_against(self, row: Row) -> str | None:
        state = self._start
        for matching, value in zip(self._matching, row, strict=True):
            state &= matching[value]
        return self._reason(state) if state else None

    def rows(self) -> list[Row]:
        beginnings: list[tuple[Row, int]] = [((), self._start)]
        for depth in range(len(self.axes)):
            steps = {state: self._steps(depth, state) for state in self._endings[depth]}
            beginnings = [((*row, value), after) for row, state in beginnings for value, after in steps[state]]
        return [row for row, _ in beginnings]

    def sample(self, chance: random.Random) -> Row:
        """A valid row. Only `random()` is promised to repeat across Python versions."""
        row, state = [], self._start
        for depth in range(len(self.axes)):
            steps = self._steps(depth, state)
            value, state = steps[int(chance.random() * len(steps))]
            row.append(value)
        return tuple(row)

    def usable_values(self) -> dict[str, list[str]]:
        """The values that at least one valid row has."""
        usable = {}
        for depth, (axis, values) in enumerate(self.axes.items()):
            seen = {value for state in self._endings[depth] for value, _ in self._steps(depth, state)}
            usable[axis] = [value for value in values if value in seen]
        return usable

    def _matching_rules(self, axis: str, value: str) -> int:
        return sum(1 << bit for bit, rule in enumerate(self._rules) if value in rule.when.get(axis, (value,)))

    def _reason(self, matched: int) -> str:
        lowest_bit = (matched & -matched).bit_length() - 1
        return self._rules[lowest_bit].reason

    def _steps(self, depth: int, state: int) -> list[tuple[str, int]]:
        """The values that can still lead to a valid row, each with the state after it."""
        following = ((value, state & matching) for value, matching in self._matching[depth].items())
        return [(value, after) for value, after in following if self._endings[depth + 1].get(after)]

    def _reach_states(self) -> list[Counter[int]]:
        """Per depth, the states of the prefixes that no rule has excluded yet. Counts the others on the way."""
        reached = [Counter({self._start: 1})]
        remaining = self.size
        for by_value, decided in zip(self._matching, self._decided, strict=True):
            if len(reached[-1]) * len(by_value) > MAX_STATES:
                raise MistakeError("these exclusions overlap in too many ways to count: use fewer rules", "exclude")
            remaining //= len(by_value)
            following: Counter[int] = Counter()
            for state, count in reached[-1].items():
                for matching in by_value.values():
                    if matched := state & matching & decided:
                        self.excluded[self._reason(matched)] += count * remaining
                    else:
                        following[state & matching] += count
            reached.append(following)
        return reached

    def _count_endings(self, reached: list[Counter[int]]) -> list[dict[int, int]]:
        """Per depth and state, the number of valid ways to finish the row."""
        endings = [dict.fromkeys(reached[-1], 1)]
        for states, by_value in zip(reversed(reached[:-1]), reversed(self._matching), strict=True):
            later = endings[0]
            endings.insert(0, {state: sum(later.get(state & m, 0) for m in by_value.values()) for state in states})
        return endings
