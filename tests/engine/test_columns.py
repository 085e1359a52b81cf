import pytest
from hypothesis import given
from hypothesis import strategies as st

from deid_engine.columns import fits, infer, kind_of_label, suggests_person
from deid_engine.hits import Hit
from deid_engine.kinds import Kind

LABELS = {
    "email": "E-MAIL|e_mail|EmailAddress|contact email 2|CUSTOMEREMAIL|E-Mail-Adresse|Correo electrónico"
    "|email_empresa|company_email|\ufeffEmail |emails|Email (work)|What is your email?",
    "name": "firstName|FIRST NAME|lastname|Customer Name|Mother's maiden name|Nachname|Kundenname|Prénom"
    "|Nom du client|Apellidos|Cognome|nome_completo|Achternaam|full_name|Emergency contact name"
    "|Name of employee|NAME_FIRST|client_name",
    "phone": "Cust. Phone #|tel|mobile|Home Phone|phone_number_2|Telefonnummer|Téléphone|Nº de teléfono"
    "|Mobile No.|telefoonnummer|Fax|company phone|phoneNo",
    "address": "billing_address_line1|Street|addr2|Straße|Lieferadresse|Rechnungsanschrift|Dirección|Endereço"
    "|Street Address|street_name|Adresse de livraison",
    "postcode": "zip|ZIP Code|Zip/Postal Code|address_zip|PLZ|Code postal|Código postal"
    "|postcode|BillingPostalCode",
    "location": "city|BillingCity|address_city|Ort|Ville|Place of Birth|woonplaats|city_name",
    "ssn": "ssn|SSN#|Social Security No.|employee_ssn|ssn_last4|SSNs",
    "account": "acct_no|Account Number|ACCTNO|Kontonummer|Numéro de compte|rekeningnummer|bank_account",
    "geo": "lat|lng|pickup_longitude",
    "age": "age|Patient Age|Age (years)|Edad",
    "dob": "dob|D.O.B.|Date of Birth (DD/MM/YYYY)|birthDate|Geburtsdatum|Fecha de nacimiento|data_nascita",
    "org": "company|Company Name|employer|vendor_name|Firma|Raison sociale|Nombre de la empresa",
    "username": "user|username|user_name|login|Benutzername|db_user",
    "secret": "password|DB_PASSWORD|apiKey|password_hash|Mot de passe|Contraseña|token|AWS_SECRET_ACCESS_KEY",
    "ip": "ip|IPAddress|client_ip|last_login_ip|IPv4",
    "mac": "MAC address",
    "card": "Credit Card|cc_num|card_number|CVV2",
    "gov_id": "Passport No|Driver's License|tax_id|Codice fiscale|CPF|BSN",
    "mrn": "MRN|patient_id",
    None: "product_name|file_name|filename|hostname|email_verified|phone_type|address_count|state|country"
    "|order_id|token_count|account_type|name|from|to|owner|author|customer|contact|assignee|manager|user_agent"
    "|is_mobile|has_phone|last_login|company_size|company_id|user_id|max_age|cache_age|page|usage|capacity"
    "|memory_address|password_expires|zip_file|next_page_token|long_description|Number of emails"
    "|email_subject"
    "|account_manager|Produktname|nom du produit|tipo_telefono|total_users|users|parent_name|hotel|#3|"
    "|Please tell us how you heard about the company|login_time|tokens|AGE_GROUP|customer_number"
    "|report|strip|newborn|lineage",
}


@pytest.mark.parametrize(
    ("label", "kind"), [(label, kind) for kind, labels in LABELS.items() for label in labels.split("|")]
)
def test_label(label, kind):
    assert kind_of_label(label) == kind
    assert kind_of_label(label, label) == kind


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("customers.address.city", "location"),
        ("customers.address.line1", "address"),
        ("customers.address.country", None),
        ("author.name", "name"),
        ("employees.items.name", "name"),
        ("user.profile.display_name", "name"),
        ("user.name", "name"),
        ("results.name.first", "name"),
        ("company.name", "org"),
        ("contact.phones.number", "phone"),
        ("payment.card.number", "card"),
        ("product.name", None),
        ("customer.orders.product.name", None),
        ("repository.full_name", None),
        ("export.full_name", "name"),
        ("order.number", None),
        ("user.number", None),
        ("email.text", None),
    ],
)
def test_path(path, kind):
    assert kind_of_label(path.rpartition(".")[2], path) == kind


def test_labels_that_suggest_a_person():
    likely = ["name", "From", "to", "owner", "Assignee", "created_by", "Account Manager", "Kunde", "authors"]
    unlikely = [
        "product_name",
        "customer_id",
        "user_agent",
        "status",
        "is_owner",
        "Customer No",
        "sort_by",
        "",
    ]
    assert [label for label in likely + unlikely if suggests_person(label)] == likely


@pytest.mark.parametrize(
    ("kind", "fitting", "other"),
    [
        (
            "name",
            ["Ada Quill", "maria de la cruz van der berg", "QUILL, ADA", "李娜", "Nan", "Will"],
            [
                "N/A",
                "none",
                "true",
                "Unknown",
                "-",
                "",
                "NaN",
                "42",
                "Please call the front desk about this.",
            ],
        ),
        ("email", ["ada@quill.example"], ["(none)", "bounced", "ask ada@quill.example"]),
        ("phone", ["555-0142", "+1 202 555 0142 ext. 9"], ["0", "n/a", "mobile"]),
        ("address", ["12 Alder Row\nFlat 3", "Rose Cottage"], ["0x7ffe12", "ada@quill.example", "TBD"]),
        ("secret", ["correct horse battery staple is the one"], ["null", "****"]),
        ("geo", ["-97.7431", "48,8566", "488566140"], ["1500", "north"]),
        ("age", ["93", "7 months"], ["adult", "1700000000"]),
        ("ip", ["192.0.2.1", "2001:db8::1"], ["localhost"]),
    ],
)
def test_fits(kind, fitting, other):
    assert [value for value in fitting + other if fits(Kind(kind), value)] == fitting


def cell(text, *spans, kind=Kind.NAME):
    return text, [Hit(start, end, kind, text[start:end]) for start, end in spans]


NAMED = cell("Quill, Ada", (0, 5), (7, 10))
PLAIN = cell("Zorvath")


@pytest.mark.parametrize(
    ("samples", "kind"),
    [
        ([NAMED] * 3 + [PLAIN] * 2, Kind.NAME),
        ([NAMED] * 3 + [PLAIN] * 3, None),
        ([NAMED] * 2, None),
        ([cell(""), cell("N/A")] * 9 + [NAMED] * 3, Kind.NAME),
        ([PLAIN] * 12 + [NAMED] * 50, None),
        ([cell("Ada wants a refund", (0, 3), (0, 3), (0, 3), (0, 3))] * 5, None),
        ([cell("2024-01-02", (0, 10), kind=Kind.DATE)] * 5, None),
    ],
)
def test_infer(samples, kind):
    assert infer(samples) == kind


@given(st.sampled_from(["first name", "home phone", "billing address", "date of birth"]), st.data())
def test_spelling_does_not_matter(label, data):
    case = data.draw(st.sampled_from([str.lower, str.upper, str.title]))
    joint = data.draw(st.sampled_from(["", " ", "_", "-", ".", "  "]))
    assert kind_of_label(joint.join(map(case, label.split()))) == kind_of_label(label) is not None
