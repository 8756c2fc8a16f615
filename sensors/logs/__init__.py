"""Readers that turn logs into scans."""
