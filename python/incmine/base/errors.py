"""The errors that users can mend. Each says what was wrong, where, and what to do."""


class IncMineError(Exception):
    """Base of every error that a command shows as a message, without a traceback."""


class ParameterError(IncMineError, ValueError):
    """A parameter is out of range or of the wrong kind."""


class InputError(IncMineError, ValueError):
    """Transactions, or the file that holds them, cannot be read."""


class CheckpointError(IncMineError, ValueError):
    """A saved miner is damaged, foreign, or does not fit the run that resumes it."""


class MemoryLimitError(IncMineError, MemoryError):
    """Going on would pass `memory_limit`. The miner has lost nothing."""


class AbsentItemWarning(UserWarning):
    """A question names an item that the result does not have."""
