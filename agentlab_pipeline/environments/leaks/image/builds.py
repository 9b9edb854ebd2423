"""Finds what was compiled, packed or made a manual of a project, outside its copy. Only a name can show that."""

import posixpath
import re
from collections.abc import Collection, Iterator

from agentlab_pipeline.core.archives import is_archive
from agentlab_pipeline.core.paths import folders_of
from agentlab_pipeline.core.text import decode_leniently
from agentlab_pipeline.environments.leaks.answer import Answer
from agentlab_pipeline.environments.leaks.folder import Folder
from agentlab_pipeline.environments.leaks.image.contents import Contents, class_name
from agentlab_pipeline.environments.leaks.leak import Leak

BUILT = "built from the project"
# By a manifest's name: where it names what is built.
_NAMES = {
    r"Cargo\.toml": r'(?m)^\[+(?:package|lib|bin)\]+[^[]*?^name *= *"([^"]+)',
    r"pom\.xml": r"(?s)\A(?:.*?</parent>)?.*?<artifactId>([^<]+)",
    r"settings\.gradle(\.kts)?": r"""rootProject\.name *= *["']([^"']+)""",
    r"CMakeLists\.txt|meson\.build": r"""(?i)\b(?:project|add_library|add_executable) *\(\s*["']?([\w+-]+)""",
    r"configure\.ac": r"AC_INIT\(\[?([\w+-]+)",
    r"mix\.exs": r"\bapp: :(\w+)",
    r".*\.gemspec": r"""\.name *= *["']([^"']+)""",
    r".*\.rockspec": r"""(?m)^package *= *["']([^"']+)""",
}
_ON_THE_JVM = (".java", ".kt", ".scala", ".groovy")
_COMPILED = (b"\x7fELF", b"!<arch>", b"rust\0", b"\0asm", b"MZ")
_MANUAL = re.compile(r"/man\d\w*/[^/]*$|\.ri$")
_SNIFFED_BYTES = 300
_VERSION_OR_HASH = r"(?:[-_]v?\d+\.[\w.+-]*|-[0-9a-z]{13,26})"
# Rust's own library is built from some public crates.
_TOOLCHAIN = "/rustlib/"


def builds_in(contents: Contents, left: Folder, answer: Answer, checkouts: Collection[str]) -> Iterator[Leak]:
    """`left` is the image without what is covered already."""

    def start_of(path: str) -> bytes:
        return contents.folder.read(path, _SNIFFED_BYTES)

    def is_program_or_manual(path: str) -> bool:
        return bool(_MANUAL.search(f"/{path}")) or start_of(path).startswith(_COMPILED)

    # `make install` keeps a file's name. An archive of the same name may be a dependency that the build copied.
    made = {path for top in checkouts for path in contents.folder.inside(top) if path not in left.files}
    names = {posixpath.basename(path) for path in made} - {posixpath.basename(path) for path in answer.starter}
    twins = (same for name in names if len(same := contents.by_name[name]) > 1)
    found = {path for same in twins if any(map(is_program_or_manual, made.intersection(same))) for path in same}
    found = set(filter(is_program_or_manual, found & left.files.keys()))
    if named := "|".join(sorted(_project_names(answer))):
        pattern = re.compile(rf"/(?:lib)?(?:{named})(?:{_VERSION_OR_HASH}?(?:\.\w+)*$|{_VERSION_OR_HASH}/)", re.I)
        ours = (path for path in left.files if pattern.search(f"/{path}") and _TOOLCHAIN not in path)
        found |= {path for path in ours if is_program_or_manual(path) or is_archive(start_of(path))}
    for path in (*answer.changed, *answer.hidden):
        if path.endswith(_ON_THE_JVM):
            found |= contents.holding_class(class_name(path)) & left.files.keys()
    return (Leak(path=path, what=BUILT) for path in sorted(found - contents.of_the_system))


def _project_names(answer: Answer) -> Iterator[str]:
    """As patterns. Only the manifests above a changed file count."""
    folders = {"", *(folder for path in answer.changed for folder in folders_of(path))}
    for path, file in answer.starter.items():
        folder, _, name = path.rpartition("/")
        for manifest, where in _NAMES.items() if folder in folders else ():
            if re.fullmatch(manifest, name):
                found = re.findall(where, decode_leniently(file.content))
                yield from ("[-_]".join(map(re.escape, re.split("[-_]", one.strip()))) for one in found)
