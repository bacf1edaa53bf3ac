"""A table as LaTeX, in which names stay text."""

from analysis.output.table import Table, typeset

MOST_ROWS_ON_A_PAGE = 40

_TEXT = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        # After a row's `\\`, these two would be read as its options.
        **{character: "{" + character + "}" for character in "[*"},
        **dict.fromkeys(map(chr, range(32)), " "),
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "−": "$-$",
        "–": "--",
    }
)


def to_latex(table: Table, simulated: bool) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(cell.translate(_TEXT) for cell in cells) + r" \\"

    rows = typeset(table)
    # The document numbers its own tables.
    title = table.title.partition(": ")[2] if table.name.startswith("paper") else table.title
    title += " (simulated data)" * simulated
    if len(rows) < len(table.data):
        title += f" ({len(rows):,} of {len(table.data):,} rows)"
    caption = rf"\caption{{{title.translate(_TEXT)}}}\label{{tab:{table.name}}}"
    alignment = "l" * table.text_columns + "r" * (len(table.headings) - table.text_columns)
    head = [r"\toprule", line(table.headings), r"\midrule"]
    body = [*map(line, rows), r"\bottomrule"]
    if len(rows) > MOST_ROWS_ON_A_PAGE:
        lines = [
            r"% Needs \usepackage{booktabs,longtable}",
            rf"\begin{{longtable}}{{{alignment}}}",
            *(caption + r" \\", *head, r"\endfirsthead", *head, r"\endhead", *body),
            r"\end{longtable}",
        ]
    else:
        lines = [
            r"% Needs \usepackage{booktabs}",
            r"\begin{table}",
            r"\centering\footnotesize",
            *(caption, rf"\begin{{tabular}}{{{alignment}}}", *head, *body, r"\end{tabular}"),
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"
