"""Requests on plain NumPy arrays: where every adapter ends up, and the core is called."""
