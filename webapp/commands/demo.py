import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click

import analysis
from webapp.commands.options import seed_option

# One of `analysis simulate`'s crowds. With it, and about twice the paper's 536 people, the paper's
# stratification fails for nearly any seed, and the method `model` does not.
CROWD = "follow"
PARTICIPANTS = 1072


@click.command(context_settings={"show_default": True})
@click.option("-n", "--participants", type=click.IntRange(20, 100_000), default=PARTICIPANTS)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="demo",
    help="The folder for the export and the report.",
)
@seed_option
def demo(participants: int, output: Path, seed: int) -> None:
    """Run the sushi study on a simulated crowd. Leaves an export and a report."""
    from webapp.bots.crowd import Bots
    from webapp.collecting.export import write_export
    from webapp.collecting.reporting import write_study_report
    from webapp.design.loading import SUSHI
    from webapp.storage.database import open_database

    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        database_url = f"sqlite:///{Path(folder) / 'demo.sqlite'}"
        with _server(database_url) as link:
            click.echo(f"{participants} simulated participants are answering at {link}", err=True)
            Bots(
                link, participants, answers_per_request=25, patience=60, seed=seed, kind=CROWD
            ).run()
        with closing(open_database(database_url)) as database:
            table, codebook = write_export(database, None, output / "responses.csv")
            click.echo("Writing the report.", err=True)
            write_study_report(database, None, report := output / "report.html", SUSHI.parent)
    click.echo(f"Responses: {table}\nCodebook:  {codebook}\nReport:    {report}")


@contextmanager
def _server(database_url: str) -> Iterator[str]:
    """Run `webapp serve` on a free port, and give its participant link."""
    # Without -P, Python would import a file such as analysis.py from the user's folder.
    command = [sys.executable, "-P", "-m", "webapp", "serve", "--allow-bots", "--port", "0"]
    # An empty PUBLIC_URL, since one meant for a real server would send the bots there.
    command += ["--database", database_url, "--public-url", ""]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        try:
            printed = ""
            for line in server.stdout or ():
                if line.startswith("Participants:"):
                    yield line.split()[1]
                    return
                printed += line
            raise analysis.InputError(f"The server did not start:\n{printed}")
        finally:
            server.terminate()
