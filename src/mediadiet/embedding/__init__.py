"""Item vectors: LINE, neighbours and the item tree."""
