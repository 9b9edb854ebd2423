"""Settings from the environment or `.env`. The file's never enter the environment, where children would see them."""

import os
from io import StringIO
from pathlib import Path

from charset_normalizer import from_bytes
from dotenv import dotenv_values

from agentlab_pipeline.core.errors import SetupError


def find_setting(variable: str) -> str | None:
    """The environment wins over `.env` in the working folder. A blank value counts as none."""
    return os.environ.get(variable, "").strip() or (dot_env().get(variable) or "").strip() or None


def dot_env() -> dict[str, str | None]:
    file = Path(".env")
    try:
        content = file.read_bytes() if file.is_file() else b""
    except OSError as error:
        raise SetupError(f"Cannot read {file.absolute()}: {error.strerror}.") from None
    # PowerShell's `>` writes UTF-16, and Notepad may write cp1252.
    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None:
        raise SetupError(f"{file.absolute()} is not text. Save it as UTF-8.")
    return dotenv_values(stream=StringIO(str(text), newline=None))
