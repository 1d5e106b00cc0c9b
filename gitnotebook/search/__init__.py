"""This package finds things by their words, and by their meaning where a model is turned on."""
