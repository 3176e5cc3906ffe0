"""Lights, photometric stereo, rendering and generated surfaces."""
