"""A worker's connection to one caller. The loop reads it, and whoever runs a job writes it."""

from __future__ import annotations

import select
import socket
import threading
from typing import TYPE_CHECKING

from muster._tasks import messages
from muster._tasks.calls import Terms
from muster._tasks.link import Link
from muster._tasks.messages import Message, encode
from muster._tasks.worker.job import Function, Job, Outcome

if TYPE_CHECKING:
    from muster._tasks.worker.server import Worker


class CallerLink(Link):
    def __init__(self, worker: Worker, connection: socket.socket, peer: str) -> None:
        super().__init__(worker.runtime.loop, connection, peer)
        # Whichever thread takes a job out of here decides whether it runs.
        self.waiting: dict[int, Job] = {}
        self._unfinished: dict[int, Job] = {}
        self._worker = worker
        self._borrowing = worker.runtime.borrowing
        self._functions: dict[str, Function] = {}
        self._writing = threading.Lock()
        self._is_remote = connection.family != socket.AF_UNIX
        if self._is_remote:  # It is then writable only once all has been sent.
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, 1)

    # Off the loop's thread.

    def claim(self, job: Job) -> bool:
        return self.waiting.pop(job.number, None) is not None

    def begin(self, job: Job, earlier: bytes = b"") -> bool:
        """Says whether the job may run: only once its caller is sure to learn that it began."""
        return self.reply(earlier + encode((messages.BEGAN, job.number)))

    def finish(self, job: Job, outcome: Outcome) -> bytes:
        """Returns the reply."""
        del self._unfinished[job.number]
        values, flags = outcome
        sent = [self._borrowing.send(value, self.peer) for value in values]
        return encode((messages.DONE, job.number, flags, sent))

    def reply(self, data: bytes) -> bool:
        """Returns once the kernel has it all, so that it outlives a crash of the next job."""
        unsent = memoryview(data)
        with self._writing:
            while unsent:
                try:
                    unsent = unsent[self._socket.send(unsent, socket.MSG_NOSIGNAL) :]
                except BlockingIOError:
                    self._wait_until_writable()
                except OSError:
                    return False
            if self._is_remote:  # A crash may reset the connection, which drops what is unsent.
                self._wait_until_writable()
        return True

    def _wait_until_writable(self) -> None:
        if (descriptor := self._socket.fileno()) >= 0:
            room = select.poll()
            room.register(descriptor, select.POLLOUT)
            room.poll()

    # On the loop's thread.

    def on_message(self, message: Message) -> None:
        receive, peer = self._borrowing.receive, self.peer
        match message:
            case (messages.CALL, number, attempt, fields, plain, sent):
                terms = Terms._make(fields)
                function = self._functions.get(terms.target)
                arguments = plain and receive(plain, peer)
                values = [(place, receive(each, peer)) for place, each in sent]
                job = Job(self, number, attempt, terms, function, arguments, values)
                self.waiting[number] = self._unfinished[number] = job
                self._worker.accept(job)
            case (messages.DEFINE, target, pickled):
                self._functions[target] = Function(receive(pickled, peer))
            case (messages.FORGET,):
                self._functions.clear()
            case (messages.CANCEL, number, recursive):
                self._cancel(number, recursive)

    def on_close(self) -> None:
        self.waiting.clear()

    def hand_back(self, numbers: list[int]) -> bool:
        """Returns those jobs that have not begun to the caller, and says whether there were any."""
        taken = [number for number in numbers if self.waiting.pop(number, None)]
        for number in taken:
            del self._unfinished[number]
        if taken:
            self._worker.postbox.submit(self.reply, encode((messages.HANDED_BACK, taken)))
        return bool(taken)

    def _cancel(self, number: int, recursive: bool) -> None:
        job = self._unfinished.get(number)
        if job is None or self.hand_back([number]) or job.is_cancelled:
            return
        job.is_cancelled = True
        if interrupt := job.interrupt:
            interrupt()
        if recursive:
            for child in job.children.copy():
                # Behind its start, if that is still on its way to the loop.
                self._worker.runtime.loop.post(child.cancel, False, True)

    def _release_socket(self) -> None:
        self.hang_up()  # Frees whoever is writing.
        with self._writing:
            self._socket.close()
