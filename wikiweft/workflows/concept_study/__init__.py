"""Key concepts, concept networks and their scores."""
