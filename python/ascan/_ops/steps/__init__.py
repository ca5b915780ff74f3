"""Users' steps. Only `functions` and `loops` import numba, and only a call imports them."""
