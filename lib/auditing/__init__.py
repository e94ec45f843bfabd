"""Do two halves of the data agree as well as a fit's stated errors say that they should?"""
