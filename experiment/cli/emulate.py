from pathlib import Path
from typing import Annotated

from typer import Option


def emulate(
    udp: Annotated[bool, Option("--udp", help="Serve on loopback instead of a pseudo-terminal.")] = False,
    delay_ms: Annotated[float, Option(help="Add this to the round trip, in whole ticks.")] = 0.0,
    loss: Annotated[float, Option(help="The share of frames lost each way, from 0 to 1.")] = 0.0,
    corrupt: Annotated[float, Option(help="The share of frames damaged each way, from 0 to 1.")] = 0.0,
    fault: Annotated[list[str] | None, Option(metavar="WORD", help="Start with this fault.")] = None,
    rate_hz: Annotated[int, Option(min=500, max=4000, help="Ticks a second.")] = 1000,
    seed: Annotated[int, Option(help="Decides which frames are lost or damaged.")] = 0,
    log: Annotated[Path | None, Option(help="A new CSV file for the force applied at each tick.")] = None,
) -> None:
    """Pretend to be a Munin, until Ctrl+C.

    The first line printed is the PORT for `munin run --device munin --port PORT`.

    Type a fault while it runs: pull, deaf, mute, freeze, nan, jump, button or reverse; clear ends them all.
    It also takes restart, delay MS, loss P and corrupt P.
    """
    import contextlib
    import signal

    from hardware.emulator.faults import parse_order
    from hardware.errors import DeviceError

    orders = [f"delay {delay_ms:g}", f"loss {loss:g}", f"corrupt {corrupt:g}", *(fault or ())]
    for order in orders:
        parse_order(order)  # refuses before the slow imports
    if log and log.exists():
        raise DeviceError(f"{log} already exists. Give --log a new file.")

    from hardware.emulator.munin import Emulator
    from hardware.emulator.serving import Loopback, Terminal, serve

    emulator = Emulator(rate_hz, seed)
    for order in orders:
        emulator.order(order)
    end = Loopback() if udp else Terminal()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the log ends on a whole line
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        serve(emulator, end, stack.enter_context(log.open("x", encoding="utf-8")) if log else None)


COMMANDS = [emulate]
