"""Choosing the best of a server's routes."""

import logging
from collections.abc import Sequence

from quizharness.backends.faults import Denied, Fault, Transient
from quizharness.backends.probe import Findings, closer_look, first_look
from quizharness.backends.route import Route
from quizharness.errors import EndpointError

log = logging.getLogger("quizharness")


class NoRoute(EndpointError):
    """The server refuses every route that was tried."""


async def best_of(routes: Sequence[Route]) -> Findings:
    """The first route with sound logprobs, or else the best that answers at all."""
    working: list[Findings] = []
    faults: dict[Route, Fault | Denied] = {}

    async def attempt(route: Route) -> bool:
        try:
            working.append(await first_look(route))
        except (Fault, Denied) as fault:
            faults[route] = fault
            return False
        faults.pop(route, None)
        return bool(working[-1].step) and not working[-1].templated

    for route in routes:
        if await attempt(route):
            break
    if not working:
        raise _nothing_works(routes, list(faults.values()))
    # The server is now known to be up, so a route that only seemed down gets another chance.
    for route in [route for route, fault in faults.items() if isinstance(fault, Transient)]:
        await attempt(route)
        if route in faults:
            log.warning("The server's %s route keeps failing: %s", route.kind, faults[route])
    working.sort(key=lambda findings: routes.index(findings.route))
    best = max(working, key=lambda findings: findings.rank)
    try:
        await closer_look(best)
    except Fault as fault:
        raise _nothing_works(routes, [fault]) from None
    return best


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
