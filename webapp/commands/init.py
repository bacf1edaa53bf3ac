import shlex
from pathlib import Path

import click

import analysis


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
    help="A file with one item a line.",
)
@click.option(
    "--language",
    type=click.Choice(["en", "ja"]),
    default="en",
    show_default=True,
    help="Of the template's texts.",
)
def init(folder: Path, pictures: Path | None, texts: Path | None, language: str) -> None:
    """Start a study in DIR from a commented template."""
    from webapp.design import scaffold
    from webapp.design.pictures import CONVERTIBLE

    if pictures and texts:
        raise analysis.InputError("Give --pictures or --texts, not both.")
    if texts:
        draft = scaffold.draft_from_texts(scaffold.read_texts(texts))
        first = draft.items[0]["id"]
        draft.notes.append(f"Every line is an item. If {first!r} is a heading, remove that item.")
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
    name = shlex.quote(str(folder))
    click.echo(f"Edit it, then run `webapp check {name}` and `webapp serve {name}`.", err=True)
