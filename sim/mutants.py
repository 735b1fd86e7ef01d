"""Shows that the simulator can fail: plants one bug at a time in a copy of the source.

Run it with `make sim-mutants`. Each bug must end in a violation that fits it.
"""

import dataclasses
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SEEDS = 3000


@dataclasses.dataclass(frozen=True)
class Mutant:
    bug: str
    file: str
    sound: str  # Occurs exactly once in the file.
    planted: str
    violation: str  # A regular expression.
    program: str = "muster-sim"


MUTANTS = [
    Mutant(
        bug="act before storing",
        file="src/core/outbox.h",
        sound="if (!writes.empty()) commit(std::move(writes));",
        planted="for (Command& early : std::exchange(commands, {})) run(std::move(early));\n"
        "    commit(std::move(writes));",
        violation="is reserved before it is stored",
    ),
    Mutant(
        bug="initialise a survivor with no rank",
        file="src/core/cluster.cpp",
        sound="if (std::holds_alternative<protocol::ReservationGone>(event)) {",
        planted="if (std::holds_alternative<protocol::RunnerReported>(event)) {"
        "turn.Run(SendOrders{.epoch = epoch, .orders = {.term = state.term}});"
        "} else if (std::holds_alternative<protocol::ReservationGone>(event)) {",
        violation="is told rank 0, but its record says",
    ),
    Mutant(
        bug="kill a slow starter at recovery",
        file="src/core/recovery.cpp",
        sound="if (slot.successor && slot.successor->lost)",
        planted="if (slot.successor && (slot.successor->lost || slot.successor->Held()))",
        violation="is stopped though it is healthy and wanted",
    ),
    Mutant(
        bug="delete a callee ahead of its callers",
        file="src/core/composition.cpp",
        sound="wanted || !needed_by(CallGraph::Callers::kPresent) ||",
        planted="wanted || !needed_by(CallGraph::Callers::kWanted) ||",
        violation="is deleted while its caller",
    ),
    Mutant(
        bug="give a successor a fresh rank",
        file="src/core/orders.cpp",
        sound=".rank = slot.ranks.first + number,",
        planted=".rank = number + (slot.serving && slot.IsSuccessor(gang)"
        "? scope.deployment.WantedReplicas() : slot.ranks.first),",
        violation=r"is told rank \d+, but its record says",
    ),
    Mutant(
        bug="obey a stale controller",
        file="src/protocol/fence.h",
        sound="if (term < highest_) return false;",
        planted="if (term < highest_) return true;",
        violation="VIOLATION",  # It can do almost any harm.
    ),
    Mutant(
        bug="stop a replica before its requests end",
        file="src/core/routes.cpp",
        sound="return gateway.second.draining.contains(epoch);",
        planted="return gateway.second.draining.contains(-epoch);",
        violation="is signalled within its grace time",
    ),
    Mutant(
        bug="go on replacing after a halt",
        file="src/core/marks.cpp",
        sound="|| deployment.record.halted;",
        planted=";",
        violation="P6: gang",
    ),
    Mutant(
        bug="launch an exclusive rank beside its earlier holder",
        file="src/core/orders.cpp",
        sound="!other->AllIn(Phase::kExited)",
        planted="!other->exit.stop_within",
        violation="hold one exclusive rank at once",
    ),
    Mutant(
        bug="route to a gang once its leader is ready",
        file="src/core/slot.cpp",
        sound="successor.AllIn(protocol::Phase::kReady)",
        planted="successor.Held() && successor.members.front().In(protocol::Phase::kReady)",
        violation="is routed before all of it is ready",
    ),
    Mutant(
        bug="launch a member ahead of the barrier",
        file="src/core/orders.cpp",
        sound="slot.successor->AllHeard() &&",
        planted="",
        violation="runs user code before all of its runners are there",
    ),
    Mutant(
        bug="free a gang's room when its first member ends",
        file="src/core/gang.cpp",
        sound="bool Gang::Ended() const {",
        planted="bool Gang::Ended() const { if (lost) return true;",
        violation="goes before its last member|is signalled within its grace time",
    ),
    Mutant(
        bug="leave a leaked reservation booked",
        file="src/core/recovery.cpp",
        sound="unclaimed.held) AddStray(turn, epoch);",
        planted="unclaimed.held) std::ignore = epoch;",
        violation="has leaked|has two holders|outlives|exclusive rank",
    ),
    Mutant(
        bug="shrink a cluster before its traffic has",
        file="src/core/service/upgrade.cpp",
        sound="!is.SplitConfirmed()",
        planted="share < 0",
        violation="shrinks to",
        program="muster-service-sim",
    ),
    Mutant(
        bug="move traffic to a cluster that is not ready",
        file="src/core/service/upgrade.cpp",
        sound="!ready || !interval_over()",
        planted="!interval_over()",
        violation="before it is ready",
        program="muster-service-sim",
    ),
    Mutant(
        bug="count waiting for room as ill health",
        file="src/core/service/memory.h",
        sound="Failing() && !waits_for_room",
        planted="Failing()",
        violation="without a cause",
        program="muster-service-sim",
    ),
    Mutant(
        bug="count the time of a frozen operator",
        file="src/core/service/memory.cpp",
        sound="!wake_at || now <= *wake_at",
        planted="!wake_at || now > Time()",
        violation="without a cause",
        program="muster-service-sim",
    ),
    Mutant(
        bug="fail over without end",
        file="src/core/service/failover.cpp",
        sound="AttemptsSpent(is) || is.Crowded()",
        planted="is.Crowded()",
        violation="too many attempts",
        program="muster-service-sim",
    ),
    Mutant(
        bug="retry a failed upgrade unasked",
        file="src/core/service/upgrade.cpp",
        sound="is.fleet.upgrade_failure.empty()",
        planted="true",
        violation="tried again unasked",
        program="muster-service-sim",
    ),
    Mutant(
        bug="leave traffic with a cluster that is down",
        file="src/core/service/upgrade.cpp",
        sound="turn.fleet.pending_percent > 0",
        planted="turn.fleet.pending_percent > 100",
        violation="no ready cluster",
        program="muster-service-sim",
    ),
    Mutant(
        bug="stop a cluster before its requests end",
        file="src/core/service/retirement.cpp",
        sound="*requests > 0",
        planted="*requests < 0",
        violation="within its grace time",
        program="muster-service-sim",
    ),
    Mutant(
        bug="wait for ever for a hung controller",
        file="src/core/service/retirement.cpp",
        sound="watch.fault || turn.Reached(*cluster.retirement.deadline)",
        planted="!cluster.retirement.deadline",
        violation="leaks",
        program="muster-service-sim",
    ),
]


def simulate(copy: Path, program: str) -> subprocess.CompletedProcess[str]:
    build = ["cmake", "--build", "--preset", "release", "--target", program]
    built = subprocess.run(build, cwd=copy, capture_output=True, text=True, check=False)
    if built.returncode != 0:
        sys.exit(built.stdout + built.stderr)
    run = [copy / "build/release/bin" / program, "--seeds", str(SEEDS)]
    return subprocess.run(run, capture_output=True, text=True, check=False)


def is_caught(mutant: Mutant, copy: Path) -> bool:
    path = copy / mutant.file
    source = path.read_text()
    path.write_text(source.replace(mutant.sound, mutant.planted))
    result = simulate(copy, mutant.program)
    path.write_text(source)
    verdict = " ".join(result.stdout.splitlines()[-2:])
    caught = result.returncode != 0 and re.search(mutant.violation, verdict) is not None
    print(f"{'caught' if caught else 'MISSED'}: {mutant.bug}\n    {verdict}", flush=True)
    return caught


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        made = shutil.ignore_patterns(".*", "build", "dist", "node_modules")
        shutil.copytree(ROOT, copy, symlinks=True, ignore=made, dirs_exist_ok=True)
        configure = ["cmake", "--preset", "release", "-DMUSTER_UNITY=OFF"]  # A bug is in one file.
        subprocess.run(configure, cwd=copy, stdout=subprocess.DEVNULL, check=True)
        for program in sorted({mutant.program for mutant in MUTANTS}):
            if simulate(copy, program).returncode != 0:
                sys.exit(f"{program} fails with no bug planted.")
        missed = [mutant for mutant in MUTANTS if not is_caught(mutant, copy)]
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
