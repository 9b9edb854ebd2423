"""Finds an image's own Chromium. The host's needs the host's libraries and fonts, which an image does not show."""

from contextlib import suppress

from agentlab_pipeline.images.paths import on_host
from agentlab_pipeline.workspace.sandbox import Root
from agentlab_pipeline.workspace.sandbox.runtime import has_file, program_in

NO_CHROMIUM = "the browser tool needs a Chromium in the image"
_NAMES = ("chromium", "chromium-browser", "google-chrome-stable", "google-chrome")
_PLAYWRIGHTS = ("chromium-*/chrome-linux*/chrome", "chromium_headless_shell-*/chrome-*/*headless?shell")


def chromium_in(root: Root) -> str | None:
    """On its PATH, or else where Playwright downloads one."""
    for path in filter(None, (program_in(root, name) for name in _NAMES)):
        # Ubuntu's only starts a snap.
        with suppress(OSError), on_host(root.image, path).open("rb") as file:
            if b"/snap/bin/" not in file.read(4096):
                return path
    downloads = root.environment.get("PLAYWRIGHT_BROWSERS_PATH") or f"{root.home}/.cache/ms-playwright"
    folder = on_host(root.image, downloads)
    found = (path for pattern in _PLAYWRIGHTS for path in sorted(folder.glob(pattern), reverse=True))
    paths = (f"{downloads}/{path.relative_to(folder)}" for path in found)
    return next((path for path in paths if has_file(root, path)), None)
