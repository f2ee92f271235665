"""What each score is called, which way is better, and the threshold that goes with it."""

METRICS = {
    "error": "error",
    "balanced_error": "balanced error",
    "auc": "AUC",
    "log_loss": "log-loss",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
}
AT_THRESHOLD = ("precision", "recall", "f1")


def loss_sign(metric: str) -> int:
    """Return 1 where lower is better, and -1 where higher is."""
    return 1 if metric in ("error", "balanced_error", "log_loss") else -1


def threshold_kind(metric: str) -> str:
    """Return where predictions are cut: at the real training "share", or at one "half"."""
    return "share" if metric == "balanced_error" else "half"
