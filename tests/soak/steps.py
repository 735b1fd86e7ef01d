"""What the soak does to the service. Each step leaves it settled, at the size that it had."""

import dataclasses
import itertools
import os
import select
import signal
import time

import psutil
import subject
from traffic import Kill

from harness import PATIENCE_S

CONTROL = ("operator", "controller", "gateway")


class Steps:
    def __init__(self, muster, traffic, dice):
        self.interrupts_changes = False  # By killing a process of CONTROL in the midst of half.
        self._muster, self._traffic, self._dice = muster, traffic, dice
        self._wish = subject.Wish()
        self._fresh = itertools.count(1)

    def update(self):
        self._change(version=next(self._fresh))

    def reconfigure(self):
        before = self._replica_ids()
        self._change(setting=next(self._fresh))
        assert self._replica_ids() == before, "a new user_config replaced replicas"

    def roll_back(self):
        earlier = self._wish
        self.update()
        self._muster.cli("rollback")
        self._wish = earlier
        self._see_through()

    def release_broken_code(self):
        earlier = self._wish
        self._deploy(version=next(self._fresh), is_broken=True)
        self._muster.wait_for_status("DEPLOY_FAILED", "chain")
        self._traffic.check()
        self._change(version=earlier.version, is_broken=False)

    def scale(self):
        earlier, pick = self._wish, self._dice.randint
        self._change(fronts=pick(1, 4), backs=pick(1, 4), gangs=pick(1, 2))
        self._change(fronts=earlier.fronts, backs=earlier.backs, gangs=earlier.gangs)

    def drain(self):
        node = self._dice.choice(subject.DRAINABLE)
        self._muster.cli("node", "drain", node)
        self._see_through(lambda status: all(r["node"] != node for r in subject.replicas(status)))
        self._muster.cli("node", "undrain", node)

    def upgrade(self):
        old = self._muster.status()["cluster"]
        self._deploy(pods=next(self._fresh), is_incremental=self._dice.random() < 0.5)
        self._see_through(lambda status: status["cluster"] != old)

    def kill_operator(self):
        self._kill_and_lose_nothing("operator")

    def kill_controller(self):
        self._kill_and_lose_nothing("controller")

    def kill_gateway(self):
        self._kill_and_lose_nothing("gateway")

    def kill_replica(self):
        """Or its runner. Only it and its gang are replaced."""
        before = subject.replicas(self._muster.status())
        victim = self._dice.choice([r for r in before if r["app"] != "steady"])
        pids = [victim["pid"]]
        if self._dice.random() < 0.5:
            pids.insert(0, psutil.Process(victim["pid"]).ppid())
        path = {"Front": "/chain", "Back": "/chain/handle", "Shard": "/gang"}[victim["deployment"]]
        self._kill(*pids, paths=(path,))
        self._settle(lambda status: all(r["pid"] not in pids for r in subject.replicas(status)))
        lost = [r for r in before if r == victim or r["app"] == victim["app"] == "gang"]
        survivors = {r["replica_id"] for r in before if r not in lost}
        assert self._replica_ids() & {r["replica_id"] for r in before} == survivors, victim

    def kill_worker(self):
        """Its task is retried, so nothing may fail."""
        pid = self._traffic.last_reply["/chain/task"]["worker"]
        if pid in (process.pid for process in self._muster.processes()):
            self._kill(pid)
        self._settle()

    def _change(self, **fields):
        self._deploy(**fields)
        self._see_through()

    def _deploy(self, **fields):
        self._wish = dataclasses.replace(self._wish, **fields)
        self._muster.cli("deploy", subject.write_manifest(self._muster, self._wish))

    def _see_through(self, is_done=lambda status: True):
        if self.interrupts_changes and self._dice.random() < 0.5:
            time.sleep(self._dice.uniform(0, 2))
            self._kill_control(self._dice.choice(CONTROL))
        self._settle(is_done)

    def _settle(self, is_done=lambda status: True):
        subject.wait_until_settled(self._muster, self._wish, is_done)
        self._traffic.check()
        front, shard = (self._traffic.last_reply[path] for path in ("/chain/plain", "/gang"))
        serving = front["version"], shard["version"], front["setting"]
        assert serving == (self._wish.version, self._wish.version, self._wish.setting), serving

    def _kill_and_lose_nothing(self, role):
        before = self._replica_ids()
        self._kill_control(role)
        self._settle()
        assert self._replica_ids() == before, f"the {role}'s death replaced replicas"

    def _kill_control(self, role):
        def present_pid():
            return self._muster.status()[f"{role}_pid"]

        pid = self._muster.wait_until(present_pid, f"the {role}")
        print(f"    killing the {role}")
        self._kill(pid, paths=("/",) if role == "gateway" else ())
        if role == "operator":
            self._muster.operator.wait()
            time.sleep(self._dice.uniform(0, 2))
            self._muster.start(nodes=subject.NODES)
        self._muster.wait_until(lambda: present_pid() not in (pid, None), f"another {role}")

    def _kill(self, *pids, paths=()):
        """Kills the first, and waits until the last thread of each has closed its sockets."""
        handles = [os.pidfd_open(pid) for pid in pids]
        signalled = time.monotonic()
        signal.pidfd_send_signal(handles[0], signal.SIGKILL)
        for handle in handles:
            assert select.select([handle], [], [], PATIENCE_S)[0], f"one of {pids} lives on"
            os.close(handle)
        self._traffic.kills.append(Kill(paths, signalled, time.monotonic()))

    def _replica_ids(self):
        return {replica["replica_id"] for replica in subject.replicas(self._muster.status())}
