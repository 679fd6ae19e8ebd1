"""The launcher, once for each language. Projects get copies of these files."""
