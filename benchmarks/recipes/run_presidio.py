"""Presidio's image redactor as a command, for an environment that has Presidio and not phigate.

phigate run --command 'ENV/bin/python run_presidio.py {input_dir} {output_dir}'
"""

import sys
from pathlib import Path

import pydicom
from PIL import Image
from presidio_image_redactor import DicomImageRedactorEngine, ImageAnalyzerEngine, ImageRedactorEngine

inputs, outputs = map(Path, sys.argv[1:])
analyzer = ImageAnalyzerEngine()
for path in sorted(inputs.iterdir()):
    if path.suffix == ".dcm":
        DicomImageRedactorEngine(analyzer).redact(pydicom.dcmread(path)).save_as(outputs / path.name)
    else:
        ImageRedactorEngine(analyzer).redact(Image.open(path), fill=0).save(outputs / path.name)
