"""The process that imports or serves an application for a runner. See docs/protocols.md."""
