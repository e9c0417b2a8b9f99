"""The check of the printed code: the text of an edit is parsed, and compared with what was planned."""
