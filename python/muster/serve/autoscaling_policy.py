"""Here only to refuse an import by name."""

raise ImportError("Muster does not support Ray Serve's autoscaling_policy")
