"""A study through the real command. GDCM reads what ships, and Tesseract looks at it."""

import re
import subprocess
from datetime import date, timedelta

import numpy as np
import pymupdf
import pytest
from pydicom import uid

from tests.jobs.running import PINNED_WEEKS, RULES
from tests.media.drawn_face import portrait
from tests.parser.dicoms import (
    STUDY,
    anatomy,
    code,
    compressed,
    content,
    instance,
    item,
    lettering,
    opened,
    saved,
    through_gdcm,
    with_pixels,
)

MOVED = date(2024, 3, 15) + timedelta(weeks=PINNED_WEEKS)
SHAPE, BANNER = (256, 384), 76  # Rows above this one have the text.
LETTERS = lettering(SHAPE, "VARNHAGEN^ILSE   HX4471920\nDOB 08/04/1961      SUPINE")
PLANTED = "varnhagen blakeslee northfork hx4471920 ac770412 zz99120 sn55012 531-22-8410 20240315 19610804"


def slices():
    """Only the last has text."""
    frames = np.stack([anatomy(*SHAPE, seed) * 2500 - 1000 for seed in range(2)]).astype(np.int16)
    frames[1, :BANNER] = frames[1, :BANNER] // 8 - 800
    frames[1][LETTERS] = 1400
    return frames


def ct():
    dataset = instance(
        1,
        uid.ImplicitVRLittleEndian,
        PatientBirthDate="19610804",
        PatientAge="093Y",
        PatientWeight="61.5",
        AccessionNumber="AC770412",
        InstitutionName="Northfork Imaging",
        Manufacturer="Tidewater Medical Systems, Inc.",
        ManufacturerModelName="Zephyrix 64",
        StationName="Zephyrix",
        SoftwareVersions="10.21.4.117",
        DeviceSerialNumber="SN55012",
        PerformingPhysicianName="Blakeslee^Corwin",
        OtherPatientIDsSequence=[item(PatientID="ZZ99120")],
        StudyDescription="CT chest for Ilse Varnhagen",
        ProcedureCodeSequence=code("1710403964", "SCT", "CT of chest"),
    )
    return with_pixels(dataset, slices(), RescaleSlope=1, RescaleIntercept=0)


def ultrasound():
    frames = np.stack([anatomy(*SHAPE, seed)[..., None] * [200, 160, 90] for seed in (2, 3)]).astype(np.uint8)
    frames[1, :BANNER] = (20, 40, 90)
    frames[1][LETTERS] = 255
    dataset = instance(
        2, uid.JPEGBaseline8Bit, Modality="US", SOPClassUID=uid.UltrasoundMultiFrameImageStorage
    )
    return with_pixels(dataset, frames, "YBR_FULL_422", streams=[compressed(each, "JPEG") for each in frames])


def report():
    finding = "Seen by Blakeslee on 03/15/2024. SSN 531-22-8410. The cyst is 12 mm."
    return instance(
        3,
        SOPClassUID=uid.BasicTextSRStorage,
        Modality="SR",
        ContentSequence=[
            content("TEXT", code("121071", "DCM", "Finding"), TextValue=finding),
            content("DATETIME", code("111526", "DCM", "DateTime Started"), DateTime="20240315101500"),
            item(ReferencedSOPSequence=[item(ReferencedSOPInstanceUID=f"{STUDY}.1")]),
        ],
    )


def letter():
    with pymupdf.open() as pdf:
        pdf.new_page().insert_text((72, 72), "Ilse Varnhagen may go home.")
        return instance(4, SOPClassUID=uid.EncapsulatedPDFStorage, EncapsulatedDocument=pdf.tobytes())


def face(number, modality, sop_class):
    return with_pixels(instance(number, Modality=modality, SOPClassUID=sop_class), portrait()[None], "RGB")


def of_someone_else():
    """Its fixed terms have what only other files show to be personal."""
    return instance(
        9,
        PatientName="Quenby^Orla",
        PatientID="QO1",
        SoftwareVersions="VG70 ZZ99120",
        ProcedureCodeSequence=code("71250", "CPT", "CT for Corwin Blakeslee on 03/15/2024")
        + code("49049000", "SCT", "Zephyrix view"),
    )


FILES = {
    "other.dcm": saved(of_someone_else()),
    "ct.dcm": saved(ct()),
    "IM0002": saved(ultrasound()),
    f"SR.{STUDY}.3.dcm": saved(report()),
    "letter.dcm": saved(letter()),
    "photo.dcm": saved(face(5, "XC", uid.VLPhotographicImageStorage)),
    "scan.dcm": saved(face(6, "US", uid.UltrasoundImageStorage)),
    "cut.dcm": saved(ultrasound())[:-900],
    "locked.dcm": saved(instance(7, EncapsulatedDocument=bytes(range(256)))),
    "DICOMDIR": saved(instance(8, DirectoryRecordSequence=[item(PatientID="HX4471920")])),
    "note.txt": "ask blakeslee about zz99120 at Tidewater Medical Systems, Inc.\n",
}


@pytest.fixture(scope="module")
def job(new_user):
    user = new_user()
    return user.scrub(user.write(FILES), *RULES, "--deal", user.pinned_deal())


def report_of(job):
    [name] = [name for name in job.files if name.startswith("SR.")]
    return name, opened(job.files[name])


def words_in(frame):
    shades = (frame - frame.min()) * (255 / np.ptp(frame))
    picture = compressed(shades.astype(np.uint8).repeat(2, 0).repeat(2, 1), "PNG")
    command = ["env", "OMP_THREAD_LIMIT=1", "tesseract", "-", "-", "--psm", "11"]
    return subprocess.run(command, input=picture, capture_output=True, check=True).stdout.decode()


def test_only_what_cannot_be_cleaned_is_held(job):
    assert job.holds == {
        ("cut.dcm", "file"): "malformed",
        ("locked.dcm", "file"): "unsupported_format",
        ("DICOMDIR", "file"): "unsupported_format",
    }


def test_no_value_ships_in_any_file_or_name(job):
    everything = b"".join(name.encode() + data for name, data in job.files.items()).lower()
    assert [value for value in (*PLANTED.split(), STUDY) if value.encode() in everything] == []


def test_gdcm_reads_and_decodes_every_file(job, tmp_path):
    images = 0
    for data in (data for name, data in job.files.items() if name != "note.txt"):
        if pixels := through_gdcm(data, tmp_path):
            assert pixels == opened(data).pixel_array.tobytes()
            images += 1
    assert images == 4


def test_makers_codes_and_measurements_stay(job):
    clean, source = opened(job.files["ct.dcm"]), ct()
    kept = "Manufacturer ManufacturerModelName SoftwareVersions ProcedureCodeSequence PatientWeight StudyTime"
    assert [keyword for keyword in kept.split() if clean[keyword].value != source[keyword].value] == []
    assert clean.StudyDescription.startswith("CT chest for [NAME_")
    assert (clean.StudyDate, clean.PatientBirthDate, clean.PatientAge) == (
        f"{MOVED:%Y%m%d}",
        "19610101",
        "090Y",
    )


def test_a_code_s_meaning_loses_a_person_and_keeps_a_device(job):
    reworded, view = opened(job.files["other.dcm"]).ProcedureCodeSequence
    assert reworded.CodeValue == "71250"
    assert re.fullmatch(rf"CT for \d+ on {MOVED:%m/%d/%Y}", reworded.CodeMeaning)
    assert view.CodeMeaning == "Zephyrix view"


def test_a_healthcare_file_is_a_phi_signal_under_any_profile(job):
    assert job.report["privacy"]["phi"]["over"]
    assert not job.report["privacy"]["phi"]["part2Over"]


def test_the_report_keeps_its_finding_and_its_reference(job):
    finding, started, evidence = report_of(job)[1].ContentSequence
    assert f"on {MOVED:%m/%d/%Y}" in finding.TextValue
    assert finding.TextValue.endswith("The cyst is 12 mm.")
    assert started.DateTime == f"{MOVED:%Y%m%d}101500"
    assert (
        evidence.ReferencedSOPSequence[0].ReferencedSOPInstanceUID
        == opened(job.files["ct.dcm"]).SOPInstanceUID
    )


def test_the_letter_is_cleaned_as_a_pdf(job):
    with pymupdf.open(stream=opened(job.files["letter.dcm"]).EncapsulatedDocument) as pdf:
        text = pdf[0].get_text()
    assert "may go home" in text
    assert "Varnhagen" not in text


@pytest.mark.parametrize("name", ["ct.dcm", "IM0002"])
def test_text_goes_from_a_later_frame_and_no_other_pixel_changes(job, name):
    before, after = opened(FILES[name]).pixel_array, opened(job.files[name]).pixel_array
    assert np.array_equal(before[0], after[0])
    assert np.array_equal(before[1, BANNER:], after[1, BANNER:])
    was, now = (words_in(each[1, :BANNER]) for each in (before, after))
    for value in ("VARNHAGEN", "4471920", "1961"):
        assert value in was
        assert value not in now
    assert "SUPINE" in now


def test_a_face_is_blurred_only_where_a_camera_took_it(job):
    assert np.array_equal(opened(job.files["scan.dcm"]).pixel_array, portrait())
    assert (opened(job.files["photo.dcm"]).pixel_array != portrait()).any(2).mean() > 0.1


def test_a_later_run_gives_the_same_uids_and_names(job):
    user, name = job.user, f"SR.{STUDY}.3.dcm"
    later = user.scrub(
        user.write({name: FILES[name]}, "later"), *RULES, "--deal", user.home / "deal", out="again"
    )
    (first_name, first), (second_name, second) = report_of(job), report_of(later)
    assert first_name == second_name
    for keyword in ("SOPInstanceUID", "StudyInstanceUID", "PatientName", "PatientID"):
        assert first[keyword] == second[keyword]
