"""A small company's documents: teams that own systems, and incident reports with three themes."""

from bot.chat.features import extraction
from rag_engine.knowledge.graph.extraction import estimate, next_batch

SPENDING = "who approves spending for the team that owns billing?"
THEMES = "what themes run through our incident reports?"

TEAMS = {
    "systems/billing.md": "# Billing\n\nBilling sends invoices and takes card payments. It is owned by Team Kestrel.",
    "systems/search.md": "# Site search\n\nSite search indexes the catalogue every night. It is owned by Team Osprey.",
    "teams/kestrel.md": "# Team Kestrel\n\nWe sit on the second floor. Purchases are approved by Priya Raman.",
    "teams/osprey.md": "# Team Osprey\n\nWe work remotely. Purchases are approved by Tomas Lind.",
}

INCIDENTS = {
    "certificate": {
        "Checkout certificate expired": "The TLS certificate of the checkout expired at midnight, and browsers refused "
        "to connect. Nobody had seen the renewal reminder. We now renew certificates automatically.",
        "VPN certificate expired": "Staff could not connect because the TLS certificate of the VPN had expired. "
        "The renewal job had been failing silently. We added an alert on certificate expiry.",
        "Mail certificate not renewed": "Outgoing mail bounced for two hours after the relay's TLS certificate "
        "expired. Renewal was a manual task of someone who had left. It is automatic now.",
        "Partner certificate rejected": "A partner rejected our calls because the client certificate had expired. "
        "We renewed the TLS certificate, and put its expiry date on the dashboard.",
    },
    "disk": {
        "Database disk full": "The disk of the orders database filled up with old log files, and writes failed. "
        "We freed space, and now rotate the logs and alert when a disk is 80% full.",
        "Build server disk full": "Builds failed all morning because cached images had filled the disk. "
        "We deleted old files to free space, and added a nightly cleanup of the disk.",
        "Backup disk ran out": "Nightly backups stopped when the backup disk ran out of space. "
        "Old snapshots were never deleted. We enlarged the disk and now prune them weekly.",
        "Metrics disk full": "Dashboards went blank when the metrics store ran out of disk space. "
        "We cut the retention of old files to thirty days and doubled the volume.",
    },
    "phishing": {
        "Phishing mail to finance": "An accountant typed a password into a fake login page after a phishing mail. "
        "We reset the password, and made security keys compulsory for finance.",
        "Phishing by text message": "Attackers sent staff a phishing text that linked to a fake login page. "
        "Two passwords were stolen and reset. We repeated the security training.",
        "Supplier phishing invoice": "A phishing mail posed as a supplier and asked for a login to see an invoice. "
        "One password was stolen. We blocked the sender and warned all staff.",
        "Phishing call to support": "A caller posed as an employee and talked support into a password reset. "
        "The phishing attempt failed at the security key. Support now calls back first.",
    },
}


async def add_teams(library):
    for name, text in TEAMS.items():
        await library.add(name, text)


async def add_incidents(library, *themes, audience=None):
    for theme in themes or INCIDENTS:
        for title, text in INCIDENTS[theme].items():
            await library.add(f"incidents/{title}.md", f"# {title}\n\n{text}", audience)


def fact(subject, relation, thing, **overrides):
    """As the extractor gives it."""
    found = {"passage": 1, "subject": subject, "relation": relation, "object": thing, "exclusive": True}
    return found | {"valid_from": "", "valid_until": ""} | overrides


async def extract_all(services):
    """Returns how many facts were stored."""
    facts, last = 0, (await estimate(services.db)).last
    while batch := await next_batch(services.db, 0, last):
        facts += await extraction.read(services, batch)
    return facts
