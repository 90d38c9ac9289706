"""The [comparison] table: a trial is one to four intervals of the task, and a question about them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from experiment.plugins import Condition, Settings, VariesSetting
from experiment.psychophysics import Scale
from protocols.fields import Positive, Table
from protocols.source import dotted

Level = Annotated[float, Field(strict=True)]
USUAL_RANGE = (0.2, 1.8)  # times the reference
ODDITY_RATIO = 2.5  # from the reference to either end. The odd one needs a larger difference than the strongest
AMONG_SEVERAL = 0.75  # the share of right answers that a staircase aims at, with three or four intervals
# A step down over a step up, for 1 to 4 right answers in a row (García-Pérez 1998)
STEP_RATIOS = {1: 0.2845, 2: 0.5488, 3: 0.7393, 4: 0.8415}
# With one interval a JND is about 1.4 times smaller, and with yes or no to a difference it depends on the criterion.
# With more intervals it is the difference for another share of right answers, and oddity is harder again.
ENDINGS = ("", "_one_interval", "_yes_no", "_three_intervals", "_four_intervals", "_odd_of_three", "_odd_of_four")
COUNTS = {2: "two", 3: "three", 4: "four"}
DEPEND_ON_INTERVALS = ("jnd", "log_jnd", "weber_fraction", "criterion")


class Staircase(Table):
    """It works on the difference between the level and the reference."""

    down: int = Field(3, ge=1, le=10, strict=True)
    """Right answers in a row that make the difference smaller."""
    up: int = Field(1, ge=1, le=10, strict=True)
    """Wrong answers in a row that make it larger."""
    steps: tuple[Positive, ...] = Field((6.0, 4.0, 3.0), min_length=1, max_length=20)
    """The size of a step up: at first, from the first reversal, from the second, and so on."""
    scale: Literal["db", "linear"] = "db"
    """Steps are in decibels (6 dB is a factor of 2), or in the setting's own unit."""
    down_ratio: Positive | None = Field(None, le=10)
    """A step down over a step up. By default, the ratio that makes it converge: at 75% with 3 or 4 intervals."""
    start: Positive | None = None
    """The first difference. By default the largest."""
    least: Positive | None = None
    """The smallest difference. By default a hundredth of the largest."""
    quick_start: bool = True
    """Until the first reversal, every answer makes a step."""
    reversals: int | None = Field(None, ge=1, le=1000, strict=True)
    """A track ends after this many, if the trials have not run out before."""
    tracks: int = Field(1, ge=1, le=8, strict=True)
    """Interleaved staircases on each side of the reference."""

    @property
    def step_ratio(self) -> float:
        return self.down_ratio or (STEP_RATIOS.get(self.down, 1.0) if self.up == 1 else 1.0)

    @model_validator(mode="after")
    def _steps_have_a_unit(self) -> Self:
        if self.scale == "linear" and "steps" not in self.model_fields_set:
            raise ValueError("a linear staircase needs steps, in the unit of the setting")
        if self.scale == "db" and max(self.steps) > 40:
            raise ValueError('a step of over 40 dB is a factor of over 100. Did you mean scale = "linear"?')
        return self


class Comparison(VariesSetting):
    reference: Level
    """The value that each level is compared with, in the unit of the setting."""
    procedure: Literal["quest+", "staircase", "constant"] = "quest+"
    """How the next level is chosen: quest+ and staircase follow the answers, and constant does not."""
    trials: int = Field(80, ge=1, le=2000, strict=True)
    """In all, catch trials included. It takes the place of block.repetitions."""
    range: tuple[Level, Level] | None = None
    """The lowest and highest level. By default up to 1.8 times the reference, and for oddity 2.5 times."""
    levels: tuple[Level, ...] | None = Field(None, min_length=1, max_length=200)
    """In place of a range: the only levels that may be shown."""
    scale: Scale | None = None
    """On which the curve is fitted. By default "log" for a magnitude whose levels are all above 0."""
    spacing: Scale | None = None
    """On which the levels are placed. By default the scale."""
    easy: bool = False
    """In place of the procedure, show only the easiest level on each side of the reference. Training does."""
    expect_bias: bool = True
    """With two intervals, QUEST+ follows a preference for one. With one, it keeps the levels' mean at the reference."""
    intervals: Literal[1, 2, 3, 4] = 2
    """One of them has the level, and all others the reference."""
    oddity: bool = False
    """With three or four intervals: ask which was different, in place of which was the strongest."""
    catch_share: float | None = Field(None, ge=0, le=0.9, strict=True)
    """Of trials that show the easiest level or, in a yes/no detection, the reference. By default 0, but there half."""
    feedback: bool = False
    """People are told whether each answer was right."""
    reference_settings: dict[str, Any] = Field(default_factory=dict)
    """Whatever else differs in the reference's interval."""
    staircase: Staircase = Staircase()

    instructions: str | None = Field(None, max_length=5000)
    """A page before its first trial. By default, it explains the intervals."""
    question: str = Field("", max_length=500)
    """What people are asked. By default, words that fit the intervals."""
    answers: tuple[str, ...] | None = None
    """One for each interval, or for yes and no."""

    @field_validator("levels")
    @classmethod
    def _in_order(cls, levels: tuple[float, ...] | None) -> tuple[float, ...] | None:
        return levels and tuple(sorted(set(levels)))

    @model_validator(mode="after")
    def _leaves_something_to_compare(self) -> Self:
        if self.range and self.levels:
            raise ValueError("give range or levels, not both")
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("range must go from the lowest level to the highest")
        if set(self.bounds) == {self.reference}:
            raise ValueError(f"no level differs from the reference of {self.reference:g}. Give range = [low, high]")
        if self.single_level and self.procedure != "constant":
            raise ValueError('one level leaves nothing to adapt. Give more, or procedure = "constant"')
        if self.yes_no_detection and self.catch_share == 0:
            raise ValueError("without catch trials, noticing cannot be told from always saying yes. Raise catch_share")
        if "log" in (self.scale, self.spacing) and len(self.sides) == 2 and not self._is_positive:
            raise ValueError('a "log" scale needs a reference and levels above 0. Raise them, or use "linear"')
        for name in ("start", "least"):
            if self.procedure == "staircase" and (getattr(self.staircase, name) or 0) > self.span:
                raise ValueError(f"staircase.{name} is a difference from the reference, and at most {self.span:g}")
        return self

    @model_validator(mode="after")
    def _has_one_right_answer(self) -> Self:
        if self.oddity and self.intervals < 3:
            raise ValueError("it takes three intervals for one to be the odd one. Set intervals = 3 or 4")
        if self.intervals > 2 and not self.oddity and len(self.sides) == 2:
            raise ValueError(
                f"of {self.intervals} intervals, none is the strongest when the level is weaker than the reference. "
                "Give levels on one side of the reference, or set oddity = true and ask which was different"
            )
        if self.answers is not None and len(self.answers) != (options := max(2, self.intervals)):
            raise ValueError(f"answers needs {options} texts, not {len(self.answers)}")
        return self

    @property
    def measures(self) -> list[str]:
        """What it gives of each person."""
        if self.single_level:
            return ["d_prime"] if self.intervals > 2 else ["d_prime", "criterion"]
        names = ["jnd", "log_jnd"]
        if self.reference:
            names.append("weber_fraction")
        if not self.detection:
            names.append("pse")
        if self.intervals == 2:
            names.append("order_bias")
        return names

    def names_among(self, study: Iterable["Comparison"]) -> dict[str, str]:
        """What its measures are called among a study's comparisons. Unlike ones get an ending, and so never meet."""
        names = {measure: measure for measure in self.measures}
        for other in study:
            if other._way_of_asking < self._way_of_asking:
                unlike = names.keys() & other.measures & set(DEPEND_ON_INTERVALS)
                names |= {measure: measure + ENDINGS[self._way_of_asking] for measure in unlike}
        return names

    @property
    def _way_of_asking(self) -> int:
        """Its place in ENDINGS."""
        if self.intervals == 2:
            return 0
        if self.intervals == 1:
            return ENDINGS.index("_yes_no" if self.detection else "_one_interval")
        count = COUNTS[self.intervals]
        return ENDINGS.index(f"_odd_of_{count}" if self.oddity else f"_{count}_intervals")

    @property
    def rule(self) -> Staircase:
        """Its staircase, with the steps that suit the number of intervals."""
        stated = self.staircase
        if self.intervals <= 2 or stated.down_ratio or stated.up > 1:
            return stated
        steps_down = AMONG_SEVERAL**stated.down  # the share of all steps, once it has converged
        return stated.model_copy(update={"down_ratio": round((1 - steps_down) / steps_down, 4)})

    @property
    def fitted_scale(self) -> Scale:
        """Of a curve that has levels on both sides. People judge magnitudes by their ratio, but not angles."""
        return self.scale or ("log" if self._is_positive and self.unit.symbol != "°" else "linear")

    @property
    def level_spacing(self) -> Scale:
        """Of levels on both sides."""
        return self.spacing or self.fitted_scale

    @property
    def method(self) -> str:
        """How the levels are really chosen."""
        return "constant" if self.easy else self.procedure

    @property
    def bounds(self) -> tuple[float, float]:
        levels = self.levels or self.range or self._usual_range
        return min(levels), max(levels)

    @property
    def easiest(self) -> tuple[float, ...]:
        """The furthest level on each side."""
        low, high = self.bounds
        return tuple(high if side > 0 else low for side in self.sides)

    @property
    def _is_positive(self) -> bool:
        return min((self.reference, *(self.levels or self.range or ()))) > 0

    @property
    def _usual_range(self) -> tuple[float, float]:
        """On a log scale, the same ratio down as up. QUEST+ can follow a PSE far away, so it may go lower."""
        least, most = USUAL_RANGE
        if self.intervals > 2 and not self.oddity:
            return self.reference, self.reference * most
        if self.oddity and self.level_spacing == "log":
            most = ODDITY_RATIO
        follows_pse = self.procedure == "quest+" and self.intervals == 2
        if not follows_pse and self.level_spacing == "log":
            return float(f"{self.reference / most:.6g}"), self.reference * most
        return self.reference * least, self.reference * most

    @property
    def sides(self) -> tuple[int, ...]:
        """Where levels lie: -1 is below the reference, and 1 above."""
        if not (self.levels or self.range) and (self.intervals <= 2 or self.oddity):
            return -1, 1
        return tuple(side for side, end in zip((-1, 1), self.bounds, strict=True) if side * (end - self.reference) > 0)

    @property
    def detection(self) -> bool:
        """The curve runs from guessing to being right: levels lie on one side only, or the odd one is asked for."""
        return len(self.sides) == 1 or self.oddity

    @property
    def asks_for_weakest(self) -> bool:
        return self.intervals > 2 and not self.oddity and abs(self.easiest[0]) < abs(self.reference)

    def difference(self, level: float) -> float:
        """From the reference. Where both sides share one curve, a level counts as one at the same ratio above."""
        if self._pools_by_ratio and level < self.reference:
            return self.reference**2 / level - self.reference
        return abs(level - self.reference)

    def level_at(self, side: int, difference: float) -> float:
        if self._pools_by_ratio and side < 0:
            return self.reference**2 / (self.reference + difference)
        return self.reference + side * difference

    @property
    def _pools_by_ratio(self) -> bool:
        return self.oddity and len(self.sides) == 2 and self.fitted_scale == "log"

    @property
    def yes_no_detection(self) -> bool:
        return self.detection and self.intervals == 1

    @property
    def single_level(self) -> bool:
        return bool(self.levels) and len(set(self.levels or ()) - {self.reference}) == 1

    @property
    def span(self) -> float:
        """The largest difference from the reference."""
        return max(map(self.difference, self.bounds))

    @property
    def catch_trials(self) -> int:
        if self.catch_share is not None:
            return round(self.trials * self.catch_share)
        return round(self.trials / 2) if self.yes_no_detection else 0

    def asks_side(self, condition: Condition) -> bool:
        """Left or right, in place of yes or no."""
        return self.intervals == 1 and not self.detection and self.settings[0] in condition.task.leftward_settings

    def is_right(self, level: float, chose_level: bool) -> bool | None:
        """The question asks for the higher value or, in a detection, for the one that is further from zero.

        Among three or four it asks for the level.
        """
        if self.intervals > 2:
            return chose_level
        if self.yes_no_detection:
            return chose_level == (level != self.reference)
        if level == self.reference:
            return None
        return chose_level == (abs(level) > abs(self.reference) if self.detection else level > self.reference)

    def extremes_shown(self) -> list[Settings]:
        catch_levels = (self.reference,) if self.yes_no_detection else ()
        return [self.at(level) for level in dict.fromkeys((*self.bounds, *catch_levels))]

    def reference_shown(self) -> Settings | None:
        return {**dotted(self.reference_settings), **self.at_rest()} if self.intervals > 1 else None

    def at_rest(self) -> Settings:
        return self.at(self.reference)

    @classmethod
    def in_training(cls, stated: Mapping[str, Any]) -> dict[str, Any]:
        """A training that says how to choose its levels keeps them."""
        return {"trials": 6, "feedback": True, "easy": not stated.keys() & {"procedure", "levels", "staircase"}}

    @classmethod
    def check(cls, conditions: Sequence[Condition]) -> None:
        comparisons = [condition.procedure for condition in conditions if isinstance(condition.procedure, cls)]
        stated, shown = set[str](), set[str]()
        for comparison in comparisons:
            settings = dotted(comparison.reference_settings).keys()
            stated |= settings
            if comparison.intervals > 1:
                shown |= settings - set(comparison.settings)
        if unshown := sorted(stated - shown):
            reason = "with one interval, the reference is never shown"
            if any(unshown[0] in comparison.settings for comparison in comparisons):
                reason = "the comparison overrides it"
            raise ValueError(f"comparison.reference_settings sets {unshown[0]}, which reaches no trial: {reason}")

    def unused_keys(self) -> dict[str, str]:
        if self.easy:
            return dict.fromkeys(("procedure", "staircase", "spacing", "expect_bias"), "easy is true")
        return {} if self.procedure == "staircase" else {"staircase": f"procedure is {self.procedure}"}

    @property
    def kind_in_words(self) -> str:
        if self.intervals == 1:
            return "yes or no" if self.detection else "one interval"
        return f"odd one of {COUNTS[self.intervals]}" if self.oddity else f"{COUNTS[self.intervals]} intervals"

    def introduction(self) -> str:
        if self.instructions is not None or self.intervals <= 2:
            return self.instructions or ""
        words = f"Each trial has {COUNTS[self.intervals]} turns. They are all the same, except for one."
        if self.oddity:
            words += " It may differ in any way."
        return f"{words}\n\nAfterwards, you pick that one. If you cannot tell, guess."

    def fallback_introduction(self) -> str:
        if self.instructions is not None:
            return ""
        turns = "Each trial has two turns, one after the other. Then" if self.intervals == 2 else "After each trial"
        asked = f"you are asked: “{self.question}”" if self.question else "you answer a question on what you felt."
        return f"{turns} {asked} If you cannot tell, guess."

    def in_words(self) -> str:
        name = {"quest+": "QUEST+", "staircase": "staircases", "constant": "constant stimuli"}[self.method]
        unit = self.shown_unit
        levels = f"varied over {unit.quantities(sorted(set(self.bounds)), ' to ')} by {name}"
        if self.easy:
            levels = f"at an easy {unit.quantities(self.easiest, ' or ')}"
        words = f"{self.settings_in_words} {levels} ({self.kind_in_words})"
        return f"{words}, a reference of {unit.quantity(self.reference)}"
