"""The built-in rules, the op table and the default machine, as data."""
