"""Importing this registers ascan's operators with PyTorch. It has no public names.

`torch.compile` does so by itself when it first meets a call. Import it to pay that cost early, or
to run a graph that was traced in another process.
"""

__all__: list[str] = []
