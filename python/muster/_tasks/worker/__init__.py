"""The process that runs tasks, or is an actor."""
