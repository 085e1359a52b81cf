"""Forms, screenshots and cards of invented people, with the place of every value and every other word."""

import random
import re

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from stdnum import iban, luhn

FIRST = ["Marit", "Corwin", "Ilse", "Tobias", "Anneke", "Dashiell", "Priyanka", "Odalys", "Kwabena", "Rasmus"]
LAST = ["Oyelaran", "Blakeslee", "Varnhagen", "Quillfeldt", "Abernethy", "Szczepanik", "Lindqvist", "Okonjo"]
STREETS = ["Larkspur Avenue", "Tamarack Street", "Foxglove Road", "Quarry Hill Drive"]
FONTS = ["LiberationSans-Regular.ttf", "LiberationSerif-Regular.ttf", "LiberationMono-Regular.ttf"]
PROSE = (
    "The shipment left the warehouse on time and every pallet was counted twice before the doors were "
    "closed. Nothing in these terms limits the right to return goods that arrive damaged or late. "
)
_BLACK = 28


def person(draw):
    def digits(count):
        return "".join(draw.choices("0123456789", k=count))

    first, last, card, account = draw.choice(FIRST), draw.choice(LAST), "4" + digits(14), digits(18)
    return {
        "name": f"{first} {last}",
        "email": f"{first}.{last}{draw.randrange(99)}@northfork.example".lower(),
        "phone": f"({draw.choice([212, 312, 415, 617])}) 555-01{digits(2)}",
        "ssn": f"{draw.randint(101, 665)}-{draw.randint(10, 99)}-{draw.randint(1001, 9999)}",
        "dob": f"{draw.randint(1, 12):02}/{draw.randint(1, 28):02}/{draw.randint(1950, 1999)}",
        "address": f"{draw.randint(10, 9999)} {draw.choice(STREETS)}",
        "card": " ".join(re.findall("....", card + luhn.calc_check_digit(card))),
        "iban": iban.format(f"DE{iban.calc_check_digits(f'DE00{account}')}{account}"),
    }


class Sheet:
    """Sizes are in ems of the main font. A value is written as `{kind}`."""

    def __init__(self, size, em=24, *, font=FONTS[0], paper="white", ink="black", seed=0):
        self.em, self.font, self.ink, self.random = em, font, ink, random.Random(seed)
        self.person = person(self.random)
        self.image = Image.new("RGB", [round(side * em) for side in size], paper)
        self.values, self.words = [], []

    def write(self, x, y, template, size=1.0):
        font = ImageFont.truetype(self.font, round(self.em * size))
        x, y = x * self.em, y * self.em
        for piece in re.findall(r"\{\w+\}|[^\s{]+| +", template):
            text = piece.format(**self.person)
            ImageDraw.Draw(self.image).text((x, y), text, self.ink, font)
            left, top, right, bottom = ImageDraw.Draw(self.image).textbbox((x, y), text, font)
            corners = np.float32([[left, top], [right, top], [right, bottom], [left, bottom]])
            if piece != text:
                self.values.append((piece[1:-1], corners))
            elif sum(map(str.isalpha, text)) > 1:
                self.words.append((text, corners))
            x += font.getlength(text)
        return self

    def box(self, *edges, **style):
        ImageDraw.Draw(self.image).rectangle([edge * self.em for edge in edges], **style)

    def turned(self, degrees, *, tilt=0.0, ground="white"):
        """`tilt` makes the far edge shorter, as in a photograph."""
        width, height = self.image.size
        flat = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
        seen = flat + np.float32([[1, 0], [-1, 0], [0, 0], [0, 0]]) * tilt * width
        seen = cv2.transform(seen[None], cv2.getRotationMatrix2D((0, 0), degrees, 1))[0]
        margin = 0 if degrees % 90 == 0 and not tilt else self.em
        seen += margin - seen.min(0)
        placing = cv2.getPerspectiveTransform(flat, np.float32(seen))
        size = [round(float(side)) + margin for side in seen.max(0)]
        colour = Image.new("RGB", (1, 1), ground).getpixel((0, 0))
        self.image = Image.fromarray(
            cv2.warpPerspective(
                np.asarray(self.image), placing, size, flags=cv2.INTER_CUBIC, borderValue=colour
            )
        )
        for each in (self.values, self.words):
            each[:] = [(name, cv2.perspectiveTransform(corners[None], placing)[0]) for name, corners in each]
        return self

    def worn(self):
        """Soft, noisy and unevenly lit."""
        pixels = cv2.GaussianBlur(np.asarray(self.image), (0, 0), self.em / 36).astype(np.float32)
        pixels *= np.linspace(1, 0.8, pixels.shape[1])[None, :, None]
        pixels += np.random.default_rng(self.random.randrange(1000)).normal(0, 5, (*pixels.shape[:2], 1))
        self.image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
        return self

    def left_in(self, clean):
        """The kind of each value that is not wholly under black. No OCR engine has a say."""
        return [kind for kind, corners in self.values if black_share(clean, corners) < 0.98]

    def lost_from(self, clean):
        return [word for word, corners in self.words if black_share(clean, corners) > 0.6]


def black_share(image, corners):
    left, top = np.floor(corners.min(0)).astype(int)
    dark = np.asarray(image.crop((left, top, *np.ceil(corners.max(0)))).convert("L")) < _BLACK
    inside = cv2.fillConvexPoly(np.zeros(dark.shape, np.uint8), np.int32(np.rint(corners - (left, top))), 1)
    return dark[inside > 0].mean()


def form(em, **style):
    sheet = Sheet((46, 26), em, **style).write(2, 1, "Application for a trade account", 1.4)
    for row, (label, kind) in enumerate(
        [("Full name:", "name"), ("Date of birth:", "dob"), ("Email:", "email")]
    ):
        sheet.write(2, 4 + 1.8 * row, label).write(12, 4 + 1.8 * row, f"{{{kind}}}")
    boxes = [("Home address", "address"), ("Telephone", "phone"), ("Social security number", "ssn")]
    for number, (label, kind) in enumerate([*boxes, ("Card number", "card")]):
        x, y = 2 + 21 * (number % 2), 10 + 3.6 * (number // 2)
        sheet.box(x, y, x + 21, y + 3.6, outline=sheet.ink)
        sheet.write(x + 0.5, y + 0.3, label, 0.8).write(x + 0.5, y + 1.8, f"{{{kind}}}")
    sheet.write(2, 19, "Refunds are paid to {iban} within a month.")
    return sheet.write(2, 21, "Goods remain ours until they have been paid for in full.")


def screenshot(em, *, dark=False, **style):
    sheet = Sheet((62, 26), em, paper="#2b2f3a" if dark else "white", ink="#dde" if dark else "#333", **style)
    sheet.box(0, 0, 62, 2.6, fill="#44507a" if dark else "#dbe4f4")
    sheet.write(1, 0.7, "Customers").write(12, 0.7, "Orders").write(22, 0.7, "Reports")
    sheet.write(1, 4, "Name").write(16, 4, "Email").write(43, 4, "Phone").write(54, 4, "Status")
    for row in range(4):
        sheet.person, y = person(sheet.random), 6.2 + 2 * row
        sheet.write(1, y, "{name}").write(16, y, "{email}").write(43, y, "{phone}").write(54, y, "Active")
    sheet.write(1, 17, "Note from support: {name} called about the refund to card {card}")
    return sheet.write(1, 18.6, "and asked us to send the new pallet to {address} next week.")


def card(em, **style):
    sheet = Sheet((28, 15), em, paper="#f3efe4", ink="#234", **style)
    sheet.write(2, 2, "{name}", 1.6).write(2, 4.3, "Senior buyer")
    return sheet.write(2, 8, "{address}").write(2, 9.6, "Tel {phone}").write(2, 11.2, "{email}")


def letter(**style):
    """A full US Letter page at 300 dpi, in 11 point type."""
    sheet = Sheet((2550 / 46, 3300 / 46), 46, font=FONTS[1], **style)
    sheet.write(6.5, 6, "Name: {name}").write(6.5, 7.3, "{address}").write(6.5, 8.6, "SSN {ssn}")
    words = (PROSE * 40).split()
    for row in range(40):
        line = " ".join(words[17 * row : 17 * row + 17])
        line = {9: "Write to {email} or ring {phone} if anything is missing.", 25: "Pay {iban}."}.get(
            row, line
        )
        sheet.write(6.5, 11.5 + 1.3 * row, line)
    return sheet
