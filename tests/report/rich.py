"""What a large job with the workflow score has, over the sample's facts."""

from deid_engine.anonymity.classes import Spread
from deid_engine.card.facts import CardFacts, Portion
from deid_engine.report.facts import PeopleFacts, TableFacts
from deid_engine.workflow.facts import JoinCounts, LinkageKept, Range, SystemFacts, WorkflowFacts

MOVES = """
created approved 3650, approved shipped 3400, shipped delivered 2900, delivered invoiced 2850,
invoiced paid 2500, shipped invoiced 560, invoiced delivered 480, delivered paid 470,
created lost 380, invoiced opened 420, paid opened 250, opened resolved 600,
resolved refunded 130, resolved paid 200, resolved opened 60, email email 300
"""
STEPS = "created approved shipped delivered invoiced paid email opened resolved lost refunded"

RICH = {
    "formats": {"csv": 9, "eml": 900, "pdf": 3, "xlsx": 3},
    "removed": {
        "name": 48_210,
        "date": 39_022,
        "email": 21_877,
        "phone": 6120,
        "iban": 96,
        "ssn": 2,
        "ip": 7,
    },
    "held_files": {"encrypted": 23, "unsupported_format": 3},
    "sensitive_flagged": {"religion": 2},
    "people": PeopleFacts(tables=[TableFacts(["zip", "title"], Spread(4000, 1, 130), "5e" * 16)]),
    "card": CardFacts(
        exact_duplicates=Portion(2100, 50_000),
        near_duplicates=Portion(3000, 21_000, sample=20_000),
        machine_generated=Portion(900_000, 5_000_000),
        padding=Portion(100_000, 5_000_000),
        redacted=Portion(115_000, 5_000_000, 0.12),
        languages={"en": 900, "de": 120},
        tokens=1_250_000,
        span_days=900,
    ),
    "workflow": WorkflowFacts(
        log="written",
        records=38_213,
        objects=12_110,
        events=61_877,
        cases=4210,
        variants=212,
        systems=[SystemFacts("finance", 20_110), SystemFacts("sales", 14_002), SystemFacts("support", 4101)],
        linkage=LinkageKept(JoinCounts(9000, 8000), JoinCounts(8900, 7890)),
        joined=4100,
        multi_system=3900,
        with_outcome=3600,
        checkable_outcome=3400,
        with_exception=420,
        episodes=3100,
        functions={"finance": 3000, "sales": 4000, "support": 700},
        outcomes={"paid": 3100, "delivered": 2900, "resolved": 610, "refunded": 140, "won": 4},
        activities=dict(
            zip(STEPS.split(), (4210, 3700, 3500, 3400, 3450, 3100, 900, 700, 610, 380, 140), strict=True)
        ),
        follows={(first, then): int(cases) for first, then, cases in map(str.split, MOVES.split(","))},
        steps=Range(6, 12, 4210),
        systems_per_case=Range(3, 3, 4210),
        objects_per_case=Range(3, 5, 4210),
        seconds=Range(2_000_000, 5_000_000, 4100),
        seconds_to_outcome=Range(400_000, 900_000, 3600),
    ),
}
