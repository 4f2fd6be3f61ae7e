"""Source domains: what a metaphor is made of."""
