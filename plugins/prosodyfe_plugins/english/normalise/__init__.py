"""Text normalisation: from written words to spoken forms."""
