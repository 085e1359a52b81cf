"""What stands in the place of an inner part that was held."""

from importlib import resources

HELD_NOTE = "(An attachment was removed because it could not be cleaned.)"
# The only picture that the re-check passes unread.
HELD_PICTURE = resources.files("scrubgate").joinpath("held_picture.png").read_bytes()
