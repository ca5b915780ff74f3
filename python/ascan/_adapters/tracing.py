"""Whether torch.compile is reading the code, which must be known without importing PyTorch."""

import sys


def is_dynamo_tracing() -> bool:
    try:
        return sys.modules["torch"].compiler.is_dynamo_compiling()  # type: ignore[no-any-return]
    except (KeyError, AttributeError):  # another thread may be halfway through importing it
        return False
