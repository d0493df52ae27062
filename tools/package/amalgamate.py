"""Usage: amalgamate.py XXHASH_H > mview.c

Joins include/mview.h, ext/ and xxHash into one C file, in which only the public functions are
global. Each name that was local to a file gains that file's name, so that it clashes neither with
another file's nor with a system header that only another file included.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]

PRELUDE = """\
/* mview: real-time materialized views for SQLite, in one generated file.
 *
 *   loadable:  cc -O2 -fPIC -shared mview.c -lm -pthread -o mview.so
 *   static:    cc -O2 -DSQLITE_CORE -c mview.c
 *
 * It contains xxHash, whose licence stands before its code. */
#if !defined(_POSIX_C_SOURCE) && defined(__STRICT_ANSI__)
#define _POSIX_C_SOURCE 200809L
#endif
#if defined(SQLITE_OMIT_LOAD_EXTENSION) && !defined(SQLITE_CORE)
#define SQLITE_CORE 1
#endif
#include <sqlite3ext.h>
#ifndef SQLITE_CORE
static const sqlite3_api_routines *sqlite3_api;
#endif
"""

OUR_INCLUDE = re.compile(r'^#include "(.*)"\n', re.M)
IN_PRELUDE = re.compile(r"^(SQLITE_EXTENSION_INIT\d|#define _POSIX_C_SOURCE .*)\n", re.M)
TOKEN = re.compile(
    r"""/\*.*?\*/ | //[^\n]* | \#include[^\n]*
      | ( "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*' | \d[\w.]* | \w+ | -> | \S )""",
    re.S | re.X,
)
DIRECTIVE = re.compile(r"^#(?:.*\\\n)*.*", re.M)
# Only local functions begin with an [[attribute]].
LOCAL = ("static", "typedef", "MV_INLINE", "[")
DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


class Token(NamedTuple):
    text: str
    start: int


def tokens_of(code: str) -> list[Token]:
    return [Token(match[1], match.start()) for match in TOKEN.finditer(code) if match[1]]


def declarations(code: str) -> Iterator[list[Token]]:
    """The declarations at file scope, without their bodies and initializers."""
    head: list[Token] = []
    depth = braces = 0
    in_function = in_initializer = False
    for token in tokens_of(DIRECTIVE.sub(lambda match: " " * len(match[0]), code)):
        if depth == 0:
            in_function = token.text == "{" and head[-1].text == ")"
            in_initializer &= token.text not in (",", ";")
        if not braces and not in_initializer:
            head.append(token)
        in_initializer |= depth == 0 and token.text == "="
        depth += DEPTH.get(token.text, 0)
        braces += (token.text == "{") - (token.text == "}")
        if depth == 0 and (token.text == ";" or in_function):
            yield head
            head = []


def declared_names(head: list[Token]) -> list[str]:
    text = " ".join(token.text for token in head)
    text = re.sub(r"^([^(]*)\( \* (?:const )?(\w+)[^)]*\)", r"\1\2", text)  # a function pointer
    count = 1
    while count:
        text, count = re.subn(r"\([^()]*\)|\[[^][]*\]", "@", text)
    return re.findall(r"\b(?!MV_|__)(\w+) (?=[@=,;])", text)


def local_names(code: str, headers: str) -> set[str]:
    names = set(re.findall(r"^#define (?!XXH_)(\w+)", code, re.M))
    for head in declarations(code):
        if head[0].text in LOCAL:
            names.update(declared_names(head))
    text = " ".join(token.text for token in tokens_of(code))
    for tag, name in re.findall(r"\b((?:struct|union|enum) (\w+)) \{", text):
        if not re.search(rf"\b{tag}\b", headers):
            names.add(name)
    for constants in re.findall(r"\benum (?:\w+ )?(\{[^}]*)", text):
        names.update(re.findall(r"[{,] ([A-Za-z]\w*)", constants))
    return names


def uses(code: str, names: set[str]) -> Iterator[Token]:
    """Where the names occur, except as members, which other files and macros may name too."""
    tokens = tokens_of(code)
    texts = [token.text for token in tokens] + [""] * 4
    in_record = [False]
    for i, token in enumerate(tokens):
        if token.text == "{":
            in_record.append(bool({"struct", "union"} & {texts[i - 1], texts[i - 2]}))
        elif token.text == "}":
            in_record.pop()
        elif token.text in names:
            named = texts[i - 1] in (".", "->") or texts[i - 4 : i - 2] == ["offsetof", "("]
            declared = texts[i + 1] in (";", ",", "[", ":") or texts[i - 2 : i] == ["(", "*"]
            if not named and not (in_record[-1] and declared):
                yield token


def insert(code: str, text: str, positions: list[int]) -> str:
    return text.join(code[a:b] for a, b in zip([0, *positions], [*positions, len(code)]))


def made_static(code: str) -> str:
    code = re.sub(r'^extern (?!")', "", code, flags=re.M)
    internal = [
        head[0].start
        for head in declarations(code)
        if head[0].text not in (*LOCAL, "struct", "enum")
        and any(name.startswith("mv_") for name in declared_names(head))
    ]
    return insert(code, "static ", internal)


def section(path: Path, code: str) -> str:
    return f"\n/***** {path.relative_to(ROOT).as_posix()} *****/\n{code}"


def own_code(path: Path) -> str:
    return made_static(IN_PRELUDE.sub("", OUR_INCLUDE.sub("", path.read_text("utf-8"))))


def add_headers(path: Path, headers: dict[str, str]) -> None:
    """Adds what a file includes, each header after those that it needs."""
    for name in OUR_INCLUDE.findall(path.read_text("utf-8")):
        if name not in headers:
            header = ROOT / "ext" / name
            add_headers(header, headers)
            headers[name] = section(header, own_code(header))


def amalgamation(xxhash: str) -> str:
    sources = sorted(ROOT.glob("ext/*/*.c"))
    public = ROOT / "include/mview.h"
    headers = {"mview.h": section(public, public.read_text("utf-8"))}
    for source in sources:
        add_headers(source, headers)
    parts = [PRELUDE, *headers.values()]
    all_headers = "".join(parts)
    for source in sources:
        code = own_code(source)
        names = local_names(source.read_text("utf-8"), all_headers) - {"_POSIX_C_SOURCE"}
        ends = [token.start + len(token.text) for token in uses(code, names)]
        parts.append(section(source, insert(code, f"__{source.parent.name}_{source.stem}", ends)))
    return "".join(parts).replace("#include <xxhash.h>\n", xxhash)


if __name__ == "__main__":
    sys.stdout.buffer.write(amalgamation(Path(sys.argv[1]).read_text("utf-8")).encode())
