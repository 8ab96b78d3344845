"""Mail, as the standard has it and as Outlook saves it."""
