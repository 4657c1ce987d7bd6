"""Who is who: filters, gating, assignment, births and deaths, and who hides whom."""
