"""How good a transcript or a translation is. Its libraries load slowly, so import it where it is used."""
