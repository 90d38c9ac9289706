"""The mouse as the instrument: each tick takes the pointer from the desktop, instead of waiting for a frame."""

import threading
import time

from hardware.desktop import Ask
from hardware.device import Device, Record

POLL_S, IDLE_S = 0.0005, 0.005
REMEMBERED_S = 0.2  # longer than the window takes to report the same click


class PointerDevice:
    """While no task is shown, the device stands where the window last saw the pointer."""

    def __init__(self, device: Device, ask: Ask, mailbox: Record) -> None:
        self.traits, self.write, self.close = device.traits, device.write, device.close
        self._device, self._ask, self._mailbox = device, ask, mailbox
        self._latest: tuple[complex, int] | None = None
        threading.Thread(target=self._poll, name="pointer", daemon=True).start()  # a busy desktop stalls no tick

    def read(self, reading: Record) -> None:
        self._device.read(reading)
        latest = self._latest if self._mailbox["window"] else None
        reading["buttons"] = latest[1] if latest else 0
        if latest:
            for axis, at_m in (("x_m", latest[0].real), ("y_m", latest[0].imag)):
                offset_m = reading[f"slave_{axis}"] - reading[f"master_{axis}"]
                reading[f"master_{axis}"], reading[f"slave_{axis}"] = at_m, at_m + offset_m

    def _poll(self) -> None:
        mailbox, down_s = self._mailbox, 0.0
        while True:
            time.sleep(POLL_S)
            if not (window := int(mailbox["window"])):
                self._latest = None
                time.sleep(IDLE_S)
                continue
            x, y, buttons = self._ask(window)
            x_m, y_m, scale = mailbox["desktop_to_m"] @ (x, y, 1)
            self._latest = complex(x_m, y_m) / scale, buttons
            if buttons:
                mailbox["polled_buttons"] |= buttons
                down_s = time.perf_counter()
            elif time.perf_counter() - down_s > REMEMBERED_S:
                mailbox["polled_buttons"] = 0
