import pytest

from experiment.controller.codes import AttemptState
from experiment.controller.plan import copy_plan
from experiment.controller.process import fit_to_device
from experiment.controller.tick import Controller
from experiment.engine.design import Design
from hardware import conformance
from hardware.conformance import command_of
from hardware.device import READING, Status, blank
from hardware.drivers import DeviceChoice, ratings
from hardware.drivers.mouse import Mouse
from tests.studies import protocol_of


@pytest.mark.real_time
def test_the_mouse_conforms_as_a_device_without_force():
    findings = conformance.examine(DeviceChoice("mouse"))
    assert [each.check for each in findings if each.outcome != "passed"] == ["watchdog"]
    assert ratings("mouse", {}).max_force_n == 0


def test_it_is_at_the_grip_in_the_next_reading_whatever_the_force():
    mouse, reading = DeviceChoice("mouse").open(), blank(READING)
    for x_m, y_m in [(0.125, -0.0625), (-0.25, 0.0)]:
        mouse.write(command_of(fx_n=5, armed=1, grip=(x_m, y_m, 600, 30, 0.5)))
        mouse.read(reading)
        assert reading[["master_x_m", "master_y_m", "slave_x_m", "slave_y_m"]].item() == (x_m, y_m, x_m, y_m)


def test_a_click_on_the_start_counts_at_once_after_a_page():
    protocol = protocol_of("pointing")
    trial = next(trial for _, trial in Design(protocol).trials() if trial.path == 1)
    controller, start_m = Controller(), trial.condition.task.start(1)
    copy_plan(trial.plan.bound, controller.plan)
    fit_to_device(controller.plan, Mouse.traits)
    reading = controller.reading
    reading["master_x_m"], reading["master_y_m"], reading["status"] = start_m.real, start_m.imag, Status.RUNNING
    controller.order["arming"] = controller.order["serial"] = 1
    for buttons in (0, 0, 0, 0, 1):
        reading["t_us"] += 1000
        reading["buttons"] = buttons
        controller.tick()
    assert controller.state["sample"]["state"] == AttemptState.running
