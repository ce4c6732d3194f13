"""What `evaluate` returns: the scores, with the ways to save them."""

from lookalike.common.paths import PathLike
from lookalike.common.text import printable, write_csv
from lookalike.evaluation.files import CSV
from lookalike.evaluation.scores import Scoreboard


class Evaluation(Scoreboard):
    """The measures of one or more methods, which can be saved as a table or as a page."""

    def save_csv(self, path: PathLike, by: str = "method") -> None:
        """Write `rows` for a spreadsheet. It replaces an earlier table, and no other file."""
        rows = self.rows(by)
        columns = list(dict.fromkeys(column for row in rows for column in row))
        with CSV.writing(path, text=True) as file:
            write_csv(file, [columns, *([_cell(row.get(key)) for key in columns] for row in rows)])

    def save_report(self, path: PathLike) -> None:
        """Write one self-contained HTML page. It replaces an earlier report, and no other file."""
        from lookalike.evaluation.report import save_report  # Loads Matplotlib and lxml.

        save_report(path, "Retrieval evaluation", {"": self})


def _cell(value: object) -> object:
    return printable(value) if isinstance(value, str) else value
