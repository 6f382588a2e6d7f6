"""Choosing the best of a server's routes."""

import logging
from collections.abc import Sequence

from quizharness.backends.faults import Denied, Fault, Transient
from quizharness.backends.probe import ASKED, Findings, closer_look, first_look, trial_prompt
from quizharness.backends.route import Route
from quizharness.errors import EndpointError
from quizharness.prompts.prompt import Prompt
from quizharness.quiz.model import Question

log = logging.getLogger("quizharness")


class NoRoute(EndpointError):
    """The server refuses every route that was tried."""


async def best_of(routes: Sequence[Route], sample: Question | None) -> Findings:
    """The first route with sound logprobs, or else the best that answers at all."""
    with routes[0].transport.probing():
        best = await _compare(routes, sample)
        try:
            await closer_look(best)
        except Fault as fault:
            raise _nothing_works(routes, [fault]) from None
    return best


async def _compare(routes: Sequence[Route], sample: Question | None) -> Findings:
    working: dict[Route, Findings] = {}
    faults: dict[Route, Fault | Denied] = {}

    async def until_sound(some: Sequence[Route], asked: Prompt) -> bool:
        for route in some:
            try:
                found = working[route] = await first_look(route, asked)
            except (Fault, Denied) as fault:
                faults[route] = fault
                continue
            faults.pop(route, None)
            if found.step and not found.templated:
                return True
        return False

    asked = ASKED
    # Before settling for sampling, or giving up, see whether the probe's question is to blame.
    if not await until_sound(routes, asked) and sample and sample.options:
        asked = trial_prompt(sample.text, [option.text for option in sample.options])
        await until_sound([r for r in routes if r not in working or working[r].inconclusive], asked)
    if not working:
        raise _nothing_works(routes, list(faults.values()))
    # The server is now known to be up, so a route that only seemed down gets another chance.
    for route in [route for route, fault in faults.items() if isinstance(fault, Transient)]:
        await until_sound([route], asked)
        if route in faults:
            log.warning("The server's %s route keeps failing: %s", route.kind, faults[route])
    return max((working[r] for r in routes if r in working), key=lambda findings: findings.rank)


def _nothing_works(routes: Sequence[Route], faults: Sequence[Fault | Denied]) -> EndpointError:
    for fault in faults:
        if isinstance(fault, Denied):
            return fault
    reasons = "\n".join(dict.fromkeys(f"  {fault}" for fault in faults))
    error = EndpointError if any(isinstance(fault, Transient) for fault in faults) else NoRoute
    return error(
        f"{routes[0].transport.address.base} does not complete a short test prompt:\n{reasons}\n"
        "Check --api and --model, and that the server has a model loaded."
    )
