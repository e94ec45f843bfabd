"""League tables of every kind: what their fits share, those of counts and grades, and fitting."""
