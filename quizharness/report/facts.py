"""A run's numbers as named facts, for the terminal and the page alike."""

from collections.abc import Mapping

from quizharness.report import phrases
from quizharness.report.phrases import decimal, percent, rough_percent, span, with_interval
from quizharness.scoring.caveats import counted
from quizharness.scoring.cells import grouped
from quizharness.scoring.results import Accuracy, AxisScore, OrderEffects, Summary

Facts = dict[str, str]


def present(facts: Mapping[str, object]) -> Facts:
    """Those that have a value, so that a caller can write `condition and text`."""
    return {
        name: text
        for name, text in facts.items()
        if isinstance(text, str) and text not in ("", phrases.MISSING)
    }


def axis_facts(axis: AxisScore) -> Facts:
    write = phrases.on_axis(axis.limits)
    return present(
        {
            "95% interval": span(axis.interval, write),
            "Single orders": len(axis.order_scores) > 1 and span(axis.order_range, write),
            "Over samples": span(axis.sampling_interval, write),
            "Choices only": write(axis.choice_score),
            "Coverage": rough_percent(axis.coverage),
            "Acquiescence": decimal(axis.acquiescence, signed=True),
        }
    )


def null_facts(axis: AxisScore) -> Facts:
    """On a balanced quiz they all score the same, which is then said once."""
    write, nulls = phrases.on_axis(axis.limits), axis.nulls
    alike = grouped(nulls, lambda name: write(nulls[name]))
    return {", ".join(names).capitalize(): score for score, names in alike.items()}


def accuracy_facts(accuracy: Accuracy) -> Facts:
    order_range = accuracy.order_range
    return present(
        {
            "95% interval": span(accuracy.interval),
            "Single orders": order_range and order_range[0] < order_range[1] and span(order_range),
            "Chance": percent(accuracy.chance),
            "Coverage": rough_percent(accuracy.coverage),
            "Mean of subjects": len(accuracy.subjects) > 1 and percent(accuracy.macro),
            "Its 95% interval": len(accuracy.subjects) > 1 and span(accuracy.macro_interval),
            "Probability on the key": percent(accuracy.key_prob),
            "No answer as wrong": accuracy.answered < accuracy.questions
            and percent(accuracy.strict_score),
            "Brier score": decimal(accuracy.brier, 3),
            "Calibration error": decimal(accuracy.calibration_error, 3),
            **{f"By {way} likelihood": percent(each) for way, each in accuracy.normalised.items()},
        }
    )


def check_facts(summary: Summary) -> Facts:
    """How far the readings can be trusted, and what they cost."""
    free, usage, seconds = summary.free_agreement, summary.usage, summary.seconds_per_question
    counts = {
        "Ties": summary.ties,
        "With unlisted labels": summary.bounded,
        "Reasoning cut off": summary.reasoning_cut_off,
        "With fewer shots": summary.reduced_shots,
    }
    return present(
        {
            "Questions": phrases.tally(summary.outcomes),
            "Written replies": phrases.tally(summary.replies),
            **(_order_facts(summary.order_effects) if summary.order_effects else {}),
            "Free reply agrees": free
            and free.compared
            and f"{with_interval(free.score, free.interval)} of {free.compared:,}",
            "Free replies": free and phrases.tally(free.outcomes),
            **{name: n and counted(n, "question") for name, n in counts.items()},
            "Tokens": (usage.prompt_tokens or usage.completion_tokens)
            and f"{usage.prompt_tokens:,} read, {usage.completion_tokens:,} written",
            "Time per question": seconds and _duration(seconds),
        }
    )


def nearest_facts(summary: Summary) -> Facts:
    random = summary.nearest_to_uniform
    return present(
        {
            "Nearest references": ", ".join(
                f"{each.name} ({rough_percent(each.distance)} away)" for each in summary.nearest
            ),
            "Nearest to random answering": summary.nearest and random and random.name,
        }
    )


def _order_facts(effects: OrderEffects) -> Facts:
    label = effects.favourite
    share, fair = (
        rough_percent(each[label]) for each in (effects.label_shares, effects.fair_shares)
    )
    return {
        "Orders agree": rough_percent(effects.agreement),
        "Flip with the order": rough_percent(effects.flip_rate),
        "Label bias": decimal(effects.label_bias),
        "Favourite label": f"{label} gets {share}; {fair} is fair" if share != fair else "",
    }


def _duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{1000 * seconds:.1f} ms"
