import sys
from pathlib import Path

import click

import analysis
from webapp.commands.options import database_option, study_option


@click.command()
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    default="-",
    help="The CSV file, which gets a codebook beside it. The default is standard output.",
)
@click.option(
    "--trial-runs", is_flag=True, help="Write the trial runs, which are otherwise left out."
)
@study_option
@database_option
def export(output: Path, trial_runs: bool, study_name: str | None, database_url: str) -> None:
    """Write the response table: every answer of everyone, flagged."""
    from webapp.collecting.export import export_csv, write_export
    from webapp.collecting.progress import study_progress
    from webapp.collecting.registry import stored_study
    from webapp.storage.database import open_database

    if output.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet", ".json", ".gz"):
        raise analysis.InputError(
            f"The export is CSV. Name it {output.stem}.csv; Excel opens that."
        )
    database = open_database(database_url)
    if output in (Path("-"), Path("/dev/stdout")):
        sys.stdout.buffer.writelines(export_csv(database, study_name, trial_runs))
        sys.stdout.buffer.flush()  # here, where a full disk still gets a clear message
    else:
        written = write_export(database, study_name, output, trial_runs)
        click.echo(f"Wrote {' and '.join(map(str, written))}.", err=True)
    if not trial_runs and (
        count := study_progress(database, stored_study(database, study_name), "trial").consented
    ):
        analysis.print_notes([f"{count} trial runs are left out. --trial-runs writes them."])
