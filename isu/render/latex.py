"""Boxes as LaTeX that needs only graphicx, and tikz for a picture. The looks are macros that a paper can set."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from unicodedata import name as unicode_name

from isu.errors import width
from isu.render.boxes import Box, Grid, Line, Picture, Run, is_centred, pages

_LINES = 40  # on a page
_MACROS = {
    "isuField": r"\textsc{#1}",
    "isuLabel": r"\textsc{#1}",
    "isuVariable": r"\textit{#1}",
    "isuName": r"\textbf{#1}",
    "isuKeyword": r"\textbf{#1}",
    "isuComment": r"{\small\itshape#1}",
    "isuRemark": r"{\small#1}",
    "isuCode": r"{\small\ttfamily#1}",
    "isuNew": r"\underline{#1}",
    "isuScript": "#1",
    "isuBlock": r"\par\addvspace{2ex}\noindent\sbox0{#1}"
    r"\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi\par\addvspace{2ex}",
}
_SYMBOLS = {
    **{char: f"\\{char}" for char in "#$%&_"},
    **{
        char: f"${command}$"
        for char, command in zip("{}\\<>|", (r"\{", r"\}", r"\backslash", "<", ">", "|"), strict=True)
    },
    "⟨": r"$\langle$",
    "⟩": r"$\rangle$",
    "¬": r"$\neg$",
    "≠": r"$\neq$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "−": "$-$",
    "×": r"$\times$",
    "✓": r"$\surd$",
    "✗": r"$\times$",
    "⋮": r"$\vdots$",
    "–": "--{}",
    "…": r"\dots{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "“": "{``}",
    "”": "{''}",
    "‘": "{`}",
    "’": "{'}",
    "—": "---{}",
    "€": r"\texteuro{}",
    "\ufffd": "?",
    "\t": " ",
}
# What pdfLaTeX cannot set; a doubled mark, which would make a ligature; a doubled space, which would count once.
_SPECIAL = re.compile(
    rf"([^ -\u017f„{re.escape(''.join(_SYMBOLS))}]+)|([-,])(?=\2)|(?<= )( )|[{re.escape(''.join(_SYMBOLS))}]"
)
_FENCES = {"[": "[", "]": "]", "{": r"\{", "}": r"\}", "⟨": r"\langle", "⟩": r"\rangle", "": "."}
_FRAMES = {"none": "inner sep=0", "single": "frame", "double": "frame,double", "dashed": "frame,dashed"}
_NOT_IN_OT1 = "«»„ðÐþÞđĐŋŊąĄęĘįĮųŲ"
_WIDE_FONTS = ("Noto Serif CJK SC", "Songti SC", "SimSun", "FandolSong-Regular.otf")
_OTHER_FONTS = ("Noto Serif", "DejaVu Serif", "Times New Roman", "FreeSerif.otf")


def escaped(text: str) -> str:
    def replacement(found: re.Match[str]) -> str:
        if found[1]:
            return rf"\isuScript{{{found[1]}}}"
        return f"{found[2]}{{}}" if found[2] else "\\ " if found[3] else _SYMBOLS[found[0]]

    return _SPECIAL.sub(replacement, text)


def _styled(style: str, text: str) -> str:
    if style in ("field", "label") and text.isupper():
        text = text.lower()
    macro = f"isu{style.capitalize()}"
    return rf"\{macro}{{{escaped(text)}}}" if macro in _MACROS else escaped(text)


def _text(runs: Sequence[Run]) -> Iterator[str]:
    for is_new, marked in groupby(runs, lambda run: run.mark == "new"):
        groups = groupby(marked, lambda run: run.style if f"isu{run.style.capitalize()}" in _MACROS else "plain")
        text = "".join(_styled(style, "".join(run.text for run in group)) for style, group in groups)
        yield rf"\isuNew{{{text}}}" if is_new else text


def _box(box: Box, margin: str = "") -> str:
    if isinstance(box, Line):
        text = "\\quad{}" * box.indent + "".join(_text(box.runs))
        # After the end of a row, [ and * would be read as its options.
        return rf"\rotatebox{{90}}{{{text}}}" if box.upright else "{}" * text.startswith(("[", "*", " ")) + text
    return _grid(box, margin) if isinstance(box, Grid) else "\n".join(_picture(box))


def _grid(grid: Grid, margin: str) -> str:
    rows = []
    for index, row in enumerate(grid.rows):
        is_last = index + 1 == len(grid.rows)
        ending = r"\noalign{\smallskip}" * (is_centred(row) or (not is_last and is_centred(grid.rows[index + 1])))
        if grid.ruled and (not index or is_last or _has_text(grid.rows[index + 1][0])):
            ending = r"\hline"
        cells = " & ".join(_box(cell, margin + "  ") for cell in row)
        rows.append(f"{margin}  {cells} \\\\{ending * (grid.ruled or not is_last)}\n")
    columns = r"@{\enspace}".join("l" * len(grid.rows[0]))
    table = (
        f"\\begin{{tabular}}{'[t]' * (not grid.fences)}{{@{{}}{columns}@{{}}}}\n{''.join(rows)}{margin}\\end{{tabular}}"
    )
    return f"$\\left{_FENCES[grid.fences[0]]}\\,{table}\\,\\right{_FENCES[grid.fences[1:]]}$" if grid.fences else table


def _has_text(box: Box) -> bool:
    return not isinstance(box, Line) or any(run.text for run in box.runs)


def _picture(picture: Picture) -> Iterator[str]:
    # The layout is for Times; other faces are wider. TeX also knows no length above 16,383 pt.
    scale = min(1.15, 1200 / max(picture.size))
    down = round(picture.size[1] * scale, 1)
    yield r"\resizebox{!}{\ifdim" + rf"{down}em>.65\textheight.65\textheight\else{down}em\fi}}{{%"
    yield rf"\begin{{tikzpicture}}[x={scale:.3}em,y=-{scale:.3}em,frame/.style={{draw,rounded corners,fill=black!5}}]"
    yield r"\useasboundingbox (0,0) rectangle ({:.1f},{:.1f});".format(*picture.size)
    for arrow in picture.arrows:
        first, *rest, tip = ("({},{})".format(*point) for point in arrow)
        curves = (" .. controls {} and {} .. {}".format(*rest[index : index + 3]) for index in range(0, len(rest), 3))
        yield rf"\draw[-latex] {first}{''.join(curves)} -- {tip};"
    for label in picture.labels:
        yield r"\node[{},scale={:.3}] at ({},{}) {{{}}};".format(
            _FRAMES[label.frame], scale / 1.15, *label.centre, _box(label.box)
        )
    yield r"\end{tikzpicture}}"


def latex(boxes: Sequence[Box], standalone: bool) -> str:
    body = "".join(f"\\isuBlock{{{_box(page)}}}\n" for box in boxes for page in pages(box, _LINES))
    macros = "".join(
        f"\\providecommand\\{name}[1]{{{text}}}%\n" for name, text in _MACROS.items() if f"\\{name}{{" in body
    )
    packages = "graphicx" + ",tikz" * any(isinstance(box, Picture) for box in boxes)
    foreign = "".join(re.findall(r"\\isuScript\{([^}]*)", body))
    note = (
        f"% {unicode_name(foreign[0], 'A character')} needs XeLaTeX or LuaLaTeX, and a font in \\isuScript.\n"
        if foreign
        else ""
    )
    if not standalone:
        note += "% With pdfLaTeX, it needs \\usepackage[T1]{fontenc}.\n" * any(char in body for char in _NOT_IN_OT1)
        return f"% Needs \\usepackage{{{packages}}}.\n{note}{macros}{body}"
    preamble = f"\\documentclass{{article}}\n\\usepackage{{{packages}}}\n\\usepackage[margin=2.5cm]{{geometry}}\n"
    return f"{note}{preamble}{_fonts(foreign)}{macros}\\begin{{document}}\n{body}\\end{{document}}\n"


def _fonts(foreign: str) -> str:
    if not foreign:
        return "\\usepackage{iftex}\n\\ifPDFTeX\\usepackage[T1]{fontenc}\\usepackage{lmodern}\\fi\n"
    *choices, last = _WIDE_FONTS if any(width(char) == 2 for char in foreign) else _OTHER_FONTS
    setting = "".join(f"\\IfFontExistsTF{{{font}}}{{\\newfontface\\isuFont{{{font}}}}}{{%\n" for font in choices)
    setting += f"\\newfontface\\isuFont{{{last}}}{'}' * len(choices)}"
    stop = r"\tracinglostchars=3 % a character that the font lacks is an error, not a gap"
    return f"\\usepackage{{fontspec}}\n{setting}\n\\newcommand\\isuScript[1]{{{{\\isuFont#1}}}}\n{stop}\n"
