"""How the two ends of a TCP connection show each other the key, as in src/net/greeting.h."""

import hmac
import os


class Greeting:
    """Each end sends a line with its nonce, and then one with its proof."""

    MAX_BYTES = 512

    def __init__(self, key: bytes, listener: str, *, dials: bool, purpose: bytes = b"") -> None:
        self.nonce = os.urandom(16).hex().encode()
        self._key = key
        self._listener = listener.encode()
        self._dials = dials
        self._purpose = purpose  # A dialler's third line, if it has one.
        self.is_disproved = False

    def answer(self, their_nonce: bytes) -> bytes:
        """All that a dialler says."""
        return b"%b\n%b\n%b" % (self.nonce, self.proof(their_nonce), self._purpose)

    def proof(self, their_nonce: bytes) -> bytes:
        return self._sign(their_nonce, as_dialler=self._dials)

    def accepts(self, their_nonce: bytes, their_proof: bytes) -> bool:
        expected = self._sign(their_nonce, as_dialler=not self._dials)
        self.is_disproved = not hmac.compare_digest(their_proof, expected)
        return not self.is_disproved

    def _sign(self, their_nonce: bytes, *, as_dialler: bool) -> bytes:
        nonces = (self.nonce, their_nonce) if self._dials else (their_nonce, self.nonce)
        text = b"\n".join((b"dialler" if as_dialler else b"listener", self._listener, *nonces))
        return hmac.new(self._key, text, "sha256").hexdigest().encode()
