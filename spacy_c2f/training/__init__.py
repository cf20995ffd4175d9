"""How the components are fitted. Tagging a text imports nothing from here."""
