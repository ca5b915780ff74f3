"""Operations, their registry, and the kernels that run them."""
