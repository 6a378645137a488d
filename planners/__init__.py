"""What to search for (`task`), and what to do next in the dialogue (`policy`)."""
