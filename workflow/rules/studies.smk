# Simulate bagged fits, beside eta from the theory.
use rule download as bagging with:
    output:
        pattern("bagging"),
    log:
        pattern("bagging", LOG),


# Run the least-squares book's example.
use rule download as copper with:
    output:
        pattern("copper"),
    log:
        pattern("copper", LOG),


# Measure excess risk against the paper's bound.
use rule download as excess_risk with:
    output:
        pattern("excess_risk"),
    log:
        pattern("excess_risk", LOG),


# Describe the rows that the Markov chain picks.
use rule download as chain with:
    output:
        pattern("chain"),
    log:
        pattern("chain", LOG),


# Test the Markov sampling paper's claims.
use rule download as claims with:
    output:
        pattern("claims"),
    log:
        pattern("claims", LOG),


# Rank the methods across data sets.
use rule download as ranks with:
    output:
        pattern("ranks"),
    log:
        pattern("ranks", LOG),
