from tests.support.clinic import clinic
from tests.support.site import served, site

__all__ = ["clinic", "served", "site"]
