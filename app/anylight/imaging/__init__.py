"""Bytes to pictures: decoding, crops, pyramids and colour."""
