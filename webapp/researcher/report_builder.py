"""The process that builds a report. It prints the HTML or, with status 2, why there is none."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory


def main(study_name: str, study_folder: str) -> int:
    if hasattr(os, "nice"):  # before the imports, which are a good part of the work
        os.nice(10)
    import analysis
    from webapp.collecting.reporting import write_study_report
    from webapp.storage.database import open_database

    with TemporaryDirectory() as folder:
        report = Path(folder, "report.html")
        try:
            database = open_database(os.environ["DATABASE_URL"])
            write_study_report(database, study_name, report, folder=Path(study_folder))
        except analysis.InputError as error:
            print(error)
            return 2
        sys.stdout.buffer.write(report.read_bytes())
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
