"""A plain document of headings, paragraphs, lists and commands, written as Markdown or LaTeX.

Its text stays text in both. The only markup is a pair of backticks, which makes code.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .words import printable


@dataclass(frozen=True)
class Heading:
    """A heading of level 1 to 3."""

    level: int
    text: str


@dataclass(frozen=True)
class Paragraph:
    """A paragraph, which may begin with some words in bold."""

    text: str
    lead: str = ""


@dataclass(frozen=True)
class Items:
    """A list. An empty one is not written."""

    items: Sequence[str]


@dataclass(frozen=True)
class Commands:
    """Shell commands, one to a line."""

    lines: Sequence[str]


Block = Heading | Paragraph | Items | Commands

_HASHES = {1: "#", 2: "##", 3: "###"}
_SECTIONS = {1: "section", 2: "subsection", 3: "subsubsection"}
# It needs only LaTeX's own fonts and packages, as Debian's texlive-latex-base has them.
_PREAMBLE = r"""% To use it in a paper, copy everything after \appendix and before \end{document}.
\documentclass[twocolumn]{article}
\usepackage[margin=2cm]{geometry}
\begin{document}
\appendix
\sloppy\frenchspacing"""
# The characters of a command that fit a column.
_COLUMN = 44
# The roman font lacks these or has another glyph in their place.
_FROM_TYPEWRITER = '\\{}^~_"`$'
_LATEX = {
    **{character: rf"\{character}" for character in "#%&"},
    **{character: f"${character}$" for character in "<>|"},
    "-": "-{}",
    "/": r"/\allowbreak{}",
    "÷": r"$\div$",
    "×": r"$\times$",
    "±": r"$\pm$",
    "µ": r"$\mu$",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "ł": r"\l{}",
    "–": "--{}",
    "—": "---{}",
    "…": r"\ldots{}",
    "‘": "{`}",
    "’": "{'}",
    "“": "{``}",
    "”": "{''}",
}
# The accents that those fonts have, by the combining character.
_ACCENTS = {
    "\u0300": "`",
    "\u0301": "'",
    "\u0302": "^",
    "\u0303": "~",
    "\u0308": '"',
    "\u030a": "r",
    "\u030c": "v",
    "\u0327": "c",
}


def _inline(text: str, plain: Callable[[str], str], code: Callable[[str], str]) -> str:
    pieces = re.split(r"`([^`]+)`", printable(text).strip())
    return "".join(code(piece) if n % 2 else plain(piece) for n, piece in enumerate(pieces))


def _markdown(text: str) -> str:
    def plain(piece: str) -> str:
        return re.sub(r"[\\`*_\[\]<>&#|~$]", r"\\\g<0>", piece)

    def code(piece: str) -> str:
        return f"`{piece}`"

    # Two spans in a row would merge their backticks.
    found = _inline(text.replace("``", "` `"), plain, code)
    # At the start of a line, these would begin a list.
    return re.sub(r"^(\d+(?=[.)])|(?=[-+]))", r"\1\\", found)


def markdown(blocks: Sequence[Block]) -> str:
    """Write a document as Markdown."""
    parts = []
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f"{_HASHES[block.level]} {_markdown(block.text)}")
        elif isinstance(block, Paragraph):
            lead = f"**{_markdown(block.lead)}** " if block.lead else ""
            parts.append(lead + _markdown(block.text))
        elif isinstance(block, Items):
            parts.append("\n".join(f"- {_markdown(item)}" for item in block.items))
        else:
            # No line can end the fence, since none is left at the margin if it begins like one.
            lines = (re.sub(r"^\s*(?=```)", "    ", printable(line)) for line in block.lines)
            parts.append("\n".join(["```sh", *lines, "```"]))
    return "\n\n".join(filter(None, parts)) + "\n"


def latex_character(character: str) -> str:
    """Write a character for LaTeX's own fonts. One that they lack becomes its code point."""
    if character in _FROM_TYPEWRITER:
        return rf"\texttt{{\symbol{{{ord(character)}}}}}"
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    decomposed = unicodedata.normalize("NFD", character)
    letter, accent = decomposed[0], decomposed[1:]
    if letter.isascii() and letter.isalpha() and accent in _ACCENTS:
        return rf"\{_ACCENTS[accent]}{{{letter}}}"
    # pdfLaTeX has no glyph for it. The Markdown has the character itself.
    return f"(U+{ord(character):04X})"


def _latex_plain(text: str) -> str:
    quoted = re.sub(r'"([^"]*)"', r"“\1”", text)
    return "".join(map(latex_character, quoted))


def _latex_code(text: str) -> str:
    def typed(character: str) -> str:
        if character == "'":
            # The typewriter font has the straight quote, which a shell needs, in this place.
            return r"\symbol{13}"
        if character in f"{_FROM_TYPEWRITER}<>|":
            return rf"\symbol{{{ord(character)}}}"
        return latex_character(character)

    return rf"\texttt{{{''.join(map(typed, text))}}}"


def _latex(text: str) -> str:
    return _inline(text, _latex_plain, _latex_code)


def _latex_command(command: str) -> str:
    """Break a command between its words with backslashes, so that it can be typed as printed."""
    lines: list[str] = []
    for word in re.findall(r"""(?:'[^']*'|"[^"]*"|\S)+""", printable(command)):
        if lines and len(lines[-1]) + len(word) < _COLUMN:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    continued = _latex_code(" \\") + r"\\ \hspace*{1em}"
    return continued.join(map(_latex_code, lines)) + r"\par"


def latex(blocks: Sequence[Block]) -> str:
    """Write a document as a LaTeX appendix that compiles by itself with pdflatex."""
    parts = [_PREAMBLE]
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(rf"\{_SECTIONS[block.level]}{{{_latex(block.text)}}}")
        elif isinstance(block, Paragraph):
            lead = rf"\paragraph{{{_latex(block.lead)}}} " if block.lead else ""
            parts.append(lead + _latex(block.text))
        elif isinstance(block, Commands):
            lines = map(_latex_command, block.lines)
            parts.append("\n".join([r"\begin{flushleft}\small", *lines, r"\end{flushleft}"]))
        elif block.items:
            # The braces keep an item's own bracket from being read as its label.
            items = (rf"\item[$\bullet$] {{}}{_latex(item)}" for item in block.items)
            opening = r"\begin{itemize}\setlength{\itemsep}{0pt}"
            parts.append("\n".join([opening, *items, r"\end{itemize}"]))
    return "\n\n".join([*parts, r"\end{document}"]) + "\n"
