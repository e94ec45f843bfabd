"""Selection, ties and tiers."""
