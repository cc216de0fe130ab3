"""Which test process runs which files. It is the same in every run, so a failure of order comes again."""

from collections import Counter
from functools import cached_property

from xdist.scheduler import LoadFileScheduling

# Each of these shares servers that every process would otherwise start for itself.
_TOGETHER = {"team": "team", "/mirror/": "mirror"}
# Rough seconds for one test, by the first part of its id that is here. They only even out the shares.
_SECONDS = {
    "/test_fuzzing.py": 90,
    "/test_every_way_in.py": 90,
    "::test_an_install_from": 40,
    "::test_a_wheel_holds": 40,
    "/test_released_accounts.py": 30,
    "/test_deployment.py": 12,
    "/test_peer.py": 12,
    "/webview/": 6,
    "/manual/": 0.1,
    "/test_pages.py": 6,
    "/dashboard/": 5,
    "/operations/": 5,
    "/server/test_lifecycle.py": 5,
    "/bench/test_runs.py": 3,
    "/maestro/test_commands.py": 8,
    "/doctor/": 4,
    "team.py": 4,
    "/team/": 5,
    "/runs/": 2.5,
    "/mirror/": 2,
    "/accounts/": 2,
    "/evidence/": 2,
    "/recording/": 2,
    "/devices/": 0.1,
    "/flows/": 0.1,
    "/cli/": 0.1,
    "/test_masker.py": 0.1,
    "/test_secrets.py": 0.1,
    "/test_patterns.py": 0.1,
    "/network/test_masking.py": 0.1,
    "/device_setup/": 0.5,
    "": 1,
}


def _unit_of(nodeid):
    file = nodeid.partition("::")[0]
    return next((unit for part, unit in _TOGETHER.items() if part in file), file)


class FixedShares(LoadFileScheduling):
    @cached_property
    def _share_of_unit(self):
        costs, loads, shares = Counter(), [0] * self.numnodes, {}
        for nodeid in sorted(self.collection):
            costs[_unit_of(nodeid)] += next(seconds for part, seconds in _SECONDS.items() if part in nodeid)
        for unit, cost in costs.most_common():
            shares[unit] = lightest = loads.index(min(loads))
            loads[lightest] += cost
        return shares

    def _split_scope(self, nodeid):
        return str(self._share_of_unit[_unit_of(nodeid)])
