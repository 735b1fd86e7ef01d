"""Builds the environment that a `runtime_env` asks for, and runs a program in it."""
