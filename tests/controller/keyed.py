"""A lab's task that reads keys, and shows one of its two channels. Its procedure names moments and adjusts a spring."""

from experiment.plugins import (
    AttemptState,
    Channel,
    Key,
    LiveSetting,
    Metric,
    Outcome,
    Procedure,
    Task,
    Term,
    VirtualHand,
    hand_kernel,
    kernel,
    record,
)

GOAL = 50
FIRST_CUE = Metric("cue_s", "Cue", "s", lambda trial: trial.events("cue")[0])
FULL = Metric("full_s", "Bar full", "s", lambda trial: trial.events("full")[0])


@kernel(record("force_n"), record("notches", "secret", bar="i8", tip_m="c16"))
def fill(io, task, state):
    io.at_start = io.go = True
    if io.running:
        state.bar += io.keys & Key.up.value != 0
        state.notches += io.wheel
        state.secret, state.tip_m = 7.0, 0.01 + 0.001j * state.bar
        io.force_n = task.force_n * (state.bar / GOAL + 1j * state.notches)
        io.events[0] = state.bar >= GOAL
        if io.t_s >= 0.5:
            io.outcome = Outcome.completed.value


@hand_kernel(record(all_seen=("c16", 8)))
def hold_up(senses, memory, grip):
    is_running = senses.state == AttemptState.running.value
    senses.keys = Key.up.value if is_running and senses.shown[0].real < GOAL else 0
    if is_running:
        memory.all_seen[:] = senses.shown
        senses.wheel = 1.0 if senses.shown[0].real == 10 else 0.0
    grip.stiffness_n_m, grip.damping_ns_m = 300.0, 20.0


class Filler(VirtualHand):
    kernel = hold_up


class Filling(Task):
    name = "filling"

    force_n: float = 0.1

    def term(self, trial):
        channels = {
            "secret": Channel("", "Not on the screen"),
            "bar": Channel("", "How full it is", shown=True),
            "tip_m": Channel("m", "Where it ends", shown=True),
        }
        return Term(fill, {"force_n": self.force_n}, channels=channels, events=["full"])

    def hand(self):
        return Filler


class Cueing(Procedure):
    name = "cueing"
    events = ("begins", "cue")

    most_n: float = 0.3

    def levels_shown(self):
        return [{"task.force_n": 0.1}, {"task.force_n": 0.3}]

    def live_setting(self):
        return LiveSetting("task.force_n", 0.1, self.most_n)

    def run(self, trial):
        def cue_once_the_wheel_turns(samples):
            if samples["wheel"].any():
                trial.event("cue")
                trial.change(0.3)

        trial.event("begins")
        trial.attempt(each_frame=cue_once_the_wheel_turns)
