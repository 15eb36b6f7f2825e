"""The read options, under the name by which `inputs` imports them."""

from rulegen.read_options import DEFAULTS, ReadOptions

__all__ = ["DEFAULTS", "ReadOptions"]
