"""Recorded tracks of people, animals or players: reading them, and forecasting them."""
