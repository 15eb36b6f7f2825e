"""Sequential covering as it is taught."""
