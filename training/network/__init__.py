"""Training and export of the `invariant` method's network. See docs/training.md."""
