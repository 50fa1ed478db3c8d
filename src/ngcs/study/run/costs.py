"""How long a job will take, from the CPU times in earlier manifests."""

from ngcs.study.config.plan import Plan
from ngcs.study.run import shards
from ngcs.study.run.records import read_manifest

# For a method that no manifest has timed: a fiftieth of a second on a 1,000 x 1,000 X.
_GUESS_PER_ENTRY = 2e-8
# Starting Python and importing; also about what a table or figure takes.
START_SECONDS = 1.5


class Costs:
    """Scales each method's measured CPU time by the entries of X that it has to read."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        folders = (plan.repository / "results", plan.results)
        self._timed = {
            k: v for one in folders for k, v in read_manifest(one)["experiments"].items()
        }
        self.guessed: set[str] = set()

    def seconds(self, experiment: str, shard: str) -> float:
        """CPU seconds for the methods whose part of the shard is not stored."""
        parts = shards.parts_of(shard, self._plan.digests[experiment])
        methods = [method for method, part in parts.items() if not part.is_file()]
        rates = [self._rate(experiment, one) for one in methods + [shards.DRAWING] * bool(methods)]
        entries = self._plan.designs[experiment].entries * len(shards.replicates_of(shard))
        return START_SECONDS + sum(rates) * entries

    def _rate(self, experiment: str, method: str) -> float:
        """From this experiment, or else the one that it extends, or else all others."""
        parent = self._plan.study.experiments[experiment].extends
        for names in ([experiment], [parent], self._timed):
            timed = [one for name, one in self._timed.items() if name in names]
            if timed := [one for one in timed if method in one["cpu_seconds"]]:
                seconds = sum(one["cpu_seconds"][method] for one in timed)
                return seconds / sum(one["entries"] for one in timed)
        self.guessed |= {method} - {shards.DRAWING}
        return _GUESS_PER_ENTRY


def in_words(seconds: float) -> str:
    """
    Examples
    --------
    >>> in_words(42.3), in_words(200), in_words(9000)
    ('42 s', '3 min', '2.5 h')
    """
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
