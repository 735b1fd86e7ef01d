"""Cancelling tasks, and that queueing quick ones at a worker changes nothing but the speed."""

import os
import signal

import pytest

import muster as ray
from harness import PATIENCE_S, is_alive, kill, wait_for
from muster import exceptions
from task_helpers import Counter, attempt, echo, hold
from task_rig import get, node_spec, script, shared_service, wait_for_text, wait_until_all_is_free

service = shared_service(node_spec("main", CPU=2))


@ray.remote(max_retries=0)
def step(action=None):
    return action() if action else attempt()


def submit_behind_quick_ones(action):
    """Returns the reference of `action`, and those of the tasks that queue behind it."""
    get([step.remote() for _ in range(500)])
    before = [step.remote() for _ in range(20)]
    ref, behind = step.remote(action), [step.remote() for _ in range(100)]
    get(before)
    return ref, behind


def test_tasks_behind_a_crash_had_not_begun_and_need_no_retry():
    crashed, behind = submit_behind_quick_ones(lambda: os._exit(1))
    assert get(behind) == [0] * 100
    with pytest.raises(exceptions.WorkerCrashedError):
        get(crashed)


def test_tasks_behind_a_slow_one_go_to_another_worker(journal):
    slow, behind = submit_behind_quick_ones(lambda: journal.wait_for("go"))
    assert get(behind) == [0] * 100
    journal.add("go")
    get(slow)


def test_a_warm_worker_that_died_idle_costs_no_retry():
    for _ in range(3):
        kill(get(step.remote(os.getpid)))
        assert get(step.remote()) == 0


def test_a_long_queue_gives_other_tasks_their_turn(journal):
    def crawl():
        if "stop" not in journal.lines():
            signal.sigtimedwait([], 0.05)

    queue = [step.remote(crawl) for _ in range(5000)]
    assert get(echo.options(num_cpus=0.5).remote("my turn")) == "my turn"
    journal.add("stop")
    get(queue)


def test_a_queue_that_loses_its_last_worker_to_an_actor_says_what_it_waits_for(capsys, monkeypatch):
    whole_node = step.options(num_cpus=2)
    queue = [whole_node.remote(lambda: signal.sigtimedwait([], 0.05)) for _ in range(2000)]
    get(queue[0])
    monkeypatch.setattr("muster._tasks.notices._PATIENCE_S", 0.5)
    squatter = Counter.options(num_cpus=2).remote()
    get(squatter.add.remote())
    wait_for_text(capsys, "err", "Task step is waiting: needs 2 CPU")
    for ref in queue:
        ray.cancel(ref)
    ray.kill(squatter)


def test_more_requests_at_once_than_the_controller_allows_take_turns(journal):
    gate = hold.remote(journal)
    kinds = [echo.options(resources={f"absent-{n}": 1}) for n in range(260)]
    stuck = [kind.remote(gate) for kind in kinds for _ in range(16)]
    last = echo.options(num_cpus=0.25).remote(gate)
    journal.add("go")
    assert get(last) == get(gate)
    for ref in stuck:
        ray.cancel(ref)
    assert get(echo.remote(1)) == 1


def test_a_cancelled_task_that_was_waiting_never_runs(journal):
    running = hold.options(num_cpus=2).remote(journal)
    journal.wait_for("holding")
    for ref in (hold.remote(journal, "queued"), hold.remote(journal, running)):
        ray.cancel(ref)
        with pytest.raises(exceptions.TaskCancelledError):
            get(ref)
    journal.add("go")
    pid = get(running)
    ray.cancel(running)
    assert get(running) == pid
    wait_until_all_is_free()
    assert journal.lines() == ["holding", "go"]


def assert_cancels(ref, **options):
    ray.cancel(ref, **options)
    with pytest.raises(exceptions.TaskCancelledError):
        get(ref)


def test_cancel_interrupts_a_task_and_its_children(journal):
    @ray.remote(retry_exceptions=True)
    def parent():
        try:
            ray.get(hold.remote(journal))
        except KeyboardInterrupt:
            journal.add("interrupted")
            raise

    ref = parent.remote()
    journal.wait_for("holding")
    assert_cancels(ref)
    wait_until_all_is_free()
    assert journal.lines() == ["holding", "interrupted"]


def test_cancel_reaches_a_task_that_slept_through_the_first_signal(journal):
    @ray.remote
    def sleeper():
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        journal.add("listening")
        signal.sigwait({signal.SIGINT})
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
        signal.pause()

    ref = sleeper.remote()
    journal.wait_for("listening")
    assert_cancels(ref)
    wait_until_all_is_free()


def test_force_kills_a_task_that_will_not_stop(journal):
    @ray.remote
    def stubborn():
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        journal.add(os.getpid())
        journal.wait_for("go")

    ref = stubborn.remote()
    (pid,) = wait_for(journal.lines, "the task")
    assert_cancels(ref, force=True)
    wait_for(lambda: not is_alive(int(pid)), "the worker to end")
    wait_until_all_is_free()
    assert journal.lines() == [pid]


def test_a_borrower_can_cancel(journal):
    ref = hold.remote(journal)
    journal.wait_for("holding")
    get(step.remote(lambda: ray.cancel(ref)))
    with pytest.raises(exceptions.TaskCancelledError):
        get(ref)


@pytest.mark.parametrize("wakes_the_main_thread", [True, False])
def test_ctrl_c_interrupts_get_and_the_session_goes_on(service, wakes_the_main_thread):
    body = f"""
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
        ref = ray.remote(lambda: time.sleep(600)).remote()
        if not {wakes_the_main_thread}:
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            print("waiting")
            ray.get(ref)
        except KeyboardInterrupt:
            print(ray.get(ray.remote(lambda: "still works").remote()))
    """
    with script(service, body) as child:
        assert child.stdout.readline() == "waiting\n"
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=PATIENCE_S) == ("still works\n", "")
