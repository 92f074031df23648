"""Charts, the HTML page and the result folder. Reads results and computes nothing."""
