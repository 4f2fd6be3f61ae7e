"""Files that clients send, and the processes that read them."""
