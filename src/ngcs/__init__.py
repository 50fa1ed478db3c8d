"""Network-Guided Covariate Selection."""
