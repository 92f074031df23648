"""How a result shows in a notebook: its findings, its pictures and the top of its table."""

from base64 import b64encode

from mediadiet.benchmark.result import Benchmark
from mediadiet.communities.result import Communities
from mediadiet.diversity.ambiguity import Ambiguity
from mediadiet.diversity.result import Change
from mediadiet.report.camps import camps_report
from mediadiet.report.diets import ambiguity_report, change_report
from mediadiet.report.laboratory import curves_chart
from mediadiet.report.page import template
from mediadiet.report.vega import Chart
from mediadiet.results import Result

SHOWN_ROWS = 10


def display(result: Result) -> str:
    """HTML without scripts, so that it also shows in a saved or shared notebook."""
    pictures = [(chart, b64encode(chart.render("svg")).decode()) for chart in _charts(result) if chart]
    table = result.table
    return template("notebook.html").render(
        result=result, pictures=pictures, rows=table.head(SHOWN_ROWS), total=len(table)
    )


def _charts(result: object) -> list[Chart | None]:
    match result:
        case Communities():
            return [camps_report(result)[0].chart]
        case Change():
            return [change_report(result)[0].chart]
        case Ambiguity():
            return [ambiguity_report(result)[0].chart]
        case Benchmark():
            return [curves_chart(result.curves, "ami")]
    return [chart for part in getattr(result, "answers", {}).values() for chart in _charts(part)]
