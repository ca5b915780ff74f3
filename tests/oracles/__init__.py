"""Oracles and data, written from the documented behaviour alone. None of them calls ascan."""
