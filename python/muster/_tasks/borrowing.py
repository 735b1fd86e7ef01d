"""The references that this process has from others, and those that it is passing on.

A value stays with its owner for as long as anyone holds the reference. While a reference is on its
way nobody holds it, so the sender pins it until the receiver has registered with the owner.
"""

from __future__ import annotations

import collections
import functools
import itertools
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from muster._tasks import messages
from muster._tasks.link import Link
from muster._tasks.messages import Message
from muster._tasks.refs import Name, ObjectRef
from muster._tasks.values import Refs, Value, pack_error
from muster.exceptions import OwnerDiedError

if TYPE_CHECKING:
    from muster._tasks.runtime import Runtime

# A value in a message: its data, the names of its references, their pin, and `is_error`.
Sent = tuple[bytes, tuple[Name, ...], int, bool]


class _PeerLink(Link):
    """To an owner, or to a process that has passed references to this one or been passed some."""

    def __init__(self, runtime: Runtime, peer: str) -> None:
        connection, greeting = runtime.network.dial(peer, messages.FOR_VALUES)
        super().__init__(runtime.loop, connection, peer, greeting)
        self._borrowing = runtime.borrowing
        self.fetching: dict[int, ObjectRef[Any]] = {}
        self.syncing: collections.deque[Callable[[], None]] = collections.deque()

    def on_message(self, message: Message) -> None:
        if message[0] == messages.SYNCED:
            self.syncing.popleft()()
        elif message[0] == messages.VALUE:
            value = self._borrowing.receive(message[2], self.peer)
            self.fetching.pop(message[1])._resolve(value)

    def on_close(self) -> None:
        self._borrowing.on_peer_gone(self.peer)
        for ref in self.fetching.values():
            ref._resolve(pack_error(OwnerDiedError(f"the process that made {ref} has ended")))
        for synced in self.syncing:
            synced()


class Borrowing:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._links: dict[str, _PeerLink] = {}
        self._pins: dict[int, tuple[str, Refs]] = {}  # Each with its receiver.
        self._pin_numbers = itertools.count(1)

    @property
    def has_pins(self) -> bool:
        return bool(self._pins)

    # From any thread.

    def send(self, value: Value, receiver: str) -> Sent:
        if not value.refs:
            return value.data, (), 0, value.is_error
        pin = next(self._pin_numbers)
        self._pins[pin] = receiver, value.refs
        self._runtime.loop.post(self._link_to, receiver)  # To learn of its death.
        return value.data, tuple(ref._name for ref in value.refs), pin, value.is_error

    def hold(self, ref: ObjectRef[Any]) -> None:
        """Has the owner keep the value for as long as this object lives."""
        post = self._runtime.loop.post
        post(self._tell_owner, messages.HOLD, ref._name)
        weakref.finalize(ref, post, self._tell_owner, messages.DROP, ref._name).atexit = False

    # On the loop's thread.

    def receive(self, sent: Sent, sender: str) -> Value:
        data, names, pin, is_error = sent
        if not names:
            return Value(data, (), is_error)
        refs = tuple(map(self._runtime.find, names))
        owners = {owner for owner, _ in names} - {self._runtime.address, sender}
        self._runtime.loop.post(self._unpin_after, owners, sender, pin)  # Behind the holds.
        return Value(data, refs, is_error)

    def fetch(self, ref: ObjectRef[Any]) -> None:
        owner, number = ref._name
        if ref._value is None and number not in (link := self._link_to(owner)).fetching:
            link.fetching[number] = ref
            link.send((messages.FETCH, number))

    def unpin(self, pin: int) -> None:
        self._pins.pop(pin, None)

    def cancel(self, ref: ObjectRef[Any], force: bool, recursive: bool) -> None:
        owner, number = ref._name
        self._link_to(owner).send((messages.CANCEL_OWNED, number, force, recursive))

    def on_peer_gone(self, peer: str) -> None:
        del self._links[peer]
        for pin, (receiver, _) in self._pins.copy().items():
            if receiver == peer:
                self.unpin(pin)

    def fail_all(self, error: Value) -> None:
        for link in self._links.values():
            for ref in link.fetching.values():
                ref._resolve(error)

    def _unpin_after(self, owners: set[str], sender: str, pin: int) -> None:
        if owners:
            link = self._link_to(owners.pop())
            link.send((messages.SYNC,))
            link.syncing.append(functools.partial(self._unpin_after, owners, sender, pin))
        else:
            self._link_to(sender).send((messages.UNPIN, pin))

    def _tell_owner(self, kind: int, name: Name) -> None:
        self._link_to(name[0]).send((kind, name[1]))

    def _link_to(self, peer: str) -> _PeerLink:
        if peer not in self._links:
            self._links[peer] = _PeerLink(self._runtime, peer)
        return self._links[peer]
