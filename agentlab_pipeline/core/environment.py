"""Settings from the environment or `.env`. The file's never enter the environment, where children would see them."""

import os
from io import StringIO
from pathlib import Path

from dotenv import dotenv_values

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.core.text import decode


def find_setting(variable: str) -> str | None:
    """The environment wins over `.env` in the working folder. A blank value counts as none."""
    return os.environ.get(variable, "").strip() or (dot_env().get(variable) or "").strip() or None


def dot_env() -> dict[str, str | None]:
    file = Path(".env")
    try:
        if not file.is_file():
            return {}
        decoded = decode(file.read_bytes())
    except OSError as error:
        raise SetupError(f"Cannot read {file.absolute()}: {error.strerror}.") from None
    if decoded is None:
        raise SetupError(f"{file.absolute()} is not text. Save it as UTF-8.")
    return dotenv_values(stream=StringIO(decoded.text, newline=None))
