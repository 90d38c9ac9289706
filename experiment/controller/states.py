"""The states of an attempt. A task's kernel says what has happened, and only this moves them on."""

from experiment.compiled import compiled
from experiment.controller.codes import AttemptState, Carry, MovementEnd, Outcome
from hardware.device import Record

STILL_M = 0.002  # a tool that stays within this stands still


@compiled
def enter(state: Record, entered: int) -> None:
    state.sample.state, state.entered_us = entered, state.sample.t_us


@compiled
def end(state: Record, outcome: int, last: bool, failed: bool) -> None:
    state.sample.outcome = outcome
    if failed or outcome in (Outcome.collision.value, Outcome.timeout.value):
        enter(state, AttemptState.collided.value)
    else:
        enter(
            state,
            AttemptState.done.value if last and outcome == Outcome.completed.value else AttemptState.returning.value,
        )


@compiled
def run_on(state: Record, plan: Record, order: Record) -> None:
    """End a running attempt if its task says so, or if its movement takes too long."""
    sample, io = state.sample, state.io
    if order.complete and not io.outcome:
        io.outcome = Outcome.completed.value
    if not sample.movement_end and (io.finished or io.outcome == Outcome.completed.value):
        sample.movement_end = MovementEnd.missed.value if io.missed else MovementEnd.hit.value
    moving = not sample.movement_end
    if io.outcome:
        end(state, io.outcome, order.last != 0, io.failed)
    elif sample.carry == Carry.resisted.value:
        end(state, Outcome.false_start.value, False, False)
    elif moving and io.t_s > plan.time_limit_s:
        end(state, Outcome.timeout.value, False, False)
    elif moving and (sample.t_us - state.rest_us) * 1e-6 >= plan.max_still_s:
        end(state, Outcome.interrupted.value, False, False)


@compiled
def advance(state: Record, plan: Record, order: Record, may_start: bool) -> None:
    sample, io = state.sample, state.io
    running, moved_m = sample.state == AttemptState.running.value, io.tool_m - state.rest_m
    is_carried = sample.carry == Carry.carrying.value
    if is_carried or not io.at_start:
        state.away_us = sample.t_us
    if not running or moved_m.real**2 + moved_m.imag**2 > STILL_M**2:
        state.rest_m, state.rest_us = io.tool_m, sample.t_us
    if running:
        run_on(state, plan, order)
    elif sample.state == AttemptState.ready.value:
        if io.go or order.go:
            enter(state, AttemptState.running.value)
        elif not io.at_start:
            enter(state, AttemptState.returning.value)
    elif may_start and not (sample.outcome or is_carried):
        has_dwelt = (sample.t_us - state.away_us) * 1e-6 >= plan.dwell_s
        if io.at_start and has_dwelt:
            enter(state, AttemptState.ready.value)


@compiled
def interrupt(state: Record) -> None:
    state.io.follows_on = False
    if state.sample.state == AttemptState.running.value:
        end(state, Outcome.interrupted.value, False, False)
    elif state.sample.state == AttemptState.ready.value:
        enter(state, AttemptState.returning.value)
