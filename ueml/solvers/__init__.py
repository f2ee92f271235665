"""Which coefficients: the loss and its minimisers. Arrays in, arrays out."""
