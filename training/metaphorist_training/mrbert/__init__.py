"""MrBERT: its network, recipes and export."""
