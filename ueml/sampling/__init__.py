"""Which rows to fit: the chains and the other samplers. Arrays in, arrays out."""
