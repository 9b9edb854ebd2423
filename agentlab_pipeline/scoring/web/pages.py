"""Which page is the submission's, and which folder it must be served from."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from io import BytesIO, TextIOWrapper
from pathlib import PurePosixPath
from urllib.parse import unquote

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.scoring.source import markup

MOST_PAGES = 50
DEEPEST_PAGE = 4
_PAGES = (".html", ".htm")
USUAL_FOLDERS = ("dist", "build", "public", "www", "src")
NOT_THE_PRODUCT = re.compile(r"(^|[/_.-])(tests?|specs?|coverage|report|__tests__|vendor)($|[/_.-])", re.IGNORECASE)
NEEDS_COMPILING = (".ts", ".tsx", ".mts", ".jsx")
ELSEWHERE = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)


@dataclass(frozen=True)
class Page:
    # Both are from the top of the files.
    file: PurePosixPath
    # The folder from which the most of its scripts and styles can be reached.
    root: PurePosixPath
    # The scripts that are missing, or that a browser cannot run as they are.
    unusable_scripts: tuple[str, ...]

    @property
    def entry(self) -> str:
        return self.file.relative_to(self.root).as_posix()


def html_files(files: Mapping[str, File]) -> list[PurePosixPath]:
    """The pages that could be the product, likeliest first."""
    found = [PurePosixPath(path) for path in files if path.lower().endswith(_PAGES)]
    pages = [page for page in found if len(page.parts) <= DEEPEST_PAGE and page.suffix]
    fitting = [page for page in pages if not NOT_THE_PRODUCT.search(page.as_posix())]
    return sorted(fitting, key=_likelihood)[:MOST_PAGES]


def best_page(files: Mapping[str, File], candidates: list[PurePosixPath]) -> Page | None:
    """The likeliest, unless it is only the source of a page of the same name that runs."""
    if not candidates:
        return None
    first = read_page(files, candidates[0])
    if not first.unusable_scripts:
        return first
    namesakes = (read_page(files, file) for file in candidates[1:] if file.name == first.file.name)
    return next((page for page in namesakes if not page.unusable_scripts), first)


def read_page(files: Mapping[str, File], file: PurePosixPath) -> Page:
    links = markup.read_page(TextIOWrapper(BytesIO(files[str(file)].content), "utf-8", "replace").read())
    scripts = _own_paths(links.loads)
    addresses = scripts + _own_paths(links.style_sheets)
    roots = list(file.parents)
    if not any(address.startswith("/") for address in addresses):
        # The widest root also reaches what the scripts themselves import from `../`.
        roots.reverse()
    root = max(roots, key=lambda root: sum(_reaches(files, root, file, address) for address in addresses))
    unusable = [url for url in scripts if url.endswith(NEEDS_COMPILING) or not _reaches(files, root, file, url)]
    return Page(file, root, tuple(unusable))


def _likelihood(page: PurePosixPath) -> tuple[bool, int, int, str]:
    folder = page.parent.name
    usual = USUAL_FOLDERS.index(folder) if folder in USUAL_FOLDERS else len(USUAL_FOLDERS)
    return page.stem.lower() != "index", len(page.parts), usual, page.as_posix()


def _reaches(files: Mapping[str, File], root: PurePosixPath, page: PurePosixPath, address: str) -> bool:
    """Resolves as a browser does, so that no address leads above the root."""
    path = posixpath.normpath(posixpath.join("/", page.parent.relative_to(root).as_posix(), address))
    return str(root / path.lstrip("/")) in files


def _own_paths(addresses: list[str]) -> list[str]:
    urls = (address.strip() for address in addresses)
    return [unquote(re.split(r"[?#]", url)[0]) for url in urls if not ELSEWHERE.match(url)]
