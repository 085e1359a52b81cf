<?xml version="1.0" encoding="UTF-8"?>
<invoice number="4471" issued="2025-03-05">
  <!-- Checked by Priya Raman -->
  <seller>
    <company>Larkfield Supply Inc.</company>
    <contact email="marta.okonkwo@larkfield.example">Marta Okonkwo</contact>
  </seller>
  <buyer>
    <company>Quillhaven Coffee LLC</company>
    <contact email="ines@quillhaven.example">In&#233;s Carvalho</contact>
    <street>418 Alder Street</street>
    <zip>53703</zip>
  </buyer>
  <line item="Grinder G2" quantity="6" price="320.00"/>
  <total currency="USD">1920.00</total>
</invoice>
