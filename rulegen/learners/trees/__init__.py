"""Decision trees, and the rules that are made from them: ID3, C4.5 and C5.0."""
