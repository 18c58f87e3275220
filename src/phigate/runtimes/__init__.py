"""Running the OCR models: the weights, the line reader, and a runtime for each device tier."""
