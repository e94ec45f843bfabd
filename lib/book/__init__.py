"""The build of the book, and the Sphinx extension that checks its claims."""
