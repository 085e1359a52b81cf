"""What the page calls each of the report's codes."""

KINDS = {
    "secret": "Passwords, keys and tokens",
    "card": "Payment card details",
    "iban": "International bank account numbers",
    "ssn": "US Social Security numbers",
    "uk_nino": "UK National Insurance numbers",
    "ca_sin": "Canadian Social Insurance numbers",
    "au_tfn": "Australian tax file numbers",
    "in_aadhaar": "Indian Aadhaar numbers",
    "in_pan": "Indian permanent account numbers",
    "gov_id": "Passport, licence, tax and other official numbers",
    "mrn": "Medical record numbers",
    "npi": "Health care provider numbers",
    "routing": "Bank routing numbers",
    "account": "Account numbers",
    "message_id": "Mail message identifiers",
    "email": "Email addresses",
    "phone": "Phone numbers",
    "ip": "IP addresses",
    "mac": "Network hardware addresses",
    "device": "Device identifiers",
    "vin": "Vehicle identification numbers",
    "plate": "Licence plates",
    "geo": "Map coordinates",
    "tracking": "Parcel tracking numbers",
    "url_param": "Personal details in web links",
    "dob": "Dates of birth",
    "address": "Street addresses",
    "postcode": "Postcodes",
    "username": "User names",
    "domain": "Internet domain names",
    "name": "People’s names",
    "org": "Company names",
    "location": "Place names",
    "age": "Ages",
    "date": "Dates",
    "id": "Other identifiers",
}

CATEGORIES = {
    "health": "Health",
    "racial_ethnic": "Racial or ethnic origin",
    "political": "Political opinions",
    "religion": "Religious or philosophical beliefs",
    "trade_union": "Trade union membership",
    "genetic": "Genetic data",
    "biometric": "Biometric data",
    "sex_life": "Sex life or sexual orientation",
    "criminal": "Criminal records and allegations",
    "minor": "Children",
}

DETECTORS = {
    "detector_a": "detector A (rules)",
    "detector_b": "detector B (number formats)",
    "detector_c": "detector C (multilingual model)",
    "ner-a": "name model A",
    "ner-b": "the small model",
    "langid-a": "language model A",
    "speech": "the speech model",
    "faces": "the face detector",
    "owner": "the sender's own terms",
    "structure": "columns and headers",
    "known": "values found elsewhere in the files",
}

MODALITIES = {
    "text": "Text and code",
    "log": "Logs",
    "table": "Tables",
    "json": "JSON",
    "mail": "Mail",
    "markup": "Web pages, XML and subtitles",
    "contacts": "Contacts and calendars",
    "office": "Office documents",
    "legacy": "RTF and Outlook files",
    "pdf": "PDFs",
    "archive": "Archives",
    "database": "Databases",
    "git": "Git history",
    "image": "Pictures",
    "scan": "Scans",
    "qr": "QR codes and barcodes",
    "face": "Faces",
    "audio": "Recordings",
    "video": "Video",
}

LIMITATIONS = {
    "detection_can_miss": "Detection is automatic and can miss things, above all names in running text.",
    "context_can_identify": "A job title, an event or a turn of phrase can still point to a person, "
    "especially for a reader who knows them. This report does not measure that risk.",
    "not_reviewed": "This report was signed before any person reviewed the copy, so it gives no miss rate "
    "for these files. If the copy has been released since, release.html beside this page gives one.",
    "stand_ins_linkable": "The sender keeps a key that can match a person to their stand-in. "
    "While that key exists, the law may still treat this copy as personal data.",
    "date_offset_recoverable": "Anyone who knows the true date of one event can work out all the others.",
    "dates_kept": "Dates were left as they were.",
    "places_kept": "The names of towns and other places were left in.",
    "companies_kept": "The names of other companies were left in.",
    "handwriting_unread": "In pictures, scans and video, only what software could read was covered. "
    "Handwriting and signatures may remain.",
    "faces_kept": "Faces were left as they were.",
    "no_picture_classifier": "No classifier looked at what the pictures show. A place, a tattoo or a uniform "
    "can point to a person, and a picture can be sensitive in itself.",
    "video_sampled": "Text in a video was read on sample frames, so text that shows only briefly may remain.",
    "speech_can_be_misheard": "Speech was searched through an automatic transcript, "
    "so a detail that was misheard may remain.",
    "voices_kept": "Voices were left as they were, and someone who knows a speaker can recognise them.",
    "sensitive_shipped": "Some sensitive subjects are in this copy, cleaned like the rest.",
    "policy_kept_values": "The sender's policy kept some values that would otherwise have been replaced.",
    "surrogates_recognisable": "Invented email addresses and phone numbers use reserved domains and ranges, "
    "so they can be recognised as invented. A real name that was missed looks like an invented one.",
    "rare_rows": "Some rows of the tables have a rare mix of details such as age and postcode, "
    "which a reader with other data could match to a person.",
    "people_linked": "The linkage table shows which stand-ins are one person, "
    "so all that the copy says of them can be read together.",
    "no_name_model": "No name model ran. A name in running text was replaced only if a rule, "
    "a column or a header revealed it.",
    "names_english_only": "The only name model that ran is made for English.",
    "untested_language": "Some text seems to be in a language that the detectors are not set up for.",
    "detectors_fell_back": "The chosen detectors were not all available, so a weaker set ran.",
    "detector_failed": "A detector failed on some text, which only the others read.",
    "canary_names_missed": "Some of the invented names in the self-test were missed.",
    "confinement_partial": "The programs that read the files ran without some of their usual isolation.",
    "egress_unpinned": "The program that ran the job was not itself cut off from the network.",
    "no_malware_scan": "The files were not scanned for malware.",
}

# Those that the verdict repeats.
WEIGHTY_LIMITATIONS = (
    "no_name_model",
    "detectors_fell_back",
    "detector_failed",
    "untested_language",
    "sensitive_shipped",
    "rare_rows",
)

PROFILES = {
    "strict": "strict",
    "standard": "standard",
    "b2b": "business-to-business",
    "hipaa_safe_harbor": "HIPAA Safe Harbor",
    "hipaa_expert": "HIPAA expert determination",
}

BANDS = {"A": "Strong", "B": "Good", "C": "Fair", "D": "Limited"}

AREAS = {
    "privacy": "How well the cleaning is proven",
    "quality": "How much usable content is left",
    "provenance": "How safely the job was run",
    "workflow": "How far work can be followed",
}

METRICS = {
    "missUpper95": "Text with a miss, by a person’s review",
    "highMisses": "Serious misses, by a person’s review",
    "coverageOpen": "Classes of detail not fully covered",
    "canaryMisses": "Test details missed",
    "everyFileChecked": "Every file read again",
    "precision": "Replacements that were right, by a person’s review",
    "exactDuplicates": "Exact duplicates",
    "nearDuplicates": "Near duplicates",
    "machineGenerated": "Machine-generated text",
    "padding": "Padding",
    "redactionDensity": "Stand-ins",
    "workersConfined": "Programs that read files isolated",
    "networkLocked": "The job’s network locked",
    "malwareScanned": "Scanned for malware",
    "detectorsAsAsked": "Every chosen detector at work",
}

QUALITY = {
    "exactDuplicates": "Records that repeat another",
    "nearDuplicates": "Distinct texts that are almost the same as another",
    "machineGenerated": "Text such as automatic replies and notices",
    "padding": "Text that is filler or repeats itself",
    "redactionDensity": "Text that was replaced",
}

LANGUAGES = {
    "en": "English",
    "de": "German",
    "fr": "French",
    "es": "Spanish",
    "it": "Italian",
    "pt": "Portuguese",
    "nl": "Dutch",
    "pl": "Polish",
    "ru": "Russian",
    "ar": "Arabic",
    "hi": "Hindi",
    "ja": "Japanese",
    "ko": "Korean",
    "zh": "Chinese",
    "other": "other languages",
    "und": "not identified",
}

QUASI_IDENTIFIERS = {
    "zip": "postcode",
    "dob": "birth date",
    "title": "job title",
    "marital": "marital status",
}

FUNCTIONS = {"supply_chain": "supply chain", "hr": "human resources"}

ACTIVITIES = {"recorded": "dated record", "email": "mail", "chat": "chat message", "other": "other step"}

CASE_SHARES = {
    "joined": "Appear in two records or more",
    "multiSystem": "Cross from one system to another",
    "withOutcome": "Reach an outcome",
    "checkableOutcome": "Reach an outcome that a column records",
    "withException": "Meet an exception, such as a refund",
    "episodes": "Are whole episodes: several steps, across systems, to an outcome",
}
