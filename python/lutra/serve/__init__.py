"""`lutra-serve`: runs programs over HTTP, with keys kept loaded. It needs `pip install lutra[serve]`."""
