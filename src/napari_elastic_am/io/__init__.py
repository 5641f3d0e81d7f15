"""Files in and out. x, y and other tools' conventions end here."""
