"""The values that stay out of every config: where they are kept, and who may get them."""
