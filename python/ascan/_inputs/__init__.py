"""Reads what users pass as what the core takes: arrays, columns, keys and times."""
