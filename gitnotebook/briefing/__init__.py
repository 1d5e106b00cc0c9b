"""The boot briefing: gather, compose, fit."""
