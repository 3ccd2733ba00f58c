"""Analyze the source code of a script and of the local modules that it imports."""

import ast
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from handout.check.findings import Category, Code, Finding
from handout.check.interpreter import AUTOGRADER_VERSION

PERMITTED_LIBRARIES = {"numpy", "scipy"}
# Modules in the standard library of Python 3.6 but not of 3.15.
REMOVED_MODULES = """
    aifc asynchat asyncore audioop binhex cgi cgitb chunk crypt distutils
    dummy_threading formatter imghdr imp lib2to3 macpath macurl2path mailcap nis nntplib
    ossaudiodev parser pipes smtpd sndhdr spwd sre_compile sre_constants sre_parse sunau
    symbol telnetlib uu xdrlib
""".split()  # noqa: SIM905


def parse_file(path: Path, version: tuple[int, int] | None = None) -> ast.Module:
    """Parse with the grammar of Python `version`, by default the current one."""
    with warnings.catch_warnings(action="ignore"):  # such as the SyntaxWarning for "\d"
        return ast.parse(path.read_bytes(), feature_version=version)


def parse_local_modules(script: Path) -> dict[Path, ast.Module]:
    """Parse `script` and, recursively, the modules that it imports from its directory.

    A missing or invalid module is omitted: running the script gives a better error.
    """
    trees = {}
    pending = [script]
    while pending:
        path = pending.pop()
        if path not in trees:
            with suppress(OSError, SyntaxError):
                trees[path] = parse_file(path)
                names = iter_imports(trees[path])
                pending += [path.parent / f"{name}.py" for name in names]
    return trees


def iter_imports(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(module=str(name)):
                yield name


def is_third_party(name: str) -> bool:
    """Return whether the top-level module `name` is neither standard nor permitted."""
    # sys.stdlib_module_names omits these two.
    standard_names = {*sys.stdlib_module_names, *REMOVED_MODULES, "__main__", "test"}
    return name not in standard_names | PERMITTED_LIBRARIES


def find_third_party_imports(script: Path) -> set[str]:
    """Return the third-party modules that `script` and its local modules may import."""
    imports = [*iter_imports(tree) for tree in parse_local_modules(script).values()]
    names = {name.partition(".")[0] for name in imports}
    local_names = {path.name.removesuffix(".py") for path in script.parent.iterdir()}
    return set(filter(is_third_party, names - local_names))


def find_string_literals(script: Path) -> list[str]:
    """Return the string literals in `script` and its local modules."""
    nodes = [*ast.walk(tree) for tree in parse_local_modules(script).values()]
    constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
    return [value for value in constants if isinstance(value, str)]


def check_syntax(script: Path) -> Iterator[Finding]:
    """Report syntax newer than Python 3.6 in `script` and its local modules."""
    for path in parse_local_modules(script):
        try:
            parse_file(path, AUTOGRADER_VERSION)
        except SyntaxError as error:
            observation = f"{path.name}, at or before line {error.lineno}: {error.msg}"
            diagnosis = f"the autograder's Python 3.6 cannot parse {path.name}"
            yield Finding(Code.SYNTAX, observation, diagnosis, Category.EXECUTION)
