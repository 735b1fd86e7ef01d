"""What the service holds after each step, and whether any of it keeps growing."""

import collections
import contextlib
import statistics

import psutil
import subject
from steps import CONTROL

MB = 1_000_000
# A measure may rise by a twentieth, and by this much: pools and caches fill at their own pace.
SLACK = {"memory": MB, "descriptors": 4, "processes": 4, "files": 4, "bytes": MB}
FEWEST_SAMPLES = 12

# The stated bounds of the logs, which a soak is too short to fill.
LOG_BYTES = 11 * 2**20
ENDED_REPLICAS = 100  # And as many workers.
DELETED_CLUSTERS = 10


class Footprint:
    def __init__(self, muster):
        self._muster = muster
        self._samples = collections.defaultdict(list)  # By holder and measure.
        self._pids = {}
        self._past_bounds = set()

    def sample(self):
        status = self._muster.status()
        for role in CONTROL:
            self._sample_process(role, psutil.Process(status[f"{role}_pid"]))
        for replica in subject.replicas(status):
            if replica["app"] == "steady":
                process = psutil.Process(replica["pid"])
                self._sample_process(replica["deployment"], process)
                self._sample_process(f"{replica['deployment']}'s runner", process.parent())

        processes = len(self._muster.processes())
        state = _sizes(self._muster.state_dir)
        logs = {path: state.pop(path) for path in list(state) if path.parts[0] == "logs"}
        self._samples["service", "processes"].append(processes)
        self._samples["state", "files"].append(len(state))
        self._samples["state", "bytes"].append(sum(state.values()))
        self._past_bounds |= _past_bounds(logs, processes)

    def faults(self):
        """Prints the middle and the last third of each measure, and returns what grew too much."""
        faults = sorted(self._past_bounds)
        for (holder, measure), samples in self._samples.items():
            if len(samples) < FEWEST_SAMPLES:
                print(f"{holder}, {measure}: too few samples to judge")
                continue
            third = len(samples) // 3
            early, late = map(statistics.median, (samples[third:-third], samples[-third:]))
            print(line := f"{holder}, {measure}: {early:,.0f}, then {late:,.0f}")
            if late > 1.05 * early + SLACK[measure]:
                faults.append(f"{line}, in {samples}")
        return faults

    def _sample_process(self, role, process):
        """Only one life counts, since a restart would hide a leak."""
        is_new = self._pids.get(role) != process.pid
        self._pids[role] = process.pid
        memory = process.memory_info()
        # Less the pages of files, which come and go with the kernel's cache.
        measures = {"memory": memory.rss - memory.shared, "descriptors": process.num_fds()}
        for measure, value in measures.items():
            if is_new:
                self._samples[role, measure].clear()
            self._samples[role, measure].append(value)


def _sizes(folder):
    sizes = {}
    for path in folder.rglob("*"):
        with contextlib.suppress(FileNotFoundError):
            if not path.is_dir():
                sizes[path.relative_to(folder)] = path.stat().st_size
    return sizes


def _past_bounds(logs, processes):
    def owners(folder):
        return {path.parts[2].partition(".")[0] for path in logs if path.parts[1] == folder}

    workers = {owner for owner in owners("replicas") if owner.startswith("worker-")}
    bounds = {
        "bytes in a log": (max(logs.values()), LOG_BYTES),
        "workers' logs": (len(workers), ENDED_REPLICAS + processes),
        "replicas' logs": (len(owners("replicas") - workers), ENDED_REPLICAS + processes),
        "clusters' logs": (len(owners("clusters")), DELETED_CLUSTERS + 1),
    }
    return {
        f"{found} {what}, not 1 to {most}"
        for what, (found, most) in bounds.items()
        if not 0 < found <= most
    }
