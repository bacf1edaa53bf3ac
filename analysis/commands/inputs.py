"""The arguments and options that every command which reads a file shares."""

import functools
from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., Any]


def _words(ctx: click.Context, param: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else [word.strip() for word in text.split(",")]


def _roles(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    columns = {}
    for pair in pairs:
        role, equals, name = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"write {pair!r} as ROLE=NAME, such as left=home.team.")
        if (role := role.strip().lower().replace("-", "_")) in columns:
            raise click.BadParameter(f"{role} is given twice. Give it once.")
        columns[role] = name.strip()
    return columns


def _pairs(
    ctx: click.Context, param: click.Parameter, entries: tuple[str, ...]
) -> dict[str, list[str]]:
    pairs = {}
    for entry in entries:
        name, _, columns = (part.strip() for part in entry.partition("="))
        if columns.count(",") != 1:
            raise click.BadParameter(f"write {entry!r} as NAME=LEFT,RIGHT, such as price=p1,p2.")
        if name in pairs:
            raise click.BadParameter(f"{name} is given twice. Give it once.")
        pairs[name] = [column.strip() for column in columns.split(",")]
    return pairs


_FORMAT_OPTIONS = {
    "encoding": click.option(
        "--encoding", metavar="NAME", help="The text's encoding, if it is detected wrongly."
    ),
    "sheet": click.option("--sheet", metavar="NAME", help="The sheet of a workbook to read."),
    "decimal": click.option(
        "--decimal",
        type=click.Choice([".", ","]),
        help="The decimal mark, where a number such as 1,234 leaves it open.",
    ),
}
_TABLE_OPTIONS = {
    "names": click.option(
        "--names",
        metavar="A,B,C",
        callback=_words,
        help="Names for the columns of a file that has no header.",
    ),
    **_FORMAT_OPTIONS,
}
_LAYOUT_OPTIONS = {
    "columns": click.option(
        "--column",
        "columns",
        metavar="ROLE=NAME",
        multiple=True,
        callback=_roles,
        help="Which column holds what, if it is not recognised. Roles: left, right, chosen, "
        "participant, context or any other column of the response table; winner and loser; "
        "chosen_swapped; left_wins, right_wins, ties and count; left_score and right_score. "
        "NAME may be A+B, or empty to turn the role off. Repeat for each role.",
    ),
    "winner_words": click.option(
        "--winner-words",
        metavar="LEFT,RIGHT[,TIE[,NONE]]",
        callback=_words,
        help="The file's own words for the side that won, a tie and no answer, such as "
        "'1|2,4|5,3,skip'.",
    ),
    "sides": click.option(
        "--sides/--no-sides",
        default=None,
        help="Whether the two item columns are positions on a screen. They are taken to be, "
        "unless one of them always wins.",
    ),
    "cues": click.option(
        "--cue",
        "cues",
        metavar="NAME=LEFT,RIGHT",
        multiple=True,
        callback=_pairs,
        help="Two columns that hold something you assigned to each side, such as a count of votes.",
    ),
    "covariates": click.option(
        "--covariate",
        "covariates",
        metavar="NAME=LEFT,RIGHT",
        multiple=True,
        callback=_pairs,
        help="Two columns that hold a number you observed for each side, such as a price.",
    ),
    "length": click.option(
        "--length",
        metavar="LEFT,RIGHT",
        callback=_words,
        help="Two columns that hold the options' texts, or their lengths in characters.",
    ),
    "similar_names": click.option(
        "--similar-names",
        type=click.Choice(["merge", "keep"]),
        help="What to do with items whose names differ only in case or spacing.",
    ),
}
_RESPONSE_OPTIONS = {
    "source": click.argument("source", metavar="FILE...", nargs=-1, required=True),
    **_LAYOUT_OPTIONS,
    "procedure_per_file": click.option(
        "--procedure-per-file",
        is_flag=True,
        help="Make each file a procedure of its own, named after the file.",
    ),
    "same_participants": click.option(
        "--same-participants",
        is_flag=True,
        help="Take an id that is found in several files as one person.",
    ),
    **_FORMAT_OPTIONS,
}


def response_files(command: Command, *, compared: bool = False) -> Command:
    """Add FILE... and the reading options, and pass the command `responses`, read and coded."""

    @functools.wraps(command)
    def with_responses(**arguments: Any) -> Any:
        from analysis.core.selection import select_comparisons
        from analysis.reading.responses import read_responses

        options = {name: arguments.pop(name) for name in _RESPONSE_OPTIONS}
        if compared and not options["procedure_per_file"]:
            options["procedure_per_file"] = None
        options["attributes"] = [by] if (by := arguments.get("by")) else []
        if arguments.get("report") and by != "file":  # it sums up a questionnaire's answers
            options["attributes"] = None
        return command(responses=select_comparisons(read_responses(**options)), **arguments)

    return _with_options(with_responses, _RESPONSE_OPTIONS)


def compared_files(command: Command) -> Command:
    """`response_files`, where several files that name no procedure are one procedure each."""
    return response_files(command, compared=True)


def table_options(command: Command) -> Command:
    """Add the options of `read_table`, and pass them to the command as the dict `reading`."""
    return _gathered(command, "reading", _TABLE_OPTIONS)


def layout_options(command: Command) -> Command:
    """Add the options that `read_responses` takes for a DataFrame, as the dict `layout`."""
    return _gathered(command, "layout", _LAYOUT_OPTIONS)


def _gathered(command: Command, parameter: str, options: dict[str, Any]) -> Command:
    @functools.wraps(command)
    def with_dict(**arguments: Any) -> Any:
        gathered = {name: arguments.pop(name) for name in options}
        return command(**{parameter: gathered}, **arguments)

    return _with_options(with_dict, options)


def _with_options(command: Command, options: dict[str, Any]) -> Command:
    for option in reversed(options.values()):
        command = option(command)
    return command
