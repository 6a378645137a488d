"""`rechain serve`: the chat page and its HTTP API."""
