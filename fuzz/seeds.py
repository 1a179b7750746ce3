"""Writes each fuzz target's seeds, cut from the repository's own files, to FOLDER/TARGET. Usage: seeds.py FOLDER"""

import hashlib
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HEADER = "// -----// IR Dump "

# Short inputs run faster, and a mutation more often hits what matters in them.
MAX_BYTES = 1200


def files(*patterns: str) -> list[str]:
    paths = sorted(path for pattern in patterns for path in ROOT.glob(pattern))
    return [path.read_text(errors="replace") for path in paths]


def chunks(text: str, starts: str) -> Iterator[str]:
    """Each run of whole parts that fits in a seed. A part starts where `starts` matches."""
    parts = re.split(f"(?m)^(?={starts})", text)
    chunk = ""
    for part in parts:
        if chunk and len(chunk + part) > MAX_BYTES:
            yield chunk
            chunk = ""
        chunk += part
    yield chunk


def texts(documents: list[str]) -> list[str]:
    without_notes = (re.sub(r"(?m)^ *// *\^.*\n", "", document) for document in documents)
    return [chunk for document in without_notes for chunk in chunks(document, r" {0,2}(?:func|gpu)\.func|// -----")]


def edits(seeds: list[str]) -> Iterator[str]:
    for seed in seeds:
        middle = len(seed) // 2
        yield f"{seed[:middle]}`{seed[middle : middle + 2]}`x`{seed[middle + 2 :]}"


def formats(documents: list[str]) -> Iterator[str]:
    """Each format of MLIR's with a line that uses it, and a sample of the others with their literals as the text."""
    lines = files("server/ods/data/ops.jsonl")[0].splitlines()
    ops = [json.loads(line) for line in lines if line.startswith("{")]
    known = {op["name"]: " ".join(op["format"].split()) for op in ops if "format" in op}
    uses = {
        found[2]: f"{found[1]}acme.op{found[3]}"
        for document in documents
        for found in re.finditer(r"(?m)^ *((?:%.* = )?)(\w+\.[\w.]+)( .*)$", document)
    }
    for index, (name, format) in enumerate(known.items()):
        if name in uses or index % 8 == 0:
            words = (
                found[1] or ("i32" if found[2] else "%a") for found in re.finditer(r"`([^`]+)`|(type\()?\$\w+", format)
            )
            yield f"{name}{'*' * (index % 5 == 0)}\n{format}\n{uses.get(name, 'acme.op ' + ' '.join(words))}\n"


def lit_tests(documents: list[str]) -> Iterator[str]:
    sources = files("server/lit/src/*.rs", "server/mlir-analyzer/tests/e2e/lit_*.rs")
    strings = [found[1] for source in sources for found in re.finditer(r'"((?:[^"\\\n]|\\.)+)"', source)]
    for text in documents + [string.replace("\\n", "\n").replace('\\"', '"') for string in strings]:
        if re.search(r"RUN:|CHECK|expected-|REQUIRES:|DEFINE:", text):
            yield text[:MAX_BYTES]
        elif re.search(r"-opt |--\w", text) and "\n" not in text:
            yield f"// RUN: {text}\n"


def dumps(documents: list[str]) -> Iterator[str]:
    for source in files("server/dump/src/tests.rs"):
        for found in re.finditer(r'(?s)"(== .*?)"#?;', source):
            yield re.sub(r"(?m)^== (.*) (\S+)$", rf"{HEADER}\1 Pass (\2) //----- //", found[1])
    for document in documents:
        if HEADER in document:
            yield from chunks(document, HEADER)
            yield re.sub(r"(?m)^", "\x1b[1m2026-03-01T10:00:00Z ", document[:MAX_BYTES])
    for text in texts(documents):
        if len(text) < MAX_BYTES // 2:
            shorter = re.sub(r"(?m)^ +%.*\n", "", text, count=1)
            yield f"{HEADER}Before CSE (cse) //----- //\n{text}{HEADER}After CSE (cse) //----- //\n{shorter}"


def main() -> None:
    documents = files("examples/**/*.mlir", "tests/**/*.mlir")
    plain = texts(documents)
    seeds = {
        "check": plain,
        "format": plain,
        "edit": list(edits(plain)),
        "assembly_format": list(formats(documents)),
        "lit_test": list(lit_tests(documents)),
        "pass_dump": list(dumps(documents)),
    }
    for target, inputs in seeds.items():
        folder = Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        for seed in inputs:
            (folder / hashlib.sha1(seed.encode()).hexdigest()).write_text(seed)


if __name__ == "__main__":
    main()
