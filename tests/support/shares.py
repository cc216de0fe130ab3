"""Which test process runs which files. It is the same in every run, so a failure of order comes again."""

from collections import Counter
from functools import cached_property

from xdist.scheduler import LoadFileScheduling

# Each of these shares servers that every process would otherwise start for itself.
_TOGETHER = {"team": "team", "/mirror/": "mirror"}
# Rough seconds of CPU, by file or folder. They only even out the shares.
_SECONDS = {
    "/test_fuzzing.py": 40,
    "/test_deployment.py": 60,
    "/package/test_installing.py": 70,
    "/test_backup.py": 30,
    "/test_released_accounts.py": 30,
    "/test_every_way_in.py": 30,
    "/server/test_lifecycle.py": 35,
    "/team/test_faults.py": 45,
    "/traces/pages/": 40,
    "/bench/test_runs.py": 35,
    "/test_gaps.py": 20,
    "/test_mcp.py": 20,
    "/accounts/test_routes.py": 20,
    "/test_peer.py": 20,
    "/traces/history/": 12,
    "team": 15,
    "/test_reference.py": 22,
    "/dashboard/": 12,
    "/mirror/": 12,
    "/devices/": 2,
    "/flows/": 2,
    "": 5,
}


def _unit_of(file):
    return next((unit for part, unit in _TOGETHER.items() if part in file), file)


class FixedShares(LoadFileScheduling):
    @cached_property
    def _share_of_unit(self):
        costs, loads, shares = Counter(), [0] * self.numnodes, {}
        for file in sorted({nodeid.partition("::")[0] for nodeid in self.collection}):
            costs[_unit_of(file)] += next(seconds for part, seconds in _SECONDS.items() if part in file)
        for unit, cost in costs.most_common():
            shares[unit] = lightest = loads.index(min(loads))
            loads[lightest] += cost
        return shares

    def _split_scope(self, nodeid):
        return str(self._share_of_unit[_unit_of(nodeid.partition("::")[0])])
