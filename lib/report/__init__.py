"""The HTML report and the tables written beside it."""
