"""The JPEG family, as files and inside other formats: JPEG, lossless JPEG, JPEG-LS and JPEG 2000."""
