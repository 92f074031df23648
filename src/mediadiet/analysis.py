"""One call that answers every question the data supports."""
