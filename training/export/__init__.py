"""From torch networks to model folders."""
