"""The graph kernel, and the ridge models that weigh it against the raw metric."""
