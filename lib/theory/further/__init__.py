"""What data that are yet to be collected would show, given the present posterior."""
