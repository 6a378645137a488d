"""`rechain insights`: what the stored conversations tell a shop."""
