"""Types, shapes and the runtime's settings, which every other layer may use."""
