"""A table of text, and its LaTeX and Markdown."""

import re
from dataclasses import dataclass

PAGE_ROWS = 36

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[]*`"}  # these join what comes before
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


class Strong(str):
    """Text that is set in bold."""


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    caption: str
    columns: list[str]
    rows: list[list[str]]
    words: int = 1  # the first columns, which are aligned left

    def latex(self) -> str:
        """A float for each page's worth of rows."""
        floats = [
            self._float(self.rows[start : start + PAGE_ROWS], " Continued." * bool(start))
            for start in range(0, len(self.rows), PAGE_ROWS)
        ]
        return "% Needs \\usepackage{booktabs,adjustbox}\n" + "\n".join(floats)

    def _float(self, rows: list[list[str]], remark: str) -> str:
        def line(cells: list[str]) -> str:
            texts = (
                rf"\textbf{{{_latex(c)}}}" if isinstance(c, Strong) else _latex(c) for c in cells
            )
            return f"    {' & '.join(texts)} \\\\"

        alignment = "l" * self.words + "r" * (len(self.columns) - self.words)
        lines = [
            r"\begin{table}[htbp]",
            r"  \centering",
            rf"  \caption{{{_latex(self.caption + remark)}}}",
            r"  \begin{adjustbox}{max width=\linewidth}",
            rf"  \begin{{tabular}}{{{alignment}}}",
            r"    \toprule",
            line(self.columns),
            r"    \midrule",
            *map(line, rows),
            r"    \bottomrule",
            r"  \end{tabular}",
            r"  \end{adjustbox}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

    def markdown(self) -> str:
        def line(cells: list[str]) -> str:
            texts = (
                f"**{_markdown(c)}**" if isinstance(c, Strong) else _markdown(c) for c in cells
            )
            return f"| {' | '.join(texts)} |"

        rule = "|" + "---|" * self.words + "--:|" * (len(self.columns) - self.words)
        lines = [f"Table: {_markdown(self.caption)}", "", line(self.columns), rule]
        return "\n".join([*lines, *map(line, self.rows)]) + "\n"


def one_line(text: str) -> str:
    """Without line breaks and control characters, which XML and TeX refuse."""
    return re.sub(r"[\x00-\x20\x7f-\x9f\u2028\u2029\ufffe\uffff]+", " ", text).strip()


def _latex(text: str) -> str:
    text = re.sub(r"-(?=-)", "-{}", one_line(text).translate(_LATEX))
    return re.sub(r"(?<![^ ])-(?=\d)", "$-$", text)


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", one_line(text))
