"""The layers of a fit to item responses, which `lib.fits.item.Fit` completes."""
