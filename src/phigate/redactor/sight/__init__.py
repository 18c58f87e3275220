"""Find the words and barcodes in a picture, with the exact extent of their ink."""
