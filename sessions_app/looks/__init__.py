"""How a screen looks: screenshot baselines, and the accessibility audit."""
