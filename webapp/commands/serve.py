from urllib.parse import urlsplit

import click

import analysis
from webapp.commands.options import database_option


def _public_url(_context: click.Context, _option: click.Parameter, url: str | None) -> str | None:
    if not url:
        return None
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.netloc or parts.query or parts.fragment:
        raise click.BadParameter("Write it as participants see it: https://study.example.org.")
    return url.rstrip("/")


@click.command()
@click.argument("paths", metavar="[STUDY]...", nargs=-1)
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="0.0.0.0 admits other machines."
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    envvar="PORT",
    show_envvar=True,
    help="0 takes any free port.",
)
@click.option(
    "--workers", type=click.IntRange(1, 64), default=1, show_default=True, help="Processes to run."
)
@click.option(
    "--public-url",
    metavar="URL",
    envvar="PUBLIC_URL",
    show_envvar=True,
    callback=_public_url,
    help="The address of the proxy in front of this server.",
)
@click.option("--allow-bots", is_flag=True, help="Accept `webapp bots`.")
@database_option
def serve(
    paths: tuple[str, ...],
    host: str,
    port: int,
    workers: int,
    public_url: str | None,
    allow_bots: bool,
    database_url: str,
) -> None:
    """Serve studies: each STUDY is a study file or its folder. The default is the sushi study."""
    from webapp.collecting.registry import register
    from webapp.design.loading import load_studies
    from webapp.researcher.password import ensure_password
    from webapp.serving import Settings, claim_address, reachable, run_server
    from webapp.storage.database import open_database

    studies = load_studies(list(paths))
    address, port = claim_address(host, port)
    database = open_database(database_url, create=True)
    for hosted in studies.values():
        analysis.print_notes(hosted.notes + register(database, hosted))
    if password := ensure_password(database):
        click.echo(f"Password:     {password}   (shown once; `webapp password` resets it)")
    database.close()

    def print_links() -> None:
        local = reachable(address)
        root = public_url or f"http://{f'[{local}]' if ':' in local else local}:{port}"
        for name, hosted in studies.items():
            query = hosted.study.recruiter.link_query
            click.echo(f"Participants: {root}/s/{name}/{query and '?'}{query}")
        click.echo(f"Researcher:   {root}/researcher/")
        click.echo(f"Answers are stored in {database}. Press Ctrl+C to stop.", err=True)

    settings = Settings(database.url, studies, allow_bots, public_url)
    run_server(settings, address, port, workers, on_ready=print_links)
    database.scrub()  # so that a stopped server's SQLite file holds everything by itself
