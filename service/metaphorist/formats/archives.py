"""Office files, which are XML in a ZIP archive."""

import io
import zipfile
import zlib

from metaphorist.errors import InputError
from metaphorist.formats.opening import File

_METHODS = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}
_MEDIA = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".emf", ".wmf", ".mp4", ".wav")


def open_archive(file: File) -> zipfile.ZipFile:
    """`zipfile` unpacks no more than a member's stated size, so those sizes bound the work."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(file.read_bytes()))
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise damaged() from error
    # No office program uses other methods, and `zipfile` does not bound them.
    if {part.compress_type for part in archive.infolist()} - _METHODS:
        raise damaged()
    parts = (part for part in archive.infolist() if not part.filename.lower().endswith(_MEDIA))
    if sum(part.file_size for part in parts) > file.max_bytes:
        raise file.too_large()
    return archive


def read_part(archive: zipfile.ZipFile, name: str) -> bytes:
    try:
        with archive.open(name) as part:
            return part.read(archive.getinfo(name).file_size)
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError, ValueError) as error:
        raise damaged() from error


def damaged() -> InputError:
    return InputError(
        "It is damaged or cut short. Open it in the program that made it, and save it again.",
        code="unreadable_file",
    )


def locked() -> InputError:
    return InputError("It is locked with a password. Save a copy without one.", code="locked_file")
