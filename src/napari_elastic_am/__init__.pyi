from .backend.errors import Cancelled as Cancelled
from .backend.errors import InputError as InputError
from .backend.geometry.template import Region as Region
from .backend.geometry.template import Template as Template
