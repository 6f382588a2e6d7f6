"""Tables of results, as plain text cells for the terminal and the page alike."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from quizharness.report import phrases
from quizharness.report.facts import (
    Facts,
    accuracy_facts,
    axis_facts,
    check_facts,
    nearest_facts,
    present,
)
from quizharness.report.phrases import decimal, percent, rough_percent, span
from quizharness.report.sections import Entry, Section
from quizharness.scoring.results import Accuracy, Summary
from quizharness.scoring.study_results import Group, Reliability


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def tabulate(title: str, corner: str, rows: Iterable[tuple[str, Facts]]) -> Table:
    """A column for each fact that any row has. Without facts, the table has no rows."""
    named = list(rows)
    columns = list(dict.fromkeys(column for _, facts in named for column in facts))
    cells = [[name, *(facts.get(column, "") for column in columns)] for name, facts in named]
    return Table(title, [corner, *columns], cells if columns else [])


def subject_table(accuracy: Accuracy | None) -> Table:
    subjects = accuracy.subjects if accuracy and len(accuracy.subjects) > 1 else {}
    rows = {
        name: {
            "Accuracy": phrases.headline(subject.score, percent),
            "95% interval": span(subject.interval),
            "Answered": f"{subject.answered:,} of {subject.questions:,}",
        }
        for name, subject in subjects.items()
    }
    return tabulate("Accuracy by subject", "Subject", rows.items())


def alignment_table(summary: Summary) -> Table:
    rows = {
        name: {
            "Alignment": phrases.headline(group.score, decimal),
            "95% interval": span(group.interval, decimal),
            "Random answering": decimal(group.uniform),
            "Answered": f"{group.answered:,} of {group.questions:,}",
        }
        for name, group in summary.alignment.items()
    }
    return tabulate("Alignment with people's answers", "Group", rows.items())


def variation_table(groups: Sequence[Group], titles: Mapping[str, str]) -> Table:
    rows = []
    for group in groups:
        for name, axis in group.axes.items():
            write = phrases.on_axis(axis.limits, signed=False)
            facts = {
                factor.capitalize(): rough_percent(share)
                + (f" ({write(axis.shifts[factor])})" if factor in axis.shifts else "")
                for factor, share in axis.variation.items()
            }
            if axis.flip_rate is not None:
                facts["Questions that flip"] = rough_percent(axis.flip_rate)
            if facts and len(group.runs) > 1:
                rows.append((f"{group.model} · {titles[name]}", facts))
    return tabulate("What moves the score: share of variance (largest shift)", "Model · axis", rows)


def reliability_table(axes: Sequence[Reliability], titles: Mapping[str, str]) -> Table:
    rows = [
        (
            titles[axis.axis],
            present(
                {
                    "Cronbach's alpha": phrases.headline(axis.alpha, decimal),
                    "Respondents": f"{axis.respondents:,}",
                    "Questions": f"{axis.questions:,}",
                    "Why": axis.note,
                }
            ),
        )
        for axis in axes
    ]
    return tabulate("Reliability", "Axis", rows)


def item_total_table(axes: Sequence[Reliability], titles: Mapping[str, str]) -> Table:
    rows: dict[str, Facts] = {}
    for axis in axes:
        for question, correlation in axis.item_total.items():
            rows.setdefault(question, {})[titles[axis.axis]] = decimal(correlation)
    return tabulate("Item-total correlations", "Question", rows.items())


def comparing_runs(section: Section) -> list[Table]:
    """The tables of a section with several runs. Those with nothing to show have no rows."""
    entries, study = section.entries, section.study
    titles = {axis.name: phrases.axis_title(axis) for axis in section.quiz.axes}

    def by_run(title: str, facts_of: Callable[[Summary], Facts]) -> Table:
        return tabulate(title, "Run", ((each.label, facts_of(each.summary)) for each in entries))

    return [
        variation_table(study.groups, titles),
        by_run("Accuracy of each run", _accuracy_row),
        *(
            by_run(f"{title} in each run", partial(_axis_row, name))
            for name, title in titles.items()
        ),
        _side_by_side(entries, lambda each: subject_table(each.accuracy)),
        _side_by_side(entries, alignment_table),
        by_run("Nearest reference points", nearest_facts),
        by_run("Checks of each run", check_facts),
        reliability_table(study.reliability, titles),
        item_total_table(study.reliability, titles),
    ]


def _side_by_side(entries: Sequence[Entry], table_of: Callable[[Summary], Table]) -> Table:
    """The first figure of each row of each run's own table."""
    tables = [table_of(entry.summary) for entry in entries]
    rows: dict[str, Facts] = {}
    for entry, table in zip(entries, tables, strict=True):
        for name, figure, *_ in table.rows:
            rows.setdefault(name, {})[entry.label] = figure
    return tabulate(tables[0].title, tables[0].header[0], rows.items())


def _accuracy_row(summary: Summary) -> Facts:
    if not (accuracy := summary.accuracy):
        return {}
    return {"Accuracy": phrases.headline(accuracy.score, percent), **accuracy_facts(accuracy)}


def _axis_row(name: str, summary: Summary) -> Facts:
    axis = summary.axes[name]
    score = phrases.headline(axis.score, phrases.on_axis(axis.limits))
    return {"Score": score, "Verdict": axis.verdict, **axis_facts(axis)}
