"""CT series whose neighbouring slices are alike, and what an honest redactor makes of them."""

import io

import cv2
import numpy as np
import pydicom
from pydicom.uid import CTImageStorage, generate_uid


def ct_slice(patient, number, size=128):
    """Stored values. The anatomy drifts slowly through a series, and the noise is each slice's own."""
    organs = np.random.default_rng(patient).normal(size=(2, 9, 9))
    tissue = cv2.resize(organs[0] + 0.02 * number * organs[1], (size, size), interpolation=cv2.INTER_CUBIC)
    rows, columns = np.mgrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j]
    radius = np.hypot(rows / 0.7, columns / 0.85)
    body = np.where(radius < 1, 1064 + 60 * tissue + 900 * (abs(radius - 0.8) < 0.03), 24)
    noise = np.random.default_rng([patient, number]).normal(0, 18, (size, size))
    return cv2.GaussianBlur(body + noise, (0, 0), 0.7).clip(0, 4095).astype(np.uint16)


def uid(*parts):
    return generate_uid(entropy_srcs=[str(parts)])


def ct_dataset(patient, number, pixels=None, **attributes):
    data = pydicom.Dataset()
    data.SOPClassUID, data.Modality, data.Manufacturer = CTImageStorage, "CT", "Acme"
    data.SOPInstanceUID, data.FrameOfReferenceUID = uid(patient, number), uid(patient, "frame")
    data.StudyInstanceUID, data.SeriesInstanceUID = uid(patient, "study"), uid(patient, "series")
    data.PatientName = ("Marchetti^Odile", "Okonkwo^Daniel", "Lindqvist^Greta")[patient % 3]
    data.PatientID, data.AccessionNumber = f"HX{4829173 + 7919 * patient}", f"A{7731059 + 6007 * patient}"
    data.PatientBirthDate, data.StudyDate, data.PatientSex = f"19{40 + patient % 50}0412", "20190304", "F"
    data.InstitutionName, data.SeriesDescription = "Saint Brannock Infirmary", "Abdomen 5.0 Soft"
    data.InstanceNumber, data.ImagePositionPatient = number + 1, [-180, -180, -2.5 * number]
    data.ImageOrientationPatient, data.PixelSpacing = [1, 0, 0, 0, 1, 0], [0.7, 0.7]
    data.RescaleIntercept, data.RescaleSlope = -1024, 1
    pixels = ct_slice(patient, number) if pixels is None else pixels
    bits = 8 if pixels.dtype == np.uint8 else 12
    data.set_pixel_data(pixels, "MONOCHROME2", bits, generate_instance_uid=False)
    data.update(attributes)
    return data


def anonymised(original, pixels=None, **attributes):
    data = pydicom.dcmread(io.BytesIO(encoded_dataset(original)))
    data.remove_private_tags()
    data.PatientID = "S" + uid("secret", data.get("PatientID"))[-9:]
    for element in data.iterall():
        if element.VR in {"DA", "DT", "PN"} or element.keyword in {"InstitutionName", "AccessionNumber"}:
            element.clear()
        elif element.keyword.endswith(("InstanceUID", "FrameOfReferenceUID")):
            element.value = uid("secret", element.value)
    if "SOPInstanceUID" in data:
        data.file_meta.MediaStorageSOPInstanceUID = data.SOPInstanceUID
    if pixels is not None:
        data.PixelData = pixels.tobytes()
    data.update(attributes)
    return data


def encoded_dataset(data):
    stream = io.BytesIO()
    data.save_as(stream, enforce_file_format=True)
    return stream.getvalue()


def windowed(stored, low=864, high=1264):
    return np.rint((stored.clip(low, high) - low) * (255 / (high - low))).astype(np.uint8)
