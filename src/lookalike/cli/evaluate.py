"""The commands that measure retrieval."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Literal

from lookalike.cli.options import AsJson, Meaning, ModelName, Workers
from lookalike.cli.output import say, show, show_json, show_table
from lookalike.cli.parameters import Argument, Option
from lookalike.cli.progress import progress_shown

if TYPE_CHECKING:
    from lookalike.evaluation import Evaluation
    from lookalike.evaluation.tables import Table

Folder = Annotated[str, Argument(metavar="FOLDER")]
ReportFile = Annotated[
    str | None, Option(metavar="FILE", help="Also write a page with plots, such as out.html.")
]


def evaluate(
    folder: Folder,
    truth: Annotated[
        str,
        Option(
            metavar="T",
            help="folders, hundreds (file number // 100), a CSV of image,label or of image,caption,"
            " or TREC qrels.",
        ),
    ],
    methods: Annotated[
        list[str] | None,
        Option(
            "--method",
            "-m",
            metavar="M",
            help="As for search, or a file of your own results. Repeatable. By default, combined.",
        ),
    ] = None,
    runs: Annotated[
        list[str] | None,
        Option("--run", metavar="FILE", help="Also measure this TREC run. Repeatable."),
    ] = None,
    vectors: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Also measure each matrix in this .npz file. Repeatable."),
    ] = None,
    metric: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="For vectors: cosine (the default), dot, l2 or l1. Or write FILE:metric=l2.",
        ),
    ] = None,
    meaning: Meaning = False,
    model: ModelName = None,
    k: Annotated[
        int, Option("-k", metavar="N", min=1, help="The hits that make a result set.")
    ] = 20,
    working_size: Annotated[
        int | None,
        Option(
            metavar="PIXELS", help="Reduce larger pictures to this, not to an index's usual size."
        ),
    ] = None,
    by: Annotated[
        Literal["method", "class", "query"],
        Option(help="What a row of the table and of the CSV file stands for."),
    ] = "method",
    csv: Annotated[
        str | None, Option(metavar="FILE", help="Also write every measure as CSV.")
    ] = None,
    trec: Annotated[
        str | None, Option(metavar="DIR", help="Also write TREC run files and qrels.")
    ] = None,
    trec_depth: Annotated[
        int, Option(metavar="N", min=1, help="The hits of each query in a run file.")
    ] = 1000,
    report: ReportFile = None,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Measure methods against a ground truth. Your own index is not touched."""
    from lookalike import evaluation
    from lookalike.evaluation import files, tables
    from lookalike.evaluation.reading import truth_file

    for path, kind in ((csv, files.CSV), (report, files.REPORT)):
        if path is not None:
            files.check_output(path, kind, {"the ground truth": truth_file(truth)})
    with progress_shown() as progress:
        results = evaluation.evaluate(
            folder,
            truth,
            methods or None,
            runs=runs or (),
            vectors=vectors or (),
            metric=metric,
            meaning=meaning,
            model=model,
            k=k,
            working_size=working_size,
            trec=trec,
            trec_depth=trec_depth,
            workers=workers,
            progress=progress,
        )
    _say_skipped(results)
    for line in (tables.overview(results), *tables.notes(results)):
        say(line)
    if trec is not None and trec_depth < len(results.pictures) - 1:
        say(f"The runs stop at rank {trec_depth:,}, which lowers their mAP: see --trec-depth.")
    if csv is not None:
        results.save_csv(csv, by)
    if report is not None:
        results.save_report(report)
    if as_json:
        show_json(results.to_list(per_query=by == "query"))
    elif by == "method":
        _show(tables.summary_tables(results))
    else:
        _show([(tables.class_table if by == "class" else tables.query_table)(results)])


def papers(
    folder: Folder,
    groups: Annotated[
        str | None,
        Option(metavar="FILE", help="Groups of one colour, in place of those built in."),
    ] = None,
    report: ReportFile = None,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Repeat the experiments of the two founding papers on Wang's 1,000 pictures."""
    from lookalike.evaluation import files, repeat_papers, tables

    if report is not None:
        files.REPORT.check(report)
    with progress_shown() as progress:
        experiments = repeat_papers(folder, groups, workers=workers, progress=progress)
    _say_skipped(experiments.whole_classes)
    if report is not None:
        experiments.save_report(report)
    if as_json:
        show_json(experiments.to_dict())
        return
    for title, results in experiments.sections.items():
        for line in (title, "=" * len(title), tables.overview(results), ""):
            show(line)
        _show([*tables.summary_tables(results), tables.class_table(results)])
        show()
    _show([experiments.claim_table()])


def _say_skipped(results: Evaluation) -> None:
    for skipped in results.pictures.skipped:
        say(f"Skipped {skipped.path}: {skipped.reason}")


def _show(tables: Iterable[Table]) -> None:
    for number, table in enumerate(tables):
        if number:
            show()
        show(f"{table.title}:")
        show_table(table.headings, table.rows, text_column=0)


COMMANDS = {"evaluate": evaluate, "papers": papers}
