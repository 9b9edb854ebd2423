"""What configurations have in common: a column for each axis value, and for each pair of values."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from agentlab_pipeline.analysis.additive_model import Floats, Integers

# These bound the time of a fit. An axis past the first limit, or all pairs past the second, share nothing.
_MOST_VALUES = 400
_MOST_PAIRS = 400


class Features(NamedTuple):
    # By configuration and column, 1 or 0.
    values: Floats
    # Each of those columns' axis, numbered from 0.
    axis: Integers
    pairs: Floats

    @property
    def n_axes(self) -> int:
        return int(self.axis.max(initial=-1)) + 1


def features_of(configurations: Sequence[Mapping[str, str]]) -> Features:
    size = len(configurations)
    axes: list[Integers] = []
    names = sorted({name for labels in configurations for name in labels})
    coded = [np.unique([labels.get(name, "") for labels in configurations], return_inverse=True)[1] for name in names]
    for codes in sorted(coded, key=np.max):
        if 1 < codes.max() + 1 < size and sum(each.max() + 1 for each in [*axes, codes]) <= _MOST_VALUES:
            axes.append(codes)
    pairs: list[Integers] = []
    for first, second in combinations(axes, 2):
        codes = np.unique(first * size + second, return_inverse=True)[1]
        if max(first.max(), second.max()) < codes.max() < size // 2:
            pairs.append(codes)
        if sum(each.max() + 1 for each in pairs) > _MOST_PAIRS:
            pairs = []
            break
    axis = np.repeat(np.arange(len(axes)), [codes.max() + 1 for codes in axes])
    return Features(_columns(axes, size), axis, _columns(pairs, size))


def _columns(codings: list[Integers], size: int) -> Floats:
    return np.hstack([np.empty((size, 0)), *(np.eye(codes.max() + 1)[codes] for codes in codings)])
