"""Progress bars, on standard error, only where that is a terminal."""

from tqdm import tqdm


def progress_bar(task: str, total: int, unit: str, done: int = 0) -> tqdm:
    """A bar that clears itself when done. An empty `task` shows none."""
    return tqdm(
        desc=task, total=total, initial=done, unit=unit, leave=False, disable=None if task else True
    )
