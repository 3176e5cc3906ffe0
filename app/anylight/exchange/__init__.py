"""Folders, manifests, sync and export."""
