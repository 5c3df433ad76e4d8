"""Runs the manual's code samples of one language, each on 1 and 3 ranks.

    samples.py python
    samples.py c|cuda|fortran COMPILER [FLAG]...  the flags follow the sample's file name

A sample is a block in README.md or docs/*.md whose fence names the language. Its marks:

    ```c              a whole program: it is built and run, and must exit with status 0
    ```c compile      compiled but not linked or run: functions, or a program that needs a GPU
    ```c fragment     left alone: declarations quoted from the header, say

A ```text output block right after a sample is what that sample must print, on any rank count.
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
SUFFIXES = {"c": ".c", "cuda": ".cu", "fortran": ".f90", "python": ".py"}
FENCED = re.compile(r"^( *)```([^\n]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
SKIPPED_STATUS = 77


class Block(NamedTuple):
    place: str
    words: list[str]
    text: str


def blocks_of(page: Path) -> Iterator[Block]:
    text = page.read_text()
    for match in FENCED.finditer(text):
        indent, fence, body = match.groups()
        line = text.count("\n", 0, match.start()) + 1
        body = re.sub(f"(?m)^{indent}", "", body)
        yield Block(f"{page.relative_to(ROOT)}:{line}", fence.split(), body)


def samples_in(language: str) -> Iterator[tuple[Block, str | None]]:
    """Each sample, with what it must print."""
    for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")]):
        blocks = list(blocks_of(page))
        for block, after in zip(blocks, [*blocks[1:], None], strict=False):
            if block.words[:1] == [language] and block.words[1:] != ["fragment"]:
                yield block, after.text if after and after.words == ["text", "output"] else None


def check(sample: Block, expected: str | None, compiler: list[str], folder: Path) -> None:
    language, *marks = sample.words
    if marks not in ([], ["compile"]):
        raise SystemExit(f"{sample.place}: {' '.join(marks)} is not a mark")
    source = folder / f"sample{SUFFIXES[language]}"
    source.write_text(sample.text)
    if language == "python":
        program = [sys.executable, str(source)]
        build = [sys.executable, "-m", "py_compile", str(source)]
    else:
        program = [str(folder / "sample")]
        build = [compiler[0], str(source), *compiler[1:], "-o", *program, *["-c"] * len(marks)]
    subprocess.run(build, cwd=folder, check=True)
    for ranks in () if marks else ("1", "3"):
        launch = [str(ROOT / "jobs/launch.sh"), ranks, *program]
        run = subprocess.run(launch, cwd=folder, check=True, stdout=subprocess.PIPE, text=True)
        if expected is not None and run.stdout != expected:
            raise SystemExit(f"{sample.place} printed this on {ranks} rank(s):\n{run.stdout}")


def main() -> None:
    language, *compiler = sys.argv[1:]
    samples = list(samples_in(language))
    for sample, expected in samples:
        print(sample.place, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            check(sample, expected, compiler, Path(folder))
    if not samples:
        print(f"skipped: the manual has no sample in {language}")
        sys.exit(SKIPPED_STATUS)


if __name__ == "__main__":
    main()
