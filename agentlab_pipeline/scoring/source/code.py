"""The code in a folder, with each inline script taken out of its page."""

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from io import BytesIO, TextIOWrapper
from os import walk
from pathlib import Path
from urllib.parse import unquote

from agentlab_pipeline.core.blobs import File, once_per_file
from agentlab_pipeline.core.paths import all_folders, suffix_of
from agentlab_pipeline.scoring.source.markup import Page, read_page

JAVASCRIPT = frozenset({".js", ".jsx", ".mjs", ".cjs"})
TYPESCRIPT = frozenset({".ts", ".tsx", ".mts", ".cts"})
PAGES = frozenset({".html", ".htm", ".xhtml", ".svg", ".vue", ".svelte"})
STYLES = frozenset({".css", ".scss", ".sass", ".less"})
OTHER_LANGUAGES = {
    "C": ".c .h",
    "C#": ".cs",
    "C++": ".cc .cpp .cxx .hpp",
    "Clojure": ".clj .cljs",
    "CoffeeScript": ".coffee",
    "Dart": ".dart",
    "Elixir": ".ex .exs",
    "Elm": ".elm",
    "Erlang": ".erl",
    "Go": ".go",
    "Haskell": ".hs",
    "Java": ".java",
    "Julia": ".jl",
    "Kotlin": ".kt .kts",
    "Lua": ".lua",
    "OCaml": ".ml",
    "Perl": ".pl .pm",
    "PHP": ".php",
    "Python": ".py",
    "R": ".r",
    "Ruby": ".rb",
    "Rust": ".rs",
    "Scala": ".scala",
    "shell": ".sh .bash .awk",
    "SQL": ".sql",
    "Swift": ".swift",
    "Zig": ".zig",
}
_LANGUAGES = {
    **{suffix: language for language, suffixes in OTHER_LANGUAGES.items() for suffix in suffixes.split()},
    **dict.fromkeys(JAVASCRIPT, "JavaScript"),
    **dict.fromkeys(TYPESCRIPT, "TypeScript"),
}
_INTERPRETERS = {"node": ".js", "python": ".py", "ruby": ".rb", "perl": ".pl", "sh": ".sh"}
_INSTALLED = frozenset({".git", "node_modules", "bower_components", "site-packages", "__pycache__"})
_ENVIRONMENT_MARK = "pyvenv.cfg"
_SCRIPTS = JAVASCRIPT | TYPESCRIPT


@dataclass(frozen=True)
class Code:
    """A whole file, or one script of a page."""

    path: str
    text: str
    suffix: str
    first_line: int = 1
    inline: bool = False

    @property
    def language(self) -> str:
        return _LANGUAGES[self.suffix]

    @property
    def is_script(self) -> bool:
        return self.suffix in _SCRIPTS

    @property
    def filled_lines(self) -> int:
        return sum(1 for line in self.text.split("\n") if line.strip())


@dataclass(frozen=True)
class SourceFile:
    path: str
    text: str
    # Empty for a style sheet, or a page with no script.
    code: tuple[Code, ...] = ()
    page: Page | None = None

    @property
    def suffix(self) -> str:
        return suffix_of(self.path).lower()


def without_installed(files: Mapping[str, File]) -> Mapping[str, File]:
    """Without what a package manager installed."""
    folders = [
        folder
        for folder in all_folders(files)
        for parent, slash, name in [folder.rpartition("/")]
        if name in _INSTALLED or parent + slash + _ENVIRONMENT_MARK in files
    ]
    inside = tuple(f"{folder}/" for folder in folders)
    return {path: file for path, file in files.items() if not path.startswith(inside)} if inside else files


def read_sources(folder: Path) -> dict[str, SourceFile]:
    return sources_in({path.relative_to(folder).as_posix(): File(path.read_bytes()) for path in _walk(folder)})


def sources_in(files: Mapping[str, File]) -> dict[str, SourceFile]:
    """Every file of code, markup or style. What a page loads as a script is JavaScript, whatever its name."""
    files = without_installed(files)
    sources = {name: source for name in sorted(files) if (source := _read(name, files[name]))}
    loaded = {name for source in sources.values() if source.page for name in _loaded_by(source)} & files.keys()
    for name in loaded:
        if not (name in sources and any(code.is_script for code in sources[name].code)):
            text = _text(files[name])
            sources[name] = SourceFile(name, text, (Code(name, text, ".js"),))
    return dict(sorted(sources.items())) if loaded else sources


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in walk(folder):
        folders[:] = [] if _ENVIRONMENT_MARK in names else [name for name in folders if name not in _INSTALLED]
        paths = (Path(parent, name) for name in names)
        yield from (path for path in paths if path.is_file() and not path.is_symlink())


def _text(file: File) -> str:
    return TextIOWrapper(BytesIO(file.content), encoding="utf-8-sig", errors="replace").read()


@once_per_file
def _read(name: str, file: File) -> SourceFile | None:
    suffix = suffix_of(name).lower() or _suffix_by_interpreter(file)
    if suffix not in _LANGUAGES and suffix not in PAGES | STYLES:
        return None
    text = _text(file)
    if suffix in PAGES:
        page = read_page(text)
        code = tuple(Code(name, block.text, block.suffix, block.first_line, inline=True) for block in page.scripts)
        return SourceFile(name, text, code, page) if suffix != ".svg" or code or page.loads else None
    return SourceFile(name, text, () if suffix in STYLES else (Code(name, text, suffix),))


def _suffix_by_interpreter(file: File) -> str:
    first_line = TextIOWrapper(BytesIO(file.content), encoding="utf-8", errors="replace").readline(100)
    if not first_line.startswith("#!"):
        return ""
    return next((suffix for name, suffix in _INTERPRETERS.items() if name in first_line), "")


def _loaded_by(source: SourceFile) -> Iterator[str]:
    for address in source.page.loads if source.page else ():
        target = unquote(address.split("#")[0].split("?")[0].strip())
        yield posixpath.normpath(posixpath.join("/", posixpath.dirname(source.path), target)).lstrip("/")
