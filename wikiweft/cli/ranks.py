"""Commands for ranks and topics over time."""
