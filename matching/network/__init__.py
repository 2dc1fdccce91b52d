"""The torch matcher, its objectives and its one training loop."""
