import pkgutil
from importlib import import_module

import click

import benchmarks


@click.command()
@click.argument("topics", nargs=-1)
def main(topics: tuple[str, ...]) -> None:
    """Run the named benchmarks, or all of them, and print each result beside its target."""
    for topic in topics or [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]:
        if run := getattr(import_module(f"benchmarks.{topic}"), "run", None):
            click.secho(f"\n{topic}", bold=True)
            for result in run():
                click.echo(f"  {result}")


if __name__ == "__main__":
    main(prog_name="python -m benchmarks")
