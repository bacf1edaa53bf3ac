"""The folder into which `webapp payments` writes."""

from decimal import Decimal
from pathlib import Path

import analysis
from webapp.design.study import Study
from webapp.payments.ledger import ledger_csv
from webapp.payments.lists import FILE_NAMES, Lists, draw_up_lists
from webapp.payments.pasted_codes import Reconciliation
from webapp.storage.database import Database
from webapp.storage.files import replacing

LEDGER, VERDICTS = "ledger.csv", "verdicts.csv"
# Names the lists that the last run wrote, so that the next removes no file of the researcher's own.
_WRITTEN = ".lists"


def write_folder(
    folder: Path,
    database: Database,
    study: Study,
    bonus: Decimal | None,
    checked: Reconciliation | None,
    keep: Path | None,
) -> tuple[Lists, list[Path], list[str]]:
    """Draw up the lists and write them, but never over `keep`. Gives files and notes too."""
    if keep and (FILE_NAMES.fullmatch(keep.name) or keep.name in (LEDGER, VERDICTS)):
        analysis.protect_inputs([str(keep)], folder / keep.name)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it will hold worker ids
    # A site that takes pasted codes pays only those who pasted one.
    unclaimed = {entry.id for entry in checked.unclaimed} if checked else set()
    lists = draw_up_lists(database, study, bonus, held_back=unclaimed)
    contents = lists.files | {LEDGER: ledger_csv(study, lists.ledger)}
    if checked:
        contents[VERDICTS] = checked.to_csv()
    for name, content in contents.items():
        with replacing(folder / name, database) as unfinished:
            unfinished.write_bytes(content)

    # A list left beside its successors would be paid a second time.
    record = folder / _WRITTEN
    earlier = record.read_text("ascii").split() if record.exists() else []
    for name in filter(FILE_NAMES.fullmatch, set(earlier) - contents.keys()):
        (folder / name).unlink(missing_ok=True)
    record.write_text("\n".join(lists.files), "ascii")

    notes = [
        f"{path} is from an earlier run, and may not match these lists."
        for path in sorted(folder.iterdir())
        if (FILE_NAMES.fullmatch(path.name) or path.name == VERDICTS) and path.name not in contents
    ]
    if unclaimed:
        notes.append("Those who are not in the file of codes are not listed, and stay owed.")
    if lists.bonus and not bonus:
        notes.append(
            "The bonuses are those of an earlier run, which have not been marked as paid. Add "
            "--bonus to list them anew."
        )
    return lists, [folder / name for name in contents], notes
