"""Each setting with its default and help, declared once. Nothing here imports a heavy library."""
