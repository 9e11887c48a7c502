"""What kind of live source a name stands for, and the name without its secrets."""

import os
import re
import stat
import sys
from pathlib import Path
from typing import NamedTuple

from sparsight.base.errors import require

_SCHEMES = "rtsp", "rtsps", "http", "https", "rtmp", "rtmps", "srt", "udp", "tcp"
# What each kind may open in turn. So a playlist from the network reads no file, and one in a pipe opens no socket.
_NETWORK = ",".join([*_SCHEMES, "rtp", "srtp", "tls", "crypto", "httpproxy"])
_CAMERA_FORMATS = {"linux": "v4l2", "darwin": "avfoundation", "win32": "dshow"}
_URL = re.compile(r"([a-z][a-z0-9+.-]+):/{1,2}", re.IGNORECASE)  # A path that was made of one has lost a slash.


class Address(NamedTuple):
    target: str  # For FFmpeg alone.
    name: str  # To show.
    is_camera: bool  # It does not wait for its reader, and it may drop and come back.
    options: dict[str, str]
    format: str | None = None


def live_address(source: str) -> Address | None:
    """None for a file, or for a folder of them."""
    if source == "-":
        return Address("pipe:0", "standard input", False, {"protocol_whitelist": "pipe"})
    if (url := _URL.match(source)) and not os.path.exists(source):  # noqa: PTH110 - it never raises.
        scheme, name = url[1].lower(), without_secrets(source)
        require(scheme in _SCHEMES, f"{name} cannot be read; a stream's address begins with {', '.join(_SCHEMES)}")
        options = {"protocol_whitelist": _NETWORK, "rtsp_flags": "prefer_tcp", "allowed_media_types": "video"}
        return Address(scheme + source[len(scheme) :], name, True, options)
    mode = os.stat(source).st_mode if os.path.exists(source) else 0  # noqa: PTH110, PTH116
    if stat.S_ISFIFO(mode):
        return Address(f"file:{Path(source).absolute()}", source, False, {"protocol_whitelist": "file"})
    if stat.S_ISCHR(mode) or (not mode and re.fullmatch(r"[0-9]{1,2}|/dev/v(ideo|4l/).+|video=.+", source)):
        target = f"/dev/video{source}" if source.isdigit() and sys.platform == "linux" else source
        return Address(target, target, True, {}, _CAMERA_FORMATS.get(sys.platform))
    return None


def without_secrets(text: str) -> str:
    """Cameras take passwords before the host, in the query, and in the path. One may hold any character."""

    def cleaned(url: re.Match[str]) -> str:
        # An @ may belong to the password, so all up to the last goes, even if it lay in the query.
        before, _, rest = url[2].rpartition("@")
        return url[1] + ("..." if re.search(r"[?=&]", before) and "/" in before else re.split(r"[?#=&;]", rest)[0])

    return re.sub(rf"((?:{_URL.pattern.replace('(', '(?:', 1)}))(.*)", cleaned, text, flags=re.IGNORECASE | re.DOTALL)
