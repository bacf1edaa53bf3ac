import shlex
from pathlib import Path

import click

import analysis

EXAMPLES = ["sushi", "votes", "default", "answers"]


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--pictures",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder with one picture an item. The default is DIR, if it holds pictures.",
)
@click.option(
    "--texts",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file with one item a line, or with a line of --- between items.",
)
@click.option(
    "--stimuli",
    type=click.Path(exists=True, path_type=Path),
    help="A table with a row for each item in each context, or a folder of contexts' folders.",
)
@click.option(
    "--column",
    "columns",
    metavar="ROLE=NAME",
    multiple=True,
    help="Which column of that table holds what. Roles: context, item, content, file, prompt, "
    "prompt_file.",
)
@click.option("--example", type=click.Choice(EXAMPLES), help="Copy a study that is ready to run.")
@click.option(
    "--language",
    type=click.Choice(["en", "ja"]),
    default="en",
    show_default=True,
    help="Of the template's texts.",
)
def init(
    folder: Path,
    pictures: Path | None,
    texts: Path | None,
    stimuli: Path | None,
    columns: tuple[str, ...],
    example: str | None,
    language: str,
) -> None:
    """Start a study in DIR from a commented template, or from an example."""
    from webapp.design import scaffold
    from webapp.design.pictures import CONVERTIBLE

    if len(list(filter(None, [pictures, texts, stimuli, example]))) > 1:
        raise analysis.InputError("Give only one of --pictures, --texts, --stimuli and --example.")
    if columns and not stimuli:
        raise analysis.InputError("--column describes the table of --stimuli. Give that too.")
    if example and language != "en":
        raise analysis.InputError("An example comes in its own languages. Leave --language out.")
    if example:
        click.echo(f"Wrote {scaffold.copy_example(folder, example)}")
        return _say_what_is_next(folder)

    if stimuli:
        from webapp.design.scaffold_stimuli import draft_from_stimuli

        draft = draft_from_stimuli(stimuli, dict(map(_role_and_name, columns)))
    elif texts:
        draft = scaffold.draft_from_texts(scaffold.read_texts(texts))
        first = draft.items[0]["id"]
        draft.notes.append(
            f"If the first item, {first!r}, is a heading, remove it. In a plain file, texts of "
            "several lines need a line of --- between them."
        )
    elif pictures or any(file.suffix.lower() in CONVERTIBLE for file in folder.glob("*")):
        draft = scaffold.draft_from_pictures(pictures or folder)
    else:
        draft = scaffold.draft_from_texts(scaffold.EXAMPLE_TEXTS[language])
    file = scaffold.write_study(folder, draft, language)
    analysis.print_notes(draft.notes)
    ids = [item["id"] for item in draft.items]
    click.echo(
        f"Wrote {file} with {len(ids)} items: {', '.join(ids[:8])}{', ...' * (len(ids) > 8)}"
    )
    _say_what_is_next(folder)


def _role_and_name(option: str) -> tuple[str, str]:
    role, _, name = option.partition("=")
    if not name.strip():
        raise analysis.InputError(f"Write --column as ROLE=NAME, such as item=model: {option!r}.")
    return role.strip().lower().replace("-", "_"), name.strip()


def _say_what_is_next(folder: Path) -> None:
    name = shlex.quote(str(folder))
    click.echo(f"Edit it, then run `webapp check {name}` and `webapp serve {name}`.", err=True)
