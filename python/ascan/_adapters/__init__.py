"""An adapter unwraps a container, runs the kernel, and wraps the result.

Each has the same three functions as `dispatch`, which chooses among them.
"""
