"""Read tables of texts and labels, and write them back with predictions."""
