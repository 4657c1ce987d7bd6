"""Filters and data association, as mathematics: nothing here knows of people or cameras."""
