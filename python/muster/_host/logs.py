"""The loggers `muster.serve` and `ray.serve`, and the request's id on each line of output."""

import functools
import json
import logging
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any

from muster.serve import _process, _request

_LOGGERS = ("muster.serve", "ray.serve")  # Code that was written for Ray logs to the second.
_STANDARD_ATTRIBUTES = {*vars(logging.makeLogRecord({})), "asctime", "message", "taskName"}
_PLAIN_ID = re.compile(r"[!#-~]+")

_handler = logging.StreamHandler()


def configure_logging(logging_config: str | None) -> None:
    """Takes the validated config, as JSON."""
    config = json.loads(logging_config or "{}")
    formatter = _JsonFormatter if config.get("encoding") == "JSON" else _TextFormatter
    _handler.setFormatter(formatter(config.get("additional_log_standard_attrs", ())))
    for logger in map(logging.getLogger, _LOGGERS):
        logger.addHandler(_handler)
        logger.setLevel(config.get("log_level", "INFO"))
        logger.propagate = False
    _tag_output()


@functools.cache
def _tag_output() -> None:
    """Ends each line that is written during a request with ` request_id=ID`.

    The streams stay the same objects, so this reaches `print` and every logger's handler alike.
    """
    for stream in (sys.stdout, sys.stderr):
        stream.write = _TaggedWrite(stream.write)  # type: ignore[method-assign]


class _TaggedWrite:
    """Leaves a line of JSON as it is, since a program reads that."""

    def __init__(self, write: Callable[[str], int]) -> None:
        self._write = write
        self._line_start = ""  # The first two characters of the unfinished line.

    def __call__(self, text: str, /) -> int:
        request = _request.current.get()
        if request is None or not request.request_id or not isinstance(text, str):
            self._line_start = ""
            return self._write(text)
        request_id = request.request_id
        if not _PLAIN_ID.fullmatch(request_id):
            request_id = json.dumps(request_id, ensure_ascii=False)
        *lines, rest = text.split("\n")
        start, tagged = self._line_start, []
        for line in lines:
            is_json = (start + line[:2]).startswith('{"')
            tagged.append(f"{line}\n" if is_json else f"{line} request_id={request_id}\n")
            start = ""
        self._line_start = (start + rest[:2])[:2]
        self._write("".join(tagged) + rest)
        return len(text)


class _Formatter(logging.Formatter):
    def __init__(self, attributes: Sequence[str]) -> None:
        super().__init__()
        self._attributes = attributes

    def _additional(self, record: logging.LogRecord) -> dict[str, Any]:
        record.message, record.asctime = record.getMessage(), self.formatTime(record)
        return {name: getattr(record, name, None) for name in self._attributes}


class _TextFormatter(_Formatter):
    """`muster logs` says which replica a line is from."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        additional = map(str, self._additional(record).values())
        return " ".join([record.levelname, *additional, record.message])


class _JsonFormatter(_Formatter):
    """One object a line, with Ray's keys."""

    def format(self, record: logging.LogRecord) -> str:
        fields = self._additional(record) | {
            "asctime": record.asctime,
            "levelname": record.levelname,
            "message": record.message,
            "filename": record.filename,
            "lineno": record.lineno,
            **_whereabouts(),
        }
        if record.exc_info:
            fields["exc_text"] = self.formatException(record.exc_info)
        extra = {k: v for k, v in vars(record).items() if k not in _STANDARD_ATTRIBUTES}
        fields |= extra.pop("ray_serve_extra_fields", {}) | extra
        return json.dumps(fields, ensure_ascii=False, default=str)


def _whereabouts() -> dict[str, str]:
    request = _request.current.get() or _request.Request()
    fields = {
        "request_id": request.request_id,
        "route": request.route,
        "trace_id": request.trace_id,
    }
    if replica := _process.replica:
        fields |= {
            "application": replica.app_name,
            "deployment": replica.deployment,
            "replica": replica.replica_tag,
            "component_name": "replica",
        }
    return {name: value for name, value in fields.items() if value}
