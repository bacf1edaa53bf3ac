"""The process that builds a report. It prints the HTML or, with status 2, why there is none."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory


def main(study_name: str, study_folder: str) -> int:
    if hasattr(os, "nice"):  # before the imports, which are a good part of the work
        os.nice(10)
    import analysis
    from webapp.collecting.export import export_csv
    from webapp.storage.database import open_database

    with TemporaryDirectory() as folder:
        responses, report = Path(folder, f"{study_name}-responses.csv"), Path(folder, "report.html")
        try:
            with responses.open("wb") as file:
                chunks = export_csv(open_database(os.environ["DATABASE_URL"]), study_name)
                header_size = file.write(next(chunks))
                file.writelines(chunks)
            if responses.stat().st_size == header_size:
                raise analysis.InputError("Nobody has answered yet.")
            analysis.write_report(analysis.read_responses(responses), report)
        except analysis.InputError as error:
            print(str(error).replace(folder + os.sep, ""))
            return 2
        sys.stdout.buffer.write(report.read_bytes())
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
