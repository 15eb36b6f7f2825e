"""The .rules text: parsing it into the model, and writing the model back."""
