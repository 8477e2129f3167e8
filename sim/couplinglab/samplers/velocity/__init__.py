"""Velocity-jump samplers: PDMPs with straight flights, bounces and refreshments."""
