"""What is new in an export away from the boxes: copied ink, text and barcodes."""
