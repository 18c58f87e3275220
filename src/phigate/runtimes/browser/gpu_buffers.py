"""The bytes of GPU buffers that this process's WebGPU pages hold, as the pages count them."""

_peak_bytes_by_page: dict[object, int] = {}


def peak_gpu_buffer_bytes() -> int | None:
    """The most that the open pages have held at once, or None if none of them uses WebGPU."""
    return sum(_peak_bytes_by_page.values()) if _peak_bytes_by_page else None


def record_peak(page: object, peak_bytes: int) -> None:
    _peak_bytes_by_page[page] = peak_bytes


def forget_page(page: object) -> None:
    _peak_bytes_by_page.pop(page, None)
