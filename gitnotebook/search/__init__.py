"""Finding things by their words, and by their meaning where a model is turned on."""
