"""The loggers `muster.serve` and `ray.serve`, as a `logging_config` wants them."""

import json
import logging
from collections.abc import Sequence
from typing import Any

from muster.serve import _process, _request

_LOGGERS = ("muster.serve", "ray.serve")  # Code that was written for Ray logs to the second.
_STANDARD_ATTRIBUTES = {*vars(logging.makeLogRecord({})), "asctime", "message", "taskName"}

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
    fields = {"request_id": request.request_id, "route": request.route}
    if replica := _process.replica:
        fields |= {
            "application": replica.app_name,
            "deployment": replica.deployment,
            "replica": replica.replica_tag,
            "component_name": "replica",
        }
    return {name: value for name, value in fields.items() if value}
