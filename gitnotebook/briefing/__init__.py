"""This package makes the boot briefing: it gathers facts, composes parts from them, and fits those to a budget."""
