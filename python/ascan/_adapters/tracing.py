"""Whether torch.compile is reading the code, which must be known without importing PyTorch."""

import sys


def is_dynamo_tracing() -> bool:
    # Another thread may be halfway through importing PyTorch.
    compiler = getattr(sys.modules.get("torch"), "compiler", None)
    return compiler is not None and compiler.is_dynamo_compiling()
