from . import style as style
from .tables import table as table
