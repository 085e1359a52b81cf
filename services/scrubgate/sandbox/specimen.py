"""An invented mail, on which a fork server runs its task once.

Each child then inherits the modules, patterns and automata that it would otherwise build for itself.
"""

from scrubgate.v1.common_pb2 import FileHeader

HEADER = FileHeader(name="specimen.eml")
CONTENT = b"""\
Message-ID: <20010514.1234567@mail.example.com>
Date: Mon, 14 May 2001 16:39:00 -0700 (PDT)
From: Orla Vantreese <orla.vantreese@example.com>
To: tobias.quill@example.org, "Marsh, Ines" <ines@example.net>
Cc: accounts@example.com
Subject: Re: Order 4417
Mime-Version: 1.0
X-Folder: \\Inbox\\Orders
X-Priority: 3
Content-Type: multipart/alternative; boundary="part"

--part
Content-Type: text/plain; charset=us-ascii
Content-Transfer-Encoding: 7bit

Tobias,

Thanks for the figures of 05/11/2001 10:15 AM. Please call me at (202) 555-0143 before June 4, 2001,
or write to user_0123456789abcdef@0123456789abcdef.invalid. [NAME_0123456789abcdef] has the password.

> The report is at https://example.com/reports?id=12&view=full, and the server is 192.0.2.17.
--part
Content-Type: text/html; charset=utf-8
Content-Transfer-Encoding: quoted-printable

<html><body><p class=3D"note">Thanks &amp; regards, Orla</p></body></html>
--part--
"""
