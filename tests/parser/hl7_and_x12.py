"""HL7 v2 messages and X12 interchanges about invented people."""

import base64

LETTER = b"Dear Odalys Varnhagen,\nyour results are ready. Call (415) 555-0142.\n"


def hl7(*segments, end="\r"):
    return "".join(segment + end for segment in segments)


def header(event="ORU^R01^ORU_R01", version="2.5.1", rest="", stamp="20240115093000-0500"):
    sender = "LAB|Tidewater Mercy^2.16.840.1.113883.3.7741^ISO"
    return f"MSH|^~\\&|{sender}|EHR|Northfork|{stamp}||{event}|MSG77120045|P|{version}{rest}"


PATIENT = (
    "PID|1||55120934^7^M10^Tidewater Mercy^MR~219-09-9999^^^SSA^SS||Varnhagen^Odalys^Renate^^Mrs.^^L|Quennell"
    "|19710523|F||2028-9^Asian^CDCREC|418 Larkspur Hollow^Apt 9^Greenbelt^MD^20770-1234^USA^H||"
    "^PRN^PH^^1^301^5550177~^NET^Internet^odalys@northfork.example|(301)555-0188X12|en^English^ISO639|M||"
    "AC90017745|219099999|V512-004-771^MD^20260523"
)
DOCTOR = "1245319599^Blakeslee^Corwin^T^^Dr^^^NPI^^^^NPI"
ADMISSION = hl7(
    header("ADT^A01^ADT_A01"),
    "EVN|A01|20240115093000|||rsnow^Snow^Rose",
    PATIENT,
    "NK1|1|Varnhagen^Thaddeus|SPO^Spouse^HL70063|418 Larkspur Hollow^^Greenbelt^MD^20770"
    "|^PRN^CP^^^301^5550166|||||||||||19211104",
    f"PV1|1|I|ICU^204^A^Tidewater Mercy||||{DOCTOR}|||MED|||||||||V20017734{'|' * 25}202401150845",
    "OBX|1|NM|30525-0^Age^LN||94|a^year^UCUM|||||F",
    "AL1|1|DA|70618^Penicillin^RXNORM|SV|Hives",
    "DG1|1||20301004^Dysphasia^SCT|Dysphasia|20240114|A",
    "GT1|1|G7700123|Varnhagen^Thaddeus||418 Larkspur Hollow^^Greenbelt^MD^20770|||19681104||||219-09-9998",
    f"IN1|1|PPO7^Gold Plan|88120|Brightwater Assurance^^40417||||GRP550017||||20230601{'|' * 24}POL99120044",
)
RESULTS = hl7(
    header(),
    PATIENT,
    f"OBR|1|ORD880123^Northfork|FIL990456|24317-0^Hemogram^LN|||20240114081500|||||||||{DOCTOR}",
    "OBX|1|NM|1975-2^Bilirubin.total^LN||1.1|mg/dL^^UCUM|0.3-1.2|N|||F|||20240114081500",
    "OBX|2|SN|PLT^Platelets||>^150000|10*3/uL|150000-400000||||F",
    "OBX|3|CWE|600-7^Bacteria identified^LN||112283007^Escherichia coli^SCT^^^^20230301||||||F",
    "OBX|4|DT|8665-2^Last menstrual period^LN||20231220||||||F",
    "OBX|5|TX|22634-0^Pathology report^LN||Findings were discussed on 01/14/2024 with Rose||||||F",
    "OBX|6|TX|22634-0^Pathology report^LN||Snow \\T\\ the family. Margins are clear.||||||F",
    "NTE|1||Spoke to \\H\\Thad\\N\\deus\\.br\\at 555-0177 about record 55120934; "
    "write to odalys\\X40\\northfork.example",
    f"OBX|7|ED|11502-2^Laboratory report^LN||^TEXT^^Base64^{base64.b64encode(LETTER).decode()}||||||F",
)
LOCAL = RESULTS + hl7("ZPI|1|HALLORAN^IGNATIUS|771200456|20240110|Y|E11.9^Type 2 diabetes mellitus^I10")
OLD = hl7(
    "MSH|^~\\&|ADT|MERCY|LAB|MERCY|199408181126||ADT^A01|MSG00001|P|2.2",
    "EVN|A01|199408181123",
    "PID|1||5512093^5^M11||Varnhagen^Odalys||19710523|F|||418 Larkspur Hollow^^Greenbelt^MD^20770"
    "||(301)555-0188",
    "PV1|1|I|2000^2012^01||||004777^Blakeslee^Corwin",
)


def transaction(kind, number, *segments, version=""):
    return [
        f"ST*{kind}*{number}{'*' * bool(version)}{version}",
        *segments,
        f"SE*{len(segments) + 2}*{number}",
    ]


def interchange(code, version, *transactions, number="240115001", end="~\n"):
    repeat = "^" if version >= "005" else "U"
    segments = [
        f"ISA*00*{'':10}*01*HUNTER2X9Z*ZZ*{'TIDEWATER77':15}*ZZ*{'BRIGHT88120':15}*240115*0930*{repeat}"
        f"*{version[:5]}*{number}*0*P*:",
        f"GS*{code}*TIDEWATER77*BRIGHT88120*20240115*0930*17*X*{version}",
        *(segment for each in transactions for segment in each),
        f"GE*{len(transactions)}*17",
        f"IEA*1*{number}",
    ]
    return "".join(segment + end for segment in segments)


PROVIDER = "TIDEWATER MERCY*****XX*1245319599"
MEMBER = "NM1*IL*1*VARNHAGEN*ODALYS*R***MI*W55120934"
HOME = ("N3*418 LARKSPUR HOLLOW", "N4*GREENBELT*MD*207701234", "DMG*D8*19710523*F")
NOTE = "ODALYS VARNHAGEN AND CORWIN BLAKESLEE WILL CALL 301-555-0177 ABOUT THE BRACE"


def claim(number="0001", note=NOTE):
    return transaction(
        "837",
        number,
        "BHT*0019*00*BATCH44017*20240115*0930*CH",
        "NM1*41*2*TIDEWATER MERCY*****46*TIDEWATER77",
        "PER*IC*IGNATIUS HALLORAN*TE*3015550199",
        "NM1*40*2*BRIGHTWATER ASSURANCE*****46*BRIGHT88120",
        "HL*1**20*1",
        "PRV*BI*PXC*207Q00000X",
        f"NM1*85*2*{PROVIDER}",
        "N3*77 QUARRY ROAD",
        "N4*GREENBELT*MD*207705555",
        "REF*EI*521234987",
        "HL*2*1*22*0",
        "SBR*P*18*GRP550017******CI",
        MEMBER,
        *HOME,
        "REF*SY*219099999",
        "NM1*PR*2*BRIGHTWATER ASSURANCE*****PI*88120",
        "CLM*AC90017745*125.5***11:B:1*Y*A*Y*Y",
        "DTP*431*D8*20240110",
        f"NTE*ADD*{note}",
        "HI*ABK:J020*ABF:Z1159",
        "NM1*82*1*BLAKESLEE*CORWIN****XX*1679576722",
        "LX*1",
        "SV1*HC:99213:25*125.5*UN*1***1",
        "DTP*472*RD8*20240112-20240114",
        version="005010X222A1",
    )


CLAIMS = interchange("HC", "005010X222A1", claim(), claim("0002"))
_HOSPITAL_CLAIM = (
    "CLM*AC90017745*125.5***13:A:1**A*Y*Y",
    "DTP*434*RD8*20240112-20240114",
    "CL1*1*7*01",
    "HI*ABK:J020",
    "HI*BH:11:D8:20240110",
    "NM1*71*1*BLAKESLEE*CORWIN****XX*1679576722",
    "LX*1",
    "SV2*0300*HC:81099*125.5*UN*1",
)
INSTITUTIONAL = interchange(
    "HC", "005010X223A2", transaction("837", "0001", *claim()[1:19], *_HOSPITAL_CLAIM, version="005010X223A2")
)
REMITTANCE = interchange(
    "HP",
    "005010X221A1",
    transaction(
        "835",
        "0001",
        "BPR*I*100*C*ACH*CCP*01*011000015*DA*7700412345*1361234987**01*021000021*DA*8800567890*20240120",
        "TRN*1*CHK7741200*1361234987",
        "DTM*405*20240118",
        "N1*PR*BRIGHTWATER ASSURANCE",
        "N3*9 FOUNDRY LANE",
        "N4*HARTFORD*CT*06101",
        "PER*BL*IGNATIUS HALLORAN*EM*halloran@brightwater.example",
        "N1*PE*TIDEWATER MERCY*XX*1245319599",
        "LX*1",
        "CLP*AC90017745*1*125.5*100**12*2024011800417*11",
        "NM1*QC*1*VARNHAGEN*ODALYS****MI*W55120934",
        "SVC*HC:99213:25*125.5*100",
        "DTM*472*20240112",
        "CAS*CO*45*25.5",
        "PLB*1245319599*20241231*WO:AC90017745*0.5",
    ),
)
ENROLMENT = interchange(
    "BE",
    "005010X220A1",
    transaction(
        "834",
        "0001",
        "BGN*00*BATCH44018*20240115*0930*ES***2",
        "N1*P5*NORTHFORK FREIGHT*FI*471234987",
        "N1*IN*BRIGHTWATER ASSURANCE*FI*361234987",
        "INS*Y*18*021*28*A***FT",
        "REF*0F*W55120934",
        "DTP*356*D8*20240201",
        "NM1*IL*1*VARNHAGEN*ODALYS*R***34*219099999",
        "PER*IP**HP*3015550177",
        *HOME,
        "HD*021**HLT",
        "DTP*348*D8*20240201",
        version="005010X220A1",
    ),
)
_PARTIES = (
    "HL*1**20*1",
    "NM1*PR*2*BRIGHTWATER ASSURANCE*****PI*88120",
    "HL*2*1*21*1",
    f"NM1*1P*2*{PROVIDER}",
    "HL*3*2*22*0",
)
INQUIRY = interchange(
    "HS",
    "004010X092A1",
    transaction(
        "270",
        "0001",
        "BHT*0022*13*ASK7741200*20240115*0930",
        *_PARTIES,
        "TRN*1*TRACE7741200*9877281234",
        MEMBER,
        *HOME,
        "DTP*307*D8*20240115",
        "EQ*30",
    ),
)
ANSWER = interchange(
    "HB",
    "004010X092A1",
    transaction(
        "271",
        "0001",
        "BHT*0022*11*ASK7741200*20240115*0930",
        *_PARTIES,
        MEMBER,
        *HOME,
        "EB*1*IND*30**GOLD PLAN",
        "MSG*ASK FOR IGNATIUS HALLORAN BEFORE 02/01/2024",
    ),
)
ORDER = interchange(
    "PO",
    "004010",
    transaction(
        "850",
        "0001",
        "BEG*00*SA*PO7741200**20240115",
        "N1*ST*NORTHFORK FREIGHT*92*0042",
        "G61*IC*IGNATIUS HALLORAN*TE*3015550199",
        "PO1*1*120*EA*9.25**UP*012345678905",
        "ZZZ*20240119*771200456*ASK ODALYS VARNHAGEN",
        "TDS*1110000",
    ),
)
