"""Telling a secret from other text, and hiding it.

A value is decoded (JSON escapes, percent-encoding, base64) and taken apart: a URL into its user, path and query, a
shell line into words, JSON and connection strings into fields. Each part is a secret, plainly harmless, or unsure.

A secret is known by its place (a password in a URL, `mysql -p`), by its name (`API_TOKEN`, `--password`), by its use
in such a place, or by its shape (a vendor's prefix, a JWT, a long random word). Paths, hosts, plain URLs, numbers,
known settings, plain words with no name, and references such as `op://...` are harmless. All else is unsure.

Masking covers a value however it is escaped, and the same value under another name within 500 lines.
"""
