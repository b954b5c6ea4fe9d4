"""Ranks, structure, embeddings and the reduced Google matrix of a link graph."""
