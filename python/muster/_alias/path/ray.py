"""Passes the alias on to an interpreter that aliased code has started."""

from muster import _alias

_alias.install()
_alias.name_loaded_modules()
