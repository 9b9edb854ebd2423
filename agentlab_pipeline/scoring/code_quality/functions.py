"""The length and depth of each function, as lizard reads them."""

import sys
from typing import NamedTuple

from agentlab_pipeline.scoring.source.code import Code

# lizard puts the running script's folder first on the path, where a file could stand in for a library.
_path = sys.path.copy()
import lizard  # noqa: E402

sys.path[:] = _path


class Function(NamedTuple):
    place: str
    # Lines of code, without those of the functions inside it.
    lines: int
    depth: int


def functions_in(code: Code) -> list[Function]:
    name = f"code{code.suffix}"
    if not lizard.get_reader_for(name):
        return []
    found = lizard.FileAnalyzer(lizard.get_extensions(["ns"])).analyze_source_code(name, code.text)
    return [
        Function(
            f"{function.name[:60]} at {code.path}:{function.start_line + code.first_line - 1}",
            function.nloc,
            function.max_nested_structures,
        )
        for function in found.function_list
    ]
