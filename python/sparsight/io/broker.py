"""Publishes lines to an MQTT broker, without ever waiting for it."""

import time
from collections.abc import Callable
from urllib.parse import unquote, urlsplit

from sparsight.base.errors import InputError, require
from sparsight.io.addresses import without_secrets

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_MOST_WAITING = 10_000
_FAREWELL_S = 2


class Broker:
    def __init__(self, url: str, warn: Callable[[str], object]) -> None:
        try:
            from paho.mqtt.client import Client
            from paho.mqtt.enums import CallbackAPIVersion
        except ImportError:
            raise InputError(
                "--mqtt needs paho-mqtt; install Sparsight with its extra: pip install '.[mqtt]'"
            ) from None
        self._name, self._warn, self._is_down = without_secrets(url), warn, False
        self._last = self._confirmed = 0  # Numbers of messages.
        mistake = f"{self._name if '://' in url else 'the broker'} must have the form mqtt[s]://[USER:PASSWORD@]HOST[:PORT][/TOPIC]"
        try:
            parts = urlsplit(url)
            port = parts.port or _PORTS[parts.scheme]
        except KeyError, ValueError:
            raise InputError(mistake) from None
        self._topic, self._client = unquote(parts.path[1:]) or "sparsight", Client(CallbackAPIVersion.VERSION2)
        is_plain = not set("+#") & set(self._topic) and not parts.query and not parts.fragment
        require(parts.scheme in _PORTS and parts.hostname and is_plain, mistake)
        client = self._client
        if parts.username:
            client.username_pw_set(unquote(parts.username), parts.password and unquote(parts.password))
        if parts.scheme == "mqtts":
            client.tls_set()
        client.max_queued_messages_set(_MOST_WAITING)
        client.reconnect_delay_set(1, 2)
        client.on_connect = lambda _client, _data, _flags, reason, _more: self._note(str(reason) * reason.is_failure)
        client.on_connect_fail = lambda *_: self._note("no connection")
        client.on_disconnect = lambda _client, _data, _flags, reason, _more: self._note(
            "no connection" * reason.is_failure
        )
        client.on_publish = lambda _client, _data, number, *_: setattr(self, "_confirmed", number)
        client.connect_async(parts.hostname or "", port)
        client.loop_start()

    def publish(self, line: str, must_arrive: bool) -> None:
        """What must arrive waits through an outage. The rest would be stale by then."""
        self._last = self._client.publish(self._topic, line, qos=int(must_arrive)).mid

    def close(self) -> None:
        deadline = time.monotonic() + _FAREWELL_S
        while self._confirmed != self._last and not self._is_down and time.monotonic() < deadline:
            time.sleep(0.01)
        self._client.disconnect()

    def _note(self, failure: str) -> None:
        if failure and not self._is_down:
            self._warn(f"the broker at {self._name} takes nothing ({failure}); trying again")
        self._is_down = bool(failure)
