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
Bcc: accounts@example.com
Reply-To: orla.vantreese@example.com
In-Reply-To: <20010511.7654321@mail.example.org>
References: <20010511.7654321@mail.example.org>
Received: from mail.example.com (mail.example.com [192.0.2.17]) by mx.example.org
 with ESMTP id 4A7F2 for <tobias.quill@example.org>; Mon, 14 May 2001 16:39:02 -0700
Subject: Re: Order 4417
Mime-Version: 1.0
X-From: Orla Vantreese
X-To: Quill, Tobias </O=EXAMPLE/OU=NA/CN=RECIPIENTS/CN=TQUILL>, Ines Marsh <ines@example.net>
X-cc: Ines Marsh
X-bcc: Ines Marsh
X-Origin: Vantreese-O
X-FileName: ovantreese (Orders).pst
X-Mailer: Example Mail 2.1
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
