"""Records, the rules of trust and verdict, and the Protocols. Nothing here does input or output."""
