"""What the corpus says: sentences about a person, and harmless ones that look as if they were."""

from itertools import cycle

ABOUT_A_PERSON = (
    "{name} asked whether the refund had gone through.",
    "I spoke to {first} this morning, and she is happy with the draft.",
    "Please copy {name} ({email}) on the next update.",
    "Dr. {last} signed the form on {date}.",
    "You can reach the night manager on {phone} until six.",
    "The parcel went to {address} by mistake.",
    "talked to {lower} about the forklift, no news yet",
    "APPROVED BY {upper} AFTER REVIEW",
    "{wordlike} said the numbers look fine, so go ahead.",
    "According to {last}, the seal was already broken.",
    "Her card, {card}, was declined twice.",
    "Wire the deposit to {iban} and quote the lease.",
    "His social security number is {ssn}.",
    "The applicant was born on {dob} and has never held a permit.",
    "We have moved the account from {org} to a cheaper carrier.",
    "{brand} has raised its prices again.",
    "The temporary password is {password} and it expires tonight.",
    "Passport {passport} was checked at the gate.",
    "Send the contract to {name}, {address}, Portland, OR {zip}.",
    "The new office is at {address}, Leeds {uk_postcode}.",
    "Routing number {routing}, account {account}.",
    "The chart (MRN {mrn}) is with {initial} in room four.",
    "The insurer knows her as member {member}.",
    "The van with plate {plate} and VIN {vin} is due for service.",
    "The laptop, serial {device}, was handed back on {date}.",
    "It shipped under tracking number {tracking}.",
    "The driver stopped at {geo} for an hour.",
    "Her father is {age} years old and still does the books.",
    "He signs in as {username} from {ip}.",
    "Her National Insurance number is {uk_nino}.",
    "Employee number {employee} belongs to the late shift.",
    "{first}'s licence, {licence}, runs out next spring.",
    "Present: {turned}; two guests; the clerk.",
    "Try {phone}, or else write to {email}.",
    "The referral came from provider {npi}.",
    "Payroll has {ca_sin} as her SIN.",
    "His Aadhaar is {in_aadhaar}.",
    "The claim in {docket} was filed by {name} against {org}",
    "Thanks to {first} for covering the weekend.",
    "I gave the bank {account} but they could not find it.",
    "We let ourselves in with {password} and reset the router.",
    "The vendor's EIN is {ein}.",
)
HARMLESS = (
    "Order 48213 has 1,250 units at $19.99 each.",
    "Upgrade to version 10.4.2.1 before the freeze.",
    "The Finance Committee meets in the Atrium.",
    "Part 4402-118-07 replaces the older bracket.",
    "We will mark the price down if sales stay flat.",
    "The depot in Denver is bigger than the one in Lyon.",
    "See section 12.3.4 of the Master Services Agreement.",
    "Build 7f3a9c21 passed 1432 of 1440 checks.",
    "The Pareto chart and the Gantt view both need work.",
    "The password must be changed every 90 days.",
    "The crate measures 120 x 80 x 144 cm and weighs 412.75 kg.",
    "Invoice INV-0098812 is still open.",
    "ISBN 978-0-00-000000-2 is on back order.",
    "Customer Success and Legal have both agreed.",
    "The job is written in Python and takes 3600 seconds.",
    "Set the mask to 255.255.255.0 and the port to 8443.",
    "The press is 12 years old and makes 400-600 sheets a minute.",
    "Request 550e8400-e29b-41d4-a716-446655440000 timed out.",
    "Our Victorian warehouse has a Phillips screw in every hinge.",
)
ABROAD = {
    "de": (
        "Gestern hat {name} angerufen und nach der Rechnung gefragt. Die Lieferung geht an {address}.",
        "Frau {last} wurde am {dob} geboren und ist unter {phone} erreichbar. Der Vertrag läuft weiter.",
        "Bitte überweisen Sie den Betrag bis zum {date} auf {iban}. Das Lager bleibt am Wochenende zu.",
    ),
    "fr": (
        "Nous avons reçu la réclamation de {name} le {date}. Le colis était abîmé à son arrivée au dépôt.",
        "Mme {last} habite au {address} et répond au {phone}. Le service comptable attend la facture.",
        "Merci de prévenir {first} avant la livraison, car le quai sera fermé pendant toute la matinée.",
    ),
    "es": (
        "El pedido de {name} salió del almacén el {date} y todavía no ha llegado a su destino final.",
        "La clienta, con DNI {dni}, vive en {address} y su teléfono es el {phone}. No hay más avisos.",
        "Ayer hablé con {first} sobre la factura pendiente, y el departamento de compras ya lo sabe.",
    ),
    "it": (
        "Il signor {last} ha chiesto di spedire la merce in {address} entro il {date}, senza altri costi.",
        "Ho parlato con {name} della fattura scaduta; per i dettagli si può chiamare il {phone}.",
    ),
    "pt": (
        "A encomenda de {name} foi entregue na {address} em {date}, mas a caixa estava danificada.",
        "Falei com {first} sobre a fatura em atraso, e o telemóvel para qualquer dúvida é o {phone}.",
    ),
    "nl": (
        "Gisteren heeft {name} gebeld over de levering aan {address}, die nog steeds niet is aangekomen.",
        "Mevrouw {last} heeft BSN {bsn} en is overdag bereikbaar op {phone} voor vragen over de factuur.",
    ),
}
CHAT = (
    "hey {lower} can u check the dock door",
    "lol {first} already fixed it",
    "ping @{username} when the truck is in",
    "my cell is {phone} if the gate is locked",
    "no idea, maybe ask ops",
    "thx!! {wordlike} has the keys btw",
)


class Prose:
    """Deals the sentences in turn, so that each is used about as often as the others."""

    def __init__(self, cast):
        self.cast = cast
        self._about = cycle(cast.random.sample(ABOUT_A_PERSON, len(ABOUT_A_PERSON)))
        self._harmless = cycle(cast.random.sample(HARMLESS, len(HARMLESS)))

    def sentence(self):
        return self.cast.in_prose().fill(next(self._about))

    def decoy(self):
        return next(self._harmless)

    def lines(self, count):
        """Every third is harmless."""
        return [self.decoy() if number % 3 == 1 else self.sentence() for number in range(count)]

    def paragraph(self):
        return " ".join(self.lines(3))

    def rows(self, count, columns):
        """The header, and then a person a row. `columns` has a template for each header."""
        people = [self.cast.in_records() for _ in range(count)]
        return [list(columns), *([person.fill(cell) for cell in columns.values()] for person in people)]
