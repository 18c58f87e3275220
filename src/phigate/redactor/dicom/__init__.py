"""Write a DICOM object afresh: its header by the standard's table, and its pixels masked."""
