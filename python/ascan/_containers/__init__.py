"""Sends a request to the adapter for its container. Each adapter is imported on first use."""

from typing import Any

from .._arrays import scan as array_scan
from .._request import Scan


def scan(request: Scan) -> Any:
    return array_scan.scan(request)
