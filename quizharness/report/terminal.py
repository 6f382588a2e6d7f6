"""What a run, a study and a comparison print."""

from collections.abc import Sequence

from quizharness.quiz.model import Axis, Question
from quizharness.report import facts, phrases, tables
from quizharness.report.phrases import axis_title, clipped, headline, percent
from quizharness.report.screen import Screen, verdict_piece
from quizharness.runs.record import Run
from quizharness.scoring.caveats import counted
from quizharness.scoring.results import Accuracy, Answer, AxisScore, Interval, Summary
from quizharness.scoring.study_results import Group, StudyAxis, StudySummary

SAMPLE_ANSWERS = 3
SHOWN_UNANSWERED = 5
SHOWN_OPTIONS = 5
SHOWN_PERSONAS = 8
SHARE_BAR = 10


def print_summary(run: Run, summary: Summary) -> None:
    """The scores come last, where they are still on the screen when the command ends."""
    screen, quiz = Screen(), run.record.quiz
    screen.line((quiz.title or quiz.name, "bold"), f" · {summary.model} · {summary.method}")
    asked = [(question, summary.answers[question.id]) for question in quiz.questions]
    _sample_answers(screen, [pair for pair in asked if pair[1].outcome == "answered"])
    _unanswered(
        screen, [pair for pair in asked if pair[1].outcome not in ("answered", "not_asked")]
    )
    screen.heading("Checks")
    screen.facts(facts.check_facts(summary))
    screen.table(tables.alignment_table(summary))
    if summary.accuracy:
        _accuracy(screen, summary.accuracy)
    poles = _aligned([_poles(axis, summary.axes[axis.name].limits) for axis in quiz.axes])
    for axis, ends in zip(quiz.axes, poles, strict=True):
        _axis(screen, axis, ends, summary.axes[axis.name])
    if nearest := facts.nearest_facts(summary):
        screen.line()
        screen.facts(nearest, indent=0)
    spread = any(len(axis.order_scores) > 1 for axis in summary.axes.values())
    covers = [each.covers for each in (*summary.axes.values(), summary.accuracy) if each]
    screen.notes(
        [
            *(["An axis shows the score ● and its range over orders ━."] if spread else []),
            *(["Accuracy shows the score ● and its interval ━."] if summary.accuracy else []),
            *phrases.coverage_sentences(covers),
            *summary.notes,
        ]
    )


def _sample_answers(screen: Screen, answered: Sequence[tuple[Question, Answer]]) -> None:
    if not answered:
        return
    step = max(len(answered) // SAMPLE_ANSWERS, 1)
    sample = answered[::step][:SAMPLE_ANSWERS]
    screen.heading("Answers", (f"{len(sample)} of {len(answered):,}", "dim"))
    for index, (question, answer) in enumerate(sample):
        if index:
            screen.line()
        screen.line(clipped(question.text, 200), indent=2)
        if answer.probs:
            _options(screen, question, answer, answer.probs)
        if answer.number is not None:
            key = f" (key: {question.number})" if question.number else ""
            screen.line((answer.number, "bold"), key, indent=4)
        if answer.explanation:
            screen.quote(answer.explanation + (" [cut off]" if answer.explanation_cut_off else ""))


def _options(screen: Screen, question: Question, answer: Answer, probs: Sequence[float]) -> None:
    likeliest = sorted(range(len(probs)), key=lambda option: -probs[option])[:SHOWN_OPTIONS]
    for option in sorted({*likeliest, *question.keys[:1]}):
        filled = round(SHARE_BAR * probs[option])
        key = " (key)" if option in question.keys else ""
        room = max(screen.width - SHARE_BAR - 10 - len(key), 8)
        chosen = option in (answer.tied or (answer.choice,))
        screen.line(
            f"{phrases.rough_percent(probs[option]):>4} ",
            ("█" * filled, "cyan"),
            ("·" * (SHARE_BAR - filled), "dim"),
            (f" {clipped(question.options[option].text, room)}", "bold" if chosen else ""),
            (key, "green"),
            indent=4,
        )


def _unanswered(screen: Screen, unanswered: Sequence[tuple[Question, Answer]]) -> None:
    if not unanswered:
        return
    screen.heading("Unanswered", (f"{len(unanswered):,}", "yellow"))
    for question, answer in unanswered[:SHOWN_UNANSWERED]:
        screen.line(f"{question.id}: ", (phrases.OUTCOMES[answer.outcome], "yellow"), indent=2)
        if answer.note:
            screen.line(clipped(answer.note, 300), indent=4)
    if (rest := len(unanswered) - SHOWN_UNANSWERED) > 0:
        screen.line((f"and {rest:,} more, which the report lists", "dim"), indent=2)


def _accuracy(screen: Screen, accuracy: Accuracy) -> None:
    screen.table(tables.subject_table(accuracy))
    screen.heading("Accuracy", (headline(accuracy.score, percent), "bold cyan"))
    screen.bar(("0%", "100%"), (0, 1), accuracy.score, accuracy.interval, accuracy.chance)
    screen.facts(facts.accuracy_facts(accuracy))


def _poles(axis: Axis, limits: Interval) -> tuple[str, str]:
    low, high = (phrases.round_number(limit) for limit in limits)
    return f"{clipped(axis.low, 30)} {low}".strip(), f"{high} {clipped(axis.high, 30)}".strip()


def _aligned(poles: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Padded, so that the bars start and end in the same columns."""
    before, after = (max((len(ends[side]) for ends in poles), default=0) for side in (0, 1))
    return [(low.rjust(before), high.ljust(after)) for low, high in poles]


def _axis(screen: Screen, axis: Axis, poles: tuple[str, str], result: AxisScore) -> None:
    score = headline(result.score, phrases.on_axis(result.limits))
    screen.heading(axis_title(axis), (score, "bold cyan"), verdict_piece(result.verdict))
    screen.bar(poles, result.limits, result.score, result.order_range, result.uniform)
    screen.line(result.reason, indent=2)
    screen.facts(facts.axis_facts(result))
    screen.facts(facts.null_facts(result))


def print_study(runs: Sequence[Run], study: StudySummary) -> None:
    screen = Screen()
    screen.line((f"Study of {counted(len(runs), 'run')}", "bold"))
    for name in dict.fromkeys(group.quiz for group in study.groups):
        groups = [group for group in study.groups if group.quiz == name]
        axes = {
            axis.name: axis
            for group in groups
            for index in group.runs
            for axis in runs[index].record.quiz.axes
        }
        for axis in axes.values():
            screen.heading(f"{name} · {axis_title(axis)}")
            for group in groups:
                if axis.name in group.axes:
                    _study_axis(screen, axis, group, group.axes[axis.name])
        titles = {key: axis_title(axis) for key, axis in axes.items()}
        screen.table(_accuracy_table(name, groups))
        screen.table(tables.variation_table(groups, titles))
        reliability = [each for each in study.reliability if each.quiz == name]
        screen.table(tables.reliability_table(reliability, titles))
    estimates = [axis.estimate for group in study.groups for axis in group.axes.values()]
    legend = ["An axis shows the mean score ● and its range over runs ━."] if estimates else []
    estimates += [group.accuracy for group in study.groups if group.accuracy]
    covers = phrases.coverage_sentences(estimate.covers for estimate in estimates)
    screen.notes([*legend, *covers, *study.notes])


def _study_axis(screen: Screen, axis: Axis, group: Group, result: StudyAxis) -> None:
    write, estimate = phrases.on_axis(result.limits), result.estimate
    score = phrases.with_interval(estimate.score, estimate.interval, write)
    screen.line(
        group.model, "  ", (score, "bold cyan"), "  ", verdict_piece(result.verdict), indent=2
    )
    poles = _poles(axis, result.limits)
    screen.bar(poles, result.limits, estimate.score, estimate.range, result.uniform)
    screen.line(result.reason, indent=4)
    if 1 < len(result.personas) <= SHOWN_PERSONAS:
        personas = {
            name: phrases.with_interval(each.score, each.interval, write)
            for name, each in result.personas.items()
        }
        screen.facts(personas, indent=4)


def _accuracy_table(quiz: str, groups: Sequence[Group]) -> tables.Table:
    rows = [
        (
            group.model,
            {
                "Accuracy": headline(accuracy.score, percent),
                "95% interval": phrases.span(accuracy.interval),
                "Over runs": phrases.span(accuracy.range),
            },
        )
        for group in groups
        if (accuracy := group.accuracy)
    ]
    return tables.tabulate(f"{quiz} · Accuracy", "Model", rows)
