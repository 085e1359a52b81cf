import hashlib
import io
import struct

import pytest
from pydicom import uid
from pydicom.datadict import DicomDictionary
from pydicom.filewriter import dcmwrite

from scrubgate.parser.formats.dicom import table
from scrubgate.parser.registry import format_of
from scrubgate.parser.walk import Edit, Source
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_NUMBER
from scrubgate.wire import FileFailure
from tests.parser.dicoms import STUDY, code, content, instance, item, opened, saved, through_gdcm
from tests.parser.visiting import Replacing

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
MOVED = {"2024-03-15": "2024-07-19", "1961-08-04": "1961", "93": "90"}


class Declaring(Replacing):
    """Also gives every declared value a stand-in."""

    def edits(self, text, hint):
        found = super().edits(text, hint)
        if hint.kind in ("", "date", "dob", "age"):
            return found
        return [Edit(0, len(text), stand_in(text, hint.kind))]

    def handed(self, kind):
        return [each.text for each in self.segments if each.hint.kind == kind]


def stand_in(text, kind):
    return f"[{kind.upper()}_{hashlib.sha256(text.encode()).hexdigest()[:16]}]"


def scrubbed(source, visitor=None):
    data = source if isinstance(source, bytes) else saved(source)
    found = format_of(Source(io.BytesIO(data)))
    assert found.name == "dicom"
    return (visitor or Declaring(MOVED)).run(found.walk, data)


def failure_of(source):
    with pytest.raises(FileFailure) as caught:
        scrubbed(source)
    return str(caught.value).removeprefix("FAILURE_").lower()


def test_no_attribute_of_the_table_ships_as_it_was_unless_an_option_keeps_it():
    samples = {"DA": "20240315", "DT": "20240315101500", "UI": "1.2.3.4.5", "OB": b"SECRET", "UN": b"SECRET"}
    samples |= {"DS": "4711", "IS": "4711", "US": 4711, "AS": "093Y", "SQ": []}
    dataset = instance()
    for tag, row in table.rows().items():
        vr = DicomDictionary.get(tag, ["LO"])[0]
        if not row.option and tag >> 16 >= 8 and vr != "TM" and row.keyword != "EncapsulatedDocument":
            dataset.add_new(tag, vr, samples.get(vr, "SECRET"))
    assert len(dataset) > 400
    clean = scrubbed(dataset)
    for value in (b"SECRET", b"20240315", b"1.2.3.4.5", b"4711", b"093Y", struct.pack("<H", 4711)):
        assert value not in clean


def test_what_is_removed_is_still_handed_over():
    visitor = Declaring()
    dataset = instance(
        PerformingPhysicianName="Blakeslee^Corwin^Odo^Dr",
        OtherPatientIDsSequence=[item(PatientID="ZZ99120")],
        InstitutionAddress="14 Larch Row",
    )
    clean = opened(scrubbed(dataset, visitor))
    assert not {"PerformingPhysicianName", "OtherPatientIDsSequence", "InstitutionAddress"} & set(clean.dir())
    assert {"Corwin Blakeslee", "Blakeslee", "Corwin", "Odo"} < set(visitor.handed("name"))
    assert (visitor.handed("mrn"), visitor.handed("address")) == (["HX4471920", "ZZ99120"], ["14 Larch Row"])


def test_stand_ins_fit_their_vr():
    dataset = instance(
        AccessionNumber="A1234567",
        StationName="CTROOM2",
        StudyDescription="Second opinion on the left knee for Ilse as asked by Corwin",
    )
    names = {name: stand_in(name, "name") for name in ("Ilse", "Corwin")}
    clean = opened(scrubbed(dataset, Declaring(names)))
    assert clean.AccessionNumber == stand_in("A1234567", "id")[4:-1]
    assert clean.StationName == stand_in("CTROOM2", "device")[8:-1]
    assert clean.PatientName == f"{stand_in('Varnhagen', 'name')}^{names['Ilse']}"
    assert clean.StudyDescription == "Second opinion on the left knee for [NAME] as asked by [NAME]"


def test_uids_are_remapped_alike_and_registered_ones_stay():
    reference = item(ReferencedSOPClassUID="1.3.12.2.1107.5.9.1", ReferencedSOPInstanceUID=f"{STUDY}.1")
    first = opened(scrubbed(instance(1, SynchronizationFrameOfReferenceUID="1.2.840.10008.15.1.1")))
    second = opened(scrubbed(instance(2, SourceImageSequence=[reference], TargetFrameOfReferenceUID=STUDY)))
    assert first.SOPInstanceUID == first.file_meta.MediaStorageSOPInstanceUID != second.SOPInstanceUID
    assert first.SOPInstanceUID == second.SourceImageSequence[0].ReferencedSOPInstanceUID
    assert first.StudyInstanceUID == second.StudyInstanceUID == second.TargetFrameOfReferenceUID != STUDY
    assert first.StudyInstanceUID.is_valid
    assert first.SynchronizationFrameOfReferenceUID == "1.2.840.10008.15.1.1"
    assert second.SourceImageSequence[0].ReferencedSOPClassUID == "1.3.12.2.1107.5.9.1"


def dated():
    dose = item(
        RadiopharmaceuticalStartDateTime="20240315091200.5-0400", RadiopharmaceuticalStartTime="091200"
    )
    return instance(
        RadiopharmaceuticalInformationSequence=[dose],
        SeriesDate="2024.03.15",
        ContentDate="15 March",
        AcquisitionDateTime="202403",
        PatientBirthDate="19610804",
        PatientAge="093Y",
        TimezoneOffsetFromUTC="-0400",
        ContextGroupVersion="20020904",
    )


def test_dates_move_alike_at_any_depth():
    clean = opened(scrubbed(dated()))
    [dose] = clean.RadiopharmaceuticalInformationSequence
    assert (dose.RadiopharmaceuticalStartDateTime, dose.RadiopharmaceuticalStartTime) == (
        "20240719091200.5",
        "091200",
    )
    assert (clean.StudyDate, clean.SeriesDate, clean.AcquisitionDateTime) == (
        "20240719",
        "20240719",
        "202407",
    )
    assert (clean.PatientBirthDate, clean.PatientAge, clean.ContentDate) == ("19610101", "090Y", "")
    assert "TimezoneOffsetFromUTC" not in clean
    assert clean.ContextGroupVersion == "19000101"
    assert (clean.PatientIdentityRemoved, clean.LongitudinalTemporalInformationModified) == (
        "YES",
        "MODIFIED",
    )
    methods = [each.CodeValue for each in clean.DeidentificationMethodCodeSequence]
    assert methods == ["113100", "113103", "113104", "113105", "113107", "113108"]


def test_a_date_that_is_cut_to_its_year_keeps_its_time():
    clean = opened(scrubbed(dated(), Declaring({"2024-03-15": "2024"})))
    [given] = dated().RadiopharmaceuticalInformationSequence
    [dose] = clean.RadiopharmaceuticalInformationSequence
    assert (clean.StudyDate, dose.RadiopharmaceuticalStartDateTime) == (
        "20240101",
        f"20240101{given.RadiopharmaceuticalStartDateTime[8:16]}",
    )
    assert (clean.StudyTime, dose.RadiopharmaceuticalStartTime) == (
        "101500",
        given.RadiopharmaceuticalStartTime,
    )
    assert clean.LongitudinalTemporalInformationModified == "MODIFIED"
    assert "113107" in [each.CodeValue for each in clean.DeidentificationMethodCodeSequence]


def test_a_report_is_cleaned_and_not_thrown_away():
    age = item(
        NumericValue="93", FloatingPointValue=93.0, MeasurementUnitsCodeSequence=code("a", "UCUM", "year")
    )
    size = item(NumericValue="93", MeasurementUnitsCodeSequence=code("mm", "UCUM", "mm"))
    items = [
        content("TEXT", code("121071", "DCM", "Finding"), TextValue="Ilse has a cyst."),
        content("TEXT", code("121016", "DCM", "Device Observer Serial Number"), TextValue="77120"),
        content("PNAME", code("121008", "DCM", "Person Observer Name"), PersonName="Blakeslee"),
        content("DATE", code("121031", "DCM", "Subject Birth Date"), Date="19610804"),
        content("UIDREF", code("121018", "DCM", "Procedure Study Instance UID"), UID=STUDY),
        content("NUM", code("121033", "DCM", "Subject Age"), MeasuredValueSequence=[age]),
        content("NUM", code("81827009", "SCT", "Diameter"), MeasuredValueSequence=[size]),
    ]
    visitor = Declaring(MOVED | {"Ilse": "[NAME]"})
    clean = opened(scrubbed(instance(ContentSequence=items), visitor))
    finding, serial, observer, born, study, *numbers = clean.ContentSequence
    assert (finding.TextValue, serial.TextValue) == ("[NAME] has a cyst.", stand_in("77120", "device"))
    assert (observer.PersonName, born.Date) == (stand_in("Blakeslee", "name"), "19610101")
    assert clean.StudyInstanceUID == study.UID
    assert [each.MeasuredValueSequence[0].NumericValue for each in numbers] == [90, 93]
    assert "FloatingPointValue" not in numbers[0].MeasuredValueSequence[0]
    assert visitor.handed("dob") == ["1961-08-04"]


def test_makers_and_standard_terms_stay_unless_they_name_someone_in_the_file():
    dataset = instance(
        Manufacturer="Tidewater Imaging Inc.",
        ImageType=["ORIGINAL", "Tidewater"],
        ManufacturerModelName="Tidewater for VARNHAGEN",
        ProcedureCodeSequence=code("1710403964", "SCT", "Oblique view") + code("T1", "99X", "Tidewater view"),
    )
    clean = opened(scrubbed(dataset, Declaring(dict.fromkeys(("Tidewater", "VARNHAGEN", "1710403964"), "9"))))
    assert (clean.Manufacturer, clean.ImageType) == (dataset.Manufacturer, dataset.ImageType)
    assert clean.ManufacturerModelName == "9 for 9"
    assert clean.ProcedureCodeSequence[0] == dataset.ProcedureCodeSequence[0]
    assert clean.ProcedureCodeSequence[1].CodeMeaning == "9 view"


def test_a_name_or_id_from_any_depth_goes_from_a_standard_term():
    dataset = instance(
        ManufacturerModelName="Loan to Blakeslee",
        OtherPatientIDsSequence=[item(PatientID="ZZ99120")],
        ProcedureCodeSequence=code("ZZ99120", "SCT", "Chest"),
        ContentSequence=[item(PersonName="Blakeslee^Corwin")],
    )
    clean = scrubbed(dataset, Declaring({"Blakeslee": "9", "ZZ99120": "8"}))
    assert b"Blakeslee" not in clean
    assert opened(clean).ProcedureCodeSequence[0].CodeValue == "8"


@pytest.mark.parametrize(
    ("text", "role"),
    [
        ("t1_vibe_fs_tra_bh", ROLE_NUMBER),
        ("CT Urogram mDIXON", ROLE_NUMBER),
        ("Omnipaque 350", ROLE_NUMBER),
        ("Ax T2 Okonkwo", ROLE_FIELD),
        ("CT chest 8834213", ROLE_FIELD),
    ],
)
def test_only_pure_jargon_is_kept_from_the_models(text, role):
    scrubbed(instance(ProtocolName=text), visitor := Declaring())
    assert [each.hint.role for each in visitor.segments if each.text == text] == [role]


def test_private_and_opaque_data_go_at_any_depth():
    inner = item(CodeValue="1")
    for each in (dataset := instance(ProcedureCodeSequence=[inner]), inner):
        each.private_block(0x0009, "SECRET", create=True).add_new(1, "LO", "SECRET")
        each.IconImageSequence = [item(Rows=1)]
        each.ICCProfile = b"SECRET"
        each.RetrieveURL = "https://pacs.example/SECRET"
        for tag, vr in ((0x60003000, "OW"), (0x60000022, "LO"), (0x5000200C, "OW"), (0x00189FF0, "UN")):
            each.add_new(tag, vr, "SECRET" if vr == "LO" else b"SECRET")
    dataset.preamble = b"II*\0SECRET".ljust(128, b"\0")
    dataset.file_meta.SourceApplicationEntityTitle = "SECRET"
    clean = scrubbed(dataset)
    assert b"SECRET" not in clean
    assert opened(clean).ProcedureCodeSequence[0].dir() == ["CodeValue"]


def test_a_tag_that_is_newer_than_the_dictionary_is_read_as_text():
    dataset = instance()
    dataset.add_new(0x00189FF0, "LO", "Ask Ilse")
    assert opened(scrubbed(dataset, Declaring({"Ilse": "X"})))[0x00189FF0].value == "Ask X"


def test_elements_of_unknown_vr_are_read_by_their_tag():
    name = struct.pack("<HHI", 0x0040, 0xA123, 10) + b"Blakeslee "
    sequence = struct.pack("<HHI", 0xFFFE, 0xE000, len(name)) + name
    data = saved(instance()) + b"".join(
        struct.pack("<HH2sxxI", group, number, b"UN", len(value)) + value
        for group, number, value in ((0x0040, 0x0244, b"20240315"), (0x0040, 0xA730, sequence))
    )
    clean = opened(scrubbed(data))
    assert clean.PerformedProcedureStepStartDate == "20240719"
    assert clean.ContentSequence[0].PersonName == stand_in("Blakeslee", "name")


@pytest.mark.parametrize(
    ("character_set", "name"),
    [
        (["", "ISO 2022 IR 87"], "Kirishima^Nagi=霧島^凪=きりしま^なぎ"),
        ("ISO_IR 144", "Зарубина^Ольга"),
        ("GB18030", "Lan^Xiu=蓝^秀"),
        ("ISO_IR 100", "Größl^Jörn"),
    ],
)
def test_text_is_read_in_its_character_set(character_set, name):
    words = name.replace("=", "^").split("^")
    dataset = instance(SpecificCharacterSet=character_set, PatientName=name)
    dataset.ContentSequence = [item(TextValue=words[-2])]
    clean = opened(scrubbed(dataset, visitor := Declaring()))
    assert set(words) < set(visitor.handed("name"))
    assert (clean.SpecificCharacterSet, clean.ContentSequence[0].TextValue) == ("ISO_IR 192", words[-2])


def written(syntax, head=None):
    dataset = instance(
        syntax=syntax, Rows=300, ContentSequence=[item(Date="20240315", ReferencedFrameNumber=2)]
    )
    dataset["ContentSequence"].is_undefined_length = True
    if head is None:
        return saved(dataset)
    del dataset.file_meta
    dcmwrite(
        file := io.BytesIO(),
        dataset,
        implicit_vr=syntax.is_implicit_VR,
        little_endian=syntax.is_little_endian,
    )
    return head + file.getvalue()


@pytest.mark.parametrize(
    ("data", "syntax"),
    [
        (written(uid.ImplicitVRLittleEndian), uid.ImplicitVRLittleEndian),
        (written(uid.DeflatedExplicitVRLittleEndian), uid.DeflatedExplicitVRLittleEndian),
        (written(uid.ExplicitVRBigEndian), uid.ExplicitVRLittleEndian),
        (written(uid.ExplicitVRLittleEndian)[128:], uid.ExplicitVRLittleEndian),
        (written(uid.ExplicitVRLittleEndian)[132:], uid.ExplicitVRLittleEndian),
        (written(uid.ImplicitVRLittleEndian, b""), uid.ImplicitVRLittleEndian),
        (written(uid.ExplicitVRBigEndian, b""), uid.ExplicitVRLittleEndian),
    ],
    ids=["implicit", "deflated", "big endian", "no preamble", "no mark", "bare", "bare big endian"],
)
def test_every_encoding_gives_the_same_attributes(data, syntax, tmp_path):
    clean = scrubbed(data)
    through_gdcm(clean, tmp_path)
    assert opened(clean).file_meta.TransferSyntaxUID == syntax
    assert opened(clean).to_json() == opened(scrubbed(written(uid.ExplicitVRLittleEndian))).to_json()


def test_a_document_is_an_inner_part():
    dataset = instance(EncapsulatedDocument=b"<a>Ilse V</a>\0", EncapsulatedDocumentLength=13)
    visitor = Declaring(clean_part=lambda data: data.replace(b"Ilse V", b"[NAME] ."))
    clean = opened(scrubbed(dataset, visitor))
    assert [part[2] for part in visitor.parts] == [b"<a>Ilse V</a>"]
    assert (clean.EncapsulatedDocument, clean.EncapsulatedDocumentLength) == (b"<a>[NAME] .</a>\0", 15)


def nested(depth):
    inner = item(PersonName="Blakeslee")
    for _ in range(depth - 1):
        inner = item(ContentSequence=[inner])
    return instance(ContentSequence=[inner])


def test_sequences_nest_up_to_the_limit():
    assert b"Blakeslee" not in scrubbed(nested(64))
    assert failure_of(nested(65)) == "limit_depth"


def test_what_cannot_be_cleaned_is_held():
    assert failure_of(instance(DirectoryRecordSequence=[item(PatientID="1")])) == "unsupported_format"
    voice = instance(SOPClassUID=uid.BasicVoiceAudioWaveformStorage, WaveformSequence=[item()])
    assert failure_of(voice) == "unsupported_format"
    assert failure_of(saved(instance())[:-5]) == "malformed"


def test_text_that_has_the_mark_by_chance_is_text():
    assert format_of(Source(io.BytesIO(b"word " * 25 + b"is DICM the mark?\n"))).name == "text"


def test_a_wrong_length_does_not_smuggle_the_next_element_out():
    def swallowing(tag, vr, value):
        name = struct.pack("<HH2sH", 0x0040, 0xA123, b"PN", 10) + b"Blakeslee "
        return saved(instance()) + struct.pack("<HH2sH", *tag, vr, len(value + name)) + value + name

    assert b"Blakeslee" not in scrubbed(swallowing((0x0018, 0x0015), b"CS", b"KNEE"))
    assert failure_of(swallowing((0x0028, 0x0010), b"US", b"\1\1")) == "malformed"
