"""Actors, on one node."""

import asyncio
import contextlib
import gc
import os
import threading

import pytest

import muster as ray
from harness import is_alive, kill, wait_for
from muster import exceptions
from task_helpers import Counter, attempt, echo, hold
from task_rig import get, node_spec, shared_service, wait_for_text

service = shared_service(node_spec("main", CPU=2))


def wait_for_end(pid):
    wait_for(lambda: not is_alive(pid), "the actor to end")


def test_calls_run_in_order_even_behind_an_argument_that_is_not_ready(journal):
    counter = Counter.remote()
    assert get([counter.add.remote() for _ in range(3000)]) == list(range(1, 3001))

    late = hold.remote(journal)
    first, second = counter.add.remote(late), counter.add.remote(1)
    journal.wait_for("holding")
    journal.add("go")
    assert get([first, second]) == [3000 + get(late), 3001 + get(late)]


def test_the_constructor_waits_for_its_arguments_and_holds_nothing_meanwhile():
    late = echo.options(num_cpus=2).remote(echo.options(num_cpus=2).remote(5))
    assert get(Counter.options(num_cpus=2).remote(late).add.remote()) == 6
    large = bytes(2 << 20)
    assert get(Counter.remote(large).add.remote(b"!")) == large + b"!"


def test_an_exception_leaves_the_actor_alive_but_one_in_the_constructor_does_not(journal):
    counter = Counter.remote()
    with pytest.raises(TypeError, match=r"Counter\.add\(\) failed"):
        get(counter.add.remote("text"))
    assert get(counter.add.remote()) == 1

    @ray.remote(max_restarts=3)
    class Broken:
        def __init__(self):
            journal.add("constructing")
            raise OSError("no weights")

    with pytest.raises(exceptions.ActorDiedError, match="OSError: no weights") as caught:
        get(Broken.remote().__ray_ready__.remote())
    assert caught.value.actor_init_failed
    assert journal.lines() == ["constructing"]
    with pytest.raises(exceptions.ActorDiedError, match="arguments"):
        get(Counter.remote(counter.add.remote("text")).add.remote())


def test_async_methods_overlap_up_to_max_concurrency():
    @ray.remote(max_concurrency=3)
    class Room:
        def __init__(self):
            self.inside = self.most = 0
            self.full = asyncio.Event()

        async def visit(self, refs):
            self.inside += 1
            self.most = max(self.most, self.inside)
            if self.inside == 3:
                self.full.set()
            await self.full.wait()
            value = await refs[0]
            self.inside -= 1
            return value

        def most_inside(self):
            return self.most

    room = Room.remote()
    assert get([room.visit.remote([ray.put(n)]) for n in range(9)]) == list(range(9))
    assert get(room.most_inside.remote()) == 3


def test_max_concurrency_gives_plain_methods_threads():
    @ray.remote(max_concurrency=3)
    class Meeting:
        def __init__(self):
            self.barrier = threading.Barrier(3)

        def meet(self):
            return self.barrier.wait()

    meeting = Meeting.remote()
    assert sorted(get([meeting.meet.remote() for _ in range(3)])) == [0, 1, 2]


def test_cancelling_methods(journal):
    @ray.remote
    class Sleeper:
        async def sleep(self):
            journal.add("asleep")
            await asyncio.Event().wait()

    sleeping = Sleeper.remote().sleep.remote()
    journal.wait_for("asleep")
    with pytest.raises(ValueError, match="force"):
        ray.cancel(sleeping, force=True)
    ray.cancel(sleeping)
    with pytest.raises(exceptions.TaskCancelledError):
        get(sleeping)

    def poll():
        journal.add("polling")
        while not ray.get_runtime_context().is_canceled():
            pass
        return "noticed"

    counter = Counter.remote()
    running, queued = counter.run.remote(poll), counter.add.remote(10)
    journal.wait_for("polling")
    ray.cancel(queued)
    with pytest.raises(exceptions.TaskCancelledError):
        get(queued)
    ray.cancel(running)
    assert get([running, counter.add.remote()]) == ["noticed", 1]


def test_an_actor_ends_with_its_last_handle_wherever_that_is(journal):
    @ray.remote
    class Keeper:
        def keep(self, handle):
            self.handle = handle

        def add(self):
            return ray.get(self.handle.add.remote())

    keeper, counter = Keeper.remote(), Counter.remote()
    pid = get(counter.run.remote(os.getpid))
    get(ray.remote(lambda to, handle: ray.get(to.keep.remote(handle))).remote(keeper, counter))
    del counter
    assert [get(keeper.add.remote()) for _ in range(20)] == list(range(1, 21))
    keeper.keep.remote(None)
    wait_for_end(pid)

    unfinished = Counter.remote().run.remote(lambda: journal.wait_for("go") or os.getpid())
    journal.add("go")
    wait_for_end(get(unfinished))


def test_a_caught_error_does_not_keep_an_actor_alive():
    def use_an_actor():
        counter = Counter.remote()
        with contextlib.suppress(TypeError):
            get(counter.add.remote("text"))
        return get(counter.run.remote(os.getpid))

    gc.disable()
    try:
        wait_for_end(use_an_actor())
    finally:
        gc.enable()


def test_a_task_can_return_an_actor_that_it_made():
    counter = get(ray.remote(lambda: Counter.remote(41)).remote())
    assert get(counter.add.remote()) == 42


def test_names_and_namespaces():
    named = Counter.options(name="tally")
    counter = named.remote(10)
    assert ray.get_actor("tally") == counter == named.options(get_if_exists=True).remote(0)
    assert get(ray.remote(lambda: ray.get(ray.get_actor("tally").add.remote())).remote()) == 11
    with pytest.raises(exceptions.ActorAlreadyExistsError, match="tally"):
        named.remote()
    with pytest.raises(ValueError, match="tally"):
        ray.get_actor("tally", namespace="other")
    other = named.options(namespace="other").remote()
    assert ray.get_actor("tally", namespace="other") == other != counter
    assert ray.util.list_named_actors() == ["tally"]

    def describe():
        context = ray.get_runtime_context()
        return context.get_actor_name(), context.current_actor

    assert get(counter.run.remote(describe)) == ("tally", counter)
    ray.kill(counter)
    assert get(named.remote().add.remote()) == 1


def test_kill_is_final_unless_it_allows_a_restart():
    counter = Counter.options(max_restarts=-1).remote()
    assert get(counter.add.remote()) == 1
    ray.kill(counter, no_restart=False)
    assert get(counter.add.remote()) == 1
    assert get(
        counter.run.remote(lambda: ray.get_runtime_context().was_current_actor_reconstructed)
    )
    ray.kill(counter)
    with pytest.raises(exceptions.ActorDiedError, match=r"ray\.kill"):
        get(counter.add.remote())


def test_a_kill_that_allows_a_restart_waits_for_an_actor_that_has_no_worker_yet():
    blocker = Counter.options(num_cpus=2).remote()
    get(blocker.add.remote())
    counter = Counter.options(num_cpus=1, max_restarts=1).remote()
    ray.kill(counter, no_restart=False)
    ray.kill(blocker)
    assert get(
        counter.run.remote(lambda: ray.get_runtime_context().was_current_actor_reconstructed)
    )


def test_a_constructor_that_keeps_crashing_is_reported(capsys, monkeypatch):
    monkeypatch.setattr("muster._tasks.notices._PATIENCE_S", 0)

    @ray.remote(max_restarts=-1)
    class Doomed:
        def __init__(self):
            os._exit(3)

    doomed = Doomed.remote()
    wait_for_text(capsys, "err", "Actor Doomed is restarting: The process exited with status 3")
    ray.kill(doomed)


def test_a_constructor_can_be_async():
    @ray.remote
    class Loader:
        async def __init__(self, load):
            self.model = await asyncio.to_thread(load)

        def read(self):
            return self.model

    assert get(Loader.remote(lambda: "weights").read.remote()) == "weights"
    with pytest.raises(exceptions.ActorDiedError, match="ZeroDivisionError"):
        get(Loader.remote(lambda: 1 / 0).read.remote())


@pytest.mark.parametrize("method", ["from_a_task", "from_a_thread"])
def test_exit_actor_works_in_the_background(method):
    @ray.remote(max_restarts=-1)
    class Quitter:
        async def stop(self):
            ray.actor.exit_actor()

        async def from_a_task(self):
            await asyncio.create_task(self.stop())

        async def from_a_thread(self):
            threading.Thread(target=ray.actor.exit_actor).start()
            await asyncio.Event().wait()

    with pytest.raises(exceptions.ActorDiedError, match="exit_actor"):
        get(getattr(Quitter.remote(), method).remote())


def test_exit_actor_does_not_restart():
    counter = Counter.options(max_restarts=-1, max_task_retries=-1).remote()
    pid, *ended = (counter.run.remote(f) for f in (os.getpid, ray.actor.exit_actor, os.getpid))
    for ref in ended:
        with pytest.raises(exceptions.ActorDiedError, match="exit_actor"):
            get(ref)
    wait_for_end(get(pid))


def test_restarts_run_out_and_calls_that_had_not_begun_keep_their_order():
    counter = Counter.options(max_restarts=1).remote()
    before, crash = counter.add.remote(5), counter.run.remote(lambda: os._exit(1))
    behind = [counter.add.remote() for _ in range(500)]
    assert get([before, *behind]) == [5, *range(1, 501)]
    with pytest.raises(exceptions.ActorUnavailableError):
        get(crash)
    with pytest.raises(exceptions.ActorDiedError):
        get(counter.run.remote(lambda: os._exit(1)))


def test_a_retry_waits_for_a_live_actor_and_counts_only_attempts_that_began(journal):
    @ray.remote(max_restarts=-1, max_task_retries=1)
    class Slow:
        def __init__(self):
            if ray.get_runtime_context().was_current_actor_reconstructed:
                journal.add(f"restarting {os.getpid()}")
                journal.wait_for("go")

        def work(self):
            journal.add(f"attempt {attempt()}")
            if attempt() == 0:
                os._exit(1)
            return "done"

    def restarts():
        return [int(line.split()[1]) for line in journal.lines() if "restarting" in line]

    ref = Slow.remote().work.remote()
    for count in (1, 2):  # Each of these dies before it can take the call.
        wait_for(lambda count=count: len(restarts()) == count, "a restart")
        kill(restarts()[-1])
    journal.add("go")
    assert get(ref) == "done"
    assert [line for line in journal.lines() if "attempt" in line] == ["attempt 0", "attempt 1"]


def test_method_options():
    @ray.remote
    class Tool:
        KIND = "hammer"

        @ray.method(num_returns=2)
        def pair(self):
            return 1, 2

        @ray.method(max_task_retries=2, retry_exceptions=[KeyError])
        def succeed_at(self, wanted):
            return {wanted: "done"}[attempt()]

        @staticmethod
        def double(number):
            return 2 * number

        def __call__(self):
            return Tool.KIND

    tool = Tool.remote()
    assert get(tool.pair.remote()) == [1, 2]
    assert get(tool.pair.options(num_returns=1).remote()) == (1, 2)
    assert get([tool.succeed_at.remote(2), tool.double.remote(4)]) == ["done", 8]
    assert get(tool.__call__.remote()) == "hammer"
    with pytest.raises(KeyError):
        get(tool.succeed_at.remote(3))
    with pytest.raises(ValueError, match="max_task_retries"):
        tool.pair.options(max_task_retries=-2).remote()
    with pytest.raises(NotImplementedError, match="concurrency_group"):
        tool.pair.options(concurrency_group="io")
    with pytest.raises(TypeError, match="missing a required argument"):
        tool.double.remote()
    with pytest.raises(AttributeError, match="no method 'triple'"):
        tool.triple.remote()


def test_an_infeasible_actor_says_what_it_waits_for(capsys):
    counter = Counter.options(num_gpus=1).remote()
    assert "GPU" in wait_for_text(capsys, "err", "Actor Counter is waiting")
    ref = counter.add.remote()
    ray.kill(counter)
    with pytest.raises(exceptions.ActorDiedError):
        get(ref)
