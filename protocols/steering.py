"""The tables that a steering protocol has beside its corridor: detection, cues, and guidance."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from protocols.condition import Condition
from protocols.corridor import Corridor
from protocols.fields import NonNegative, Positive, Table

MAX_STATES = 16
POINTS = 1100  # of a reference
SYNTHETIC = "synthetic"
CARRIED = "carried"

Shift = Annotated[float, Field(ge=-0.2, le=0.2, strict=True)]
Share = Annotated[float, Field(ge=0, le=1, strict=True)]


class Detection(Table):
    start_radius_m: Positive = Field(0.002, le=0.1)
    """The tool is at the start when it is this near."""
    target_radius_m: Positive = Field(0.002, le=0.1)
    """The tool has reached the target when it is this near."""
    dwell_s: NonNegative = Field(0.3, le=10)
    """Time at the start before a trial may begin."""
    false_start_radius_m: NonNegative = Field(0.01, le=0.2)
    """A wall hit this near the start is a false start."""
    walls: bool = True
    """Off: no collisions and no buzz."""

    def unused_keys(self) -> dict[str, str]:
        return {} if self.walls else {"false_start_radius_m": "walls is false"}


class Cues(Table):
    heartbeat_n: NonNegative = Field(0.4, le=2)
    """The strength of the pulse that is felt at the start."""
    heartbeat_hz: Positive = Field(30.0, ge=20, le=200)
    """That pulse's frequency."""
    buzz_n: NonNegative = Field(0.5, le=2)
    """The strength of the buzz that is felt outside the walls."""
    buzz_hz: Positive = Field(60.0, ge=20, le=200)
    """That buzz's frequency."""


class Model(Table):
    method: Literal["tpgmm", "hsmm"] = "tpgmm"
    """tpgmm: Gaussian mixture regression. hsmm: hidden semi-Markov model and optimal tracking."""
    demonstrations: str = SYNTHETIC
    """"synthetic", or a file beside the protocol, such as the one that `munin teach` writes."""
    file: str | None = None
    """A model from `munin train`, beside the protocol. It takes the place of the other settings here."""
    seed: int = Field(0, ge=0, strict=True)
    """For the random numbers with which the model is learnt."""
    states: int = Field(3, ge=1, le=MAX_STATES, strict=True)
    """How many Gaussians it has. A bend needs more than a straight."""
    regularisation_m2: Positive = Field(1e-5, le=1)
    """Added to every variance, so that none becomes zero."""
    locality: Share = 0.15
    """How much less a frame is trusted far along the path from it. 0 is the plain product of frames."""
    tying: Share = 0.0
    """Semi-tied covariances: 0 is untied, 1 fully tied."""

    def unused_keys(self) -> dict[str, str]:
        if not self.file:
            return {}
        return {key: "file takes its place" for key in type(self).model_fields if key != "file"}


class FrameError(Table):
    left_m: Shift = 0.0
    """At right angles to the path, to the left of travel."""
    ahead_m: Shift = 0.0
    """Along the path, in the direction of travel."""
    turn_deg: float = Field(0.0, ge=-90, le=90, strict=True)
    """By which the frame is turned."""


class FrameErrors(Table):
    start: FrameError = FrameError()
    middle: FrameError = FrameError()
    end: FrameError = FrameError()


class Guidance(Table):
    enabled: bool = True
    """Whether the handle is pulled towards the reference path."""
    stiffness_n_m: NonNegative = Field(200.0, le=10_000)
    """How hard it pulls, for each metre off the reference."""
    look_ahead_s: NonNegative = Field(0.2, le=2)
    """It answers to where the tool will be after this long."""
    velocity_filter_hz: Positive = Field(50.0, ge=1, le=1000)
    """The cut-off of the filter that smooths the velocity."""
    error: FrameErrors = FrameErrors()
    """How wrong the task frames of the reference are."""
    least_stiffness_n_m: NonNegative | None = None
    """Given: stiffness falls from stiffness_n_m where demonstrations agree towards this where they vary."""
    recognition: Literal["off", "guidance", "slave"] = "off"
    """The controller is not told the target. It recognises it, and guidance or the slave completes the move."""
    confidence: Annotated[Share, Field(gt=0.5, lt=1)] = 0.99
    """The posterior at which a target counts as recognised."""
    completion_force_n: NonNegative = Field(1.0, le=5)
    """With which guidance completes a recognised move."""
    completion_speed_m_s: Positive = Field(0.05, le=0.3)
    """At which a recognised move is completed."""

    def unused_keys(self) -> dict[str, str]:
        unused = {}
        if self.recognition == "off":
            unused = dict.fromkeys(("confidence", "completion_force_n", "completion_speed_m_s"), "recognition is off")
        unused |= super().unused_keys()
        unused.pop("velocity_filter_hz", None)  # every other force uses that velocity too
        return unused

    @property
    def is_correct(self) -> bool:
        return not any(any(error.values()) for error in self.error.model_dump().values())


class Igmm(Table):
    alpha: Share = 0.3
    """How quickly the Gaussians follow the tool, from 0 to 1."""
    presaturation: Positive = Field(120.0, ge=1)
    """The weight of evidence with which the Gaussians begin. With more, they move less at first."""
    max_saturation: Positive = Field(2000.0, ge=1)
    """The most that this weight grows to."""
    max_step_m: Positive = Field(1e-5, le=1e-3)
    """The furthest that a Gaussian moves in one tick."""
    likelihood: Literal["posterior", "density"] = "posterior"
    """A Gaussian's share of a sample: its posterior, or its raw density."""


class FrameFilter(Table):
    shift_sd_m: Positive = Field(0.015, le=1)
    """How far a frame is expected to be off to one side."""
    slide_sd_m: Positive = Field(0.005, le=1)
    """The same, along the path."""
    turn_sd_deg: Positive = Field(25.0, le=90)
    """How far a frame is expected to be turned."""
    noise_sd_m: Positive = Field(0.003, le=1)
    """How little one millimetre of travel tells."""
    memory_m: Positive = Field(0.2, ge=0.002, le=100)
    """The travel over which the estimate's certainty fades."""
    preview_m: NonNegative = Field(0.005, le=0.05)
    """The error is measured this far ahead of the tool, in the direction that it is moving."""
    first_band_m: NonNegative = Field(0.006, le=1)
    """Errors within a dead band are the operator's own. It starts this wide, so a correct reference stays put."""
    last_band_m: NonNegative = Field(0.0005, le=1)
    """The width to which that band closes."""
    proof_m: Positive = Field(0.012, le=1)
    """After this much travel beyond the first band it starts to close, and after as much again it is the last."""
    healing_m: Positive = Field(0.004, ge=0.001, le=100)
    """The travel over which a correction fades once the tool is back within the band."""
    max_slope: Positive = Field(3.0, le=10)
    """The reference moves at most this many times as far as the tool."""


class Carried(Table):
    """The frame estimate, kept from attempt to attempt. Bands are multiples of the person's own scatter."""

    dead_band: Positive = Field(1.5, le=100)
    """A smaller correction of the reference is not made. From 1.5 times this, it is made in full."""
    first_band: Positive = Field(8.0, le=100)
    """In place of frames.first_band_m, once the scatter is known."""
    change: Positive = Field(2.5, le=100)
    """A tool that keeps this far from the estimate shows that the error has changed."""
    forgetting: Share = 0.0002
    """The share of the first uncertainty that comes back with each attempt."""


class SlowAdapterSettings(Table):
    """Adapters that are too slow for the tick: generative, direct and plug-ins."""

    period_s: Positive = Field(0.1, ge=0.02, le=10)
    """The time from one update to the next."""
    max_speed_m_s: Positive = Field(0.02, le=0.2)
    """An update is blended in at no more than this speed."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Handed to the adapter."""


class Adaptation(Table):
    method: str = "none"
    """none, igmm, frames, carried, generative, direct, or an installed plug-in."""
    igmm: Igmm = Igmm()
    frames: FrameFilter = FrameFilter()
    carried: Carried = Carried()
    beside: SlowAdapterSettings = SlowAdapterSettings()

    def unused_keys(self) -> dict[str, str]:
        in_the_tick = {"none": (), "igmm": ("igmm",), "frames": ("frames",), CARRIED: ("frames", CARRIED)}
        used = in_the_tick.get(self.method, ("beside",))
        return {key: f"method is {self.method}" for key in ("igmm", "frames", CARRIED, "beside") if key not in used}


class SteeringCondition(Condition):
    task: Corridor  # type: ignore[assignment]  # the task `Steering` is one, and this package cannot import it
    detection: Detection = Detection()
    cues: Cues = Cues()
    model: Model = Model()
    guidance: Guidance = Guidance()
    adaptation: Adaptation = Adaptation()

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        guidance, adapter = self.guidance, self.adaptation.method
        if (guidance.least_stiffness_n_m or 0) > guidance.stiffness_n_m:
            raise ValueError("guidance.least_stiffness_n_m is above guidance.stiffness_n_m")
        if adapter != "none" and not guidance.enabled:
            raise ValueError("adaptation needs guidance.enabled = true")
        if adapter in ("igmm", "generative", "direct") and self.model.method != "tpgmm":
            raise ValueError(f'the {adapter} adapter needs model.method = "tpgmm"')
        if guidance.recognition != "off" and (self.model.method != "hsmm" or adapter != "none"):
            raise ValueError('guidance.recognition needs model.method = "hsmm" and no adaptation')
        if self.model.file and guidance.enabled:
            errors = guidance.error
            if adapter != "none" or guidance.recognition != "off" or guidance.least_stiffness_n_m is not None:
                raise ValueError(
                    "model.file gives a fixed path, without adaptation, recognition or least_stiffness_n_m"
                )
            if errors.middle != FrameError() or errors.start.turn_deg or errors.end.turn_deg:
                raise ValueError("model.file goes from a start to a goal, so guidance.error can only shift those two")
        return self

    def unused_keys(self) -> dict[str, str]:
        return {} if self.guidance.enabled else {"model": "guidance.enabled is false"}

    @classmethod
    def training_defaults(cls, training: dict[str, Any]) -> dict[str, Any]:
        """No guidance, unless the training says anything of guidance but that it is off."""
        guidance = training.get("guidance")
        off = isinstance(guidance, dict) and guidance.get("enabled") is False
        asks = not off and training.keys() & {"like", "guidance", "adaptation"}
        return {} if asks else {"guidance": {"enabled": False}, "adaptation": {"method": "none"}}
