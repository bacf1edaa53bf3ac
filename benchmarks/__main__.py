import pkgutil
import sys
from importlib import import_module

import benchmarks

if __name__ == "__main__":
    every = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    if unknown := set(sys.argv[1:]) - set(every):
        sys.exit(f"There is no benchmark {min(unknown)!r}. docs/benchmarks.md lists them.")
    for topic in sys.argv[1:] or every:
        if run := getattr(import_module(f"benchmarks.{topic}"), "run", None):
            print(f"\n{topic}", flush=True)
            for result in run():
                print(f"  {result}", flush=True)
