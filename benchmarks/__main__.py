import compileall
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

import benchmarks

if __name__ == "__main__":
    every = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    if unknown := set(sys.argv[1:]) - set(every):
        sys.exit(f"There is no benchmark {min(unknown)!r}. docs/benchmarks.md lists them.")
    # pip has compiled the peers, and the checkout may be set to store no bytecode of its own.
    for package in ("analysis", "webapp"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    for topic in sys.argv[1:] or every:
        if run := getattr(import_module(f"benchmarks.{topic}"), "run", None):
            print(f"\n{topic}", flush=True)
            for result in run():
                print(f"  {result}", flush=True)
