# Fit a logistic method across splits, sizes and seeds.
use rule download as fit with:
    output:
        pattern("fit"),
    log:
        pattern("fit", LOG),


# Fit a scikit-learn classifier on the rows of iid.
use rule download as fit_baseline with:
    output:
        pattern("fit_baseline"),
    log:
        pattern("fit_baseline", LOG),


# Run Wilcoxon's test and the corrected t-test, and recommend a method.
use rule download as test with:
    output:
        pattern("test"),
    log:
        pattern("test", LOG),


# Refit the recommended method on the whole table, and save it.
use rule download as model with:
    output:
        pattern("model"),
    log:
        pattern("model", LOG),
