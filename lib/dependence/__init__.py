"""Items that hang together: finding the bundles, and what they cost in precision."""
