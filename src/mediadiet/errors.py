"""Mistakes that a user can mend. Each message names the cause and the mend."""


class MediadietError(ValueError):
    """Something the user can put right. The command line shows the message and exits with status 2."""


class InputError(MediadietError):
    """A file, table or setting cannot be used as it is."""


class TooLittleData(MediadietError):
    """The data is valid but cannot answer a question. `analyze` skips that question and gives this reason."""


class TooLarge(InputError):
    """A log does not fit in memory. `build_network` then works through it in shards."""
