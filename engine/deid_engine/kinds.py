from enum import StrEnum


class Kind(StrEnum):
    """What a value is. Stand-ins are keyed on these names, so they never change."""

    SECRET = "secret"
    CARD = "card"  # Also track data, and a labelled expiry or security code.
    IBAN = "iban"
    SSN = "ssn"
    UK_NINO = "uk_nino"
    CA_SIN = "ca_sin"
    AU_TFN = "au_tfn"
    IN_AADHAAR = "in_aadhaar"
    IN_PAN = "in_pan"
    GOV_ID = "gov_id"  # Passports, licences, VAT, tax and case numbers, other national ids.
    MRN = "mrn"
    NPI = "npi"
    ROUTING = "routing"
    ACCOUNT = "account"
    MESSAGE_ID = "message_id"
    EMAIL = "email"
    PHONE = "phone"
    IP = "ip"
    MAC = "mac"
    DEVICE = "device"
    VIN = "vin"
    PLATE = "plate"
    GEO = "geo"
    TRACKING = "tracking"
    URL_PARAM = "url_param"
    DOB = "dob"
    ADDRESS = "address"
    POSTCODE = "postcode"
    USERNAME = "username"
    DOMAIN = "domain"
    NAME = "name"
    ORG = "org"
    LOCATION = "location"
    AGE = "age"
    DATE = "date"
    ID = "id"  # An opaque identifier, or a term or pattern of the policy.


# Rules find the others wherever they stand, or they are too coarse to mean one person.
SPREADING_KINDS = frozenset(Kind) - {Kind.DATE, Kind.DOB, Kind.AGE, Kind.IP, Kind.POSTCODE}
