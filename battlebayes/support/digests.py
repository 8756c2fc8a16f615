"""Telling two versions of a file or a model apart."""

import hashlib
import json


def digest(content: object) -> str:
    """The SHA-256 of some bytes, or else of the value as JSON, in hexadecimal.

    >>> digest(["tug", 2]) == digest(b'["tug", 2]') != digest(["tug", 3])
    True
    """
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    return hashlib.sha256(data).hexdigest()
