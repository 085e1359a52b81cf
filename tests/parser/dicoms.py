"""DICOM files of invented people, written with pydicom, and a second opinion on them from GDCM."""

import io

import gdcm
import numpy as np
import pydicom
from PIL import Image, ImageDraw, ImageFont
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate

STUDY = "1.2.826.0.1.3680043.10.999.20240315101500.7"


def item(**values):
    dataset = Dataset()
    dataset.update(values)
    return dataset


def code(value, scheme, meaning):
    return [item(CodeValue=value, CodingSchemeDesignator=scheme, CodeMeaning=meaning)]


def content(value_type, concept, **values):
    return item(RelationshipType="CONTAINS", ValueType=value_type, ConceptNameCodeSequence=concept, **values)


def instance(number=1, syntax=uid.ExplicitVRLittleEndian, **values):
    usual = {
        "SOPClassUID": uid.CTImageStorage,
        "SOPInstanceUID": f"{STUDY}.{number}",
        "StudyInstanceUID": STUDY,
        "StudyDate": "20240315",
        "StudyTime": "101500",
        "Modality": "CT",
        "PatientName": "Varnhagen^Ilse",
        "PatientID": "HX4471920",
    }
    dataset = item(**usual | values)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


def with_pixels(dataset, frames, colours="MONOCHROME2", *, streams=None, planar=False, **values):
    """`frames` has the frame number as its first axis."""
    bits, is_colour = 8 * frames.itemsize, frames.ndim == 4
    dataset.NumberOfFrames, dataset.Rows, dataset.Columns = frames.shape[:3]
    dataset.SamplesPerPixel, dataset.PhotometricInterpretation = 3 if is_colour else 1, colours
    dataset.BitsAllocated = bits
    if is_colour:
        dataset.PlanarConfiguration = int(planar)
    data = (np.moveaxis(frames, 3, 1) if planar else frames).tobytes()
    if frames.dtype.kind == "f":
        dataset.FloatPixelData = data
    else:
        dataset.BitsStored, dataset.HighBit = bits, bits - 1
        dataset.PixelRepresentation = int(frames.dtype.kind == "i")
        dataset.PixelData = encapsulate(streams) if streams else data
    dataset.update(values)
    return dataset


def saved(dataset):
    file = io.BytesIO()
    dataset.save_as(file, enforce_file_format=True)
    return file.getvalue()


def opened(data):
    return pydicom.dcmread(io.BytesIO(data))


def compressed(frame, kind, **options):
    file = io.BytesIO()
    Image.fromarray(frame).save(file, kind, **options)
    return file.getvalue()


def anatomy(rows=64, columns=96, seed=0):
    """Smooth blotches, from 0 to 1."""
    coarse = np.random.default_rng(seed).random((rows // 8, columns // 8), np.float32)
    return np.asarray(Image.fromarray(coarse).resize((columns, rows), Image.Resampling.BICUBIC)).clip(0, 1)


def lettering(shape, text):
    """True where the letters are."""
    sheet = Image.new("L", shape[::-1])
    ImageDraw.Draw(sheet).multiline_text((8, 6), text, 255, ImageFont.load_default(20), spacing=14)
    return np.asarray(sheet) > 110


def through_gdcm(data, folder):
    """The decoded pixels, or None if there are none. It fails if GDCM cannot read the file."""
    (path := folder / "gdcm.dcm").write_bytes(data)
    reader, images = gdcm.Reader(), gdcm.ImageReader()
    reader.SetFileName(str(path))
    assert reader.Read()
    if not reader.GetFile().GetDataSet().FindDataElement(gdcm.Tag(0x7FE0, 0x0010)):
        return None
    images.SetFileName(str(path))
    assert images.Read()
    return images.GetImage().GetBuffer().encode("utf-8", "surrogateescape")


def recoded_by_gdcm(data, syntax, folder):
    """pydicom has no encoder of its own for lossless JPEG or JPEG-LS."""
    (path := folder / "plain.dcm").write_bytes(data)
    reader, change, writer = gdcm.ImageReader(), gdcm.ImageChangeTransferSyntax(), gdcm.ImageWriter()
    reader.SetFileName(str(path))
    assert reader.Read()
    change.SetTransferSyntax(gdcm.TransferSyntax(gdcm.TransferSyntax.GetTSType(str.__str__(syntax))))
    change.SetInput(reader.GetImage())
    assert change.Change()
    writer.SetFileName(str(path))
    writer.SetFile(reader.GetFile())
    writer.SetImage(change.GetOutput())
    assert writer.Write()
    return path.read_bytes()
