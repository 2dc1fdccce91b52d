"""How work is compiled, divided and shown. Nothing here knows about matching."""
