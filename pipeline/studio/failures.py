"""What the page is told when something goes wrong."""

import traceback

from pipeline.errors import InputError


def explain(error: Exception) -> str:
    """A sentence with its remedy. The trace of what we did not foresee goes to the terminal."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return (
            f"{place}{error.strerror or error}. "
            "Check that the studio's folder is there, can be written to and has room."
        )
    if isinstance(error, MemoryError):
        return "The computer ran out of memory. Close other programs, or use less speech."
    traceback.print_exception(error)
    return f"hmmvc failed unexpectedly ({type(error).__name__}). Its terminal has the details."
