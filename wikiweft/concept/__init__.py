"""Key concepts to concept networks, and link suggestions."""
