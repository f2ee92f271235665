"""The saved model, and prediction from raw rows."""
