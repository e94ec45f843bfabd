"""The HTML report and its spreadsheets, and the commands that write them."""
