"""Write the model as standalone Python or SQL."""
