"""The machinery behind tasks and actors. docs/protocols.md describes what it sends."""
