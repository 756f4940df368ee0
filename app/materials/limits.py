"""How much a course may hand in, and the refusal of a file."""

MEGABYTE = 1024 * 1024
LARGEST_FILE_MB = 100
MOST_PAGES = 2_000
MOST_CHARACTERS = 5_000_000
MOST_TERMS = 5_000
LONGEST_TERM = 100
READING_SECONDS = 60
READING_MEMORY_MB = 2_048


class Refusal(Exception):
    """Why a file cannot be read. It is raised in the reading process, and translated where it is shown."""

    def __init__(self, message: str, **values: object) -> None:
        super().__init__(message % values)
        self.message, self.values = message, values
