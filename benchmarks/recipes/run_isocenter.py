"""Isocenter, which has no command of its own, with its default profile and no redaction zones.

phigate run --tracks dicom_preview --command 'ENV/bin/python run_isocenter.py {input_dir} {output_dir}'
"""

import contextlib
import sys
import tempfile

from isocenter import Session

if __name__ == "__main__":  # its worker processes import this file again
    inputs, outputs = sys.argv[1:]
    # Its database and log go to the current folder. They hold the identifiers, and are not exports.
    with tempfile.TemporaryDirectory() as store, contextlib.chdir(store), Session("session.db") as session:
        session.ingest(inputs)
        session.anonymize(session.audit())
        session.export(outputs)
