"""A DICOM gateway as the candidate. All but `address` needs pynetdicom, which is an extra."""
