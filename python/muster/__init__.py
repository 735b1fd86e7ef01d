"""Muster serves models. Start with `from muster import serve`."""
