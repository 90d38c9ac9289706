"""Everything a participant reads outside the questionnaires. A protocol's [texts] replaces any of it."""

import re
from typing import Self

from pydantic import model_validator

from protocols.fields import Table

PLACEHOLDER = re.compile(r"\{(\w+)\}")

# What the default texts say of a handle and its forces, and what somebody with a mouse reads instead.
WITH_A_MOUSE = {
    " At times the handle may push or pull a little. Its force never exceeds {force_n} newton.": "",
    "In this study you move a handle,": "In this study you move the mouse,",
    "We record the handle's movements": "We record the mouse's movements",
    " Take hold of the handle.": "",
    "Let go of the handle and rest.": "Let go of the mouse and rest.",
    "Relax, and let the handle move your hand": "Return to Start",
    "The forces are off. ": "",
}

# Those that are shown outside a trial, or by the window itself. No condition has its own.
OF_THE_STUDY = re.compile(
    r"font|(welcome|thanks|teaching|skip|paused|leave)(_\w+)?|(\w+_)?(help|progress)|break_title|timed_break|see_you"
    r"|declined?|demonstration(_title)?|go_on|back|page_number|incomplete|stay|simulated|slider_unset|(not|number)_\w+"
)


def is_of_the_study(name: str) -> bool:
    return bool(OF_THE_STUDY.fullmatch(name))


def fill(text: str, **values: object) -> str:
    return PLACEHOLDER.sub(lambda match: str(values[match[1]]), text)


class Texts(Table):
    font: str = ""
    """The name of an installed font, for scripts that the default one lacks."""
    welcome_title: str = "Welcome"
    welcome: str = (
        "In this study you move a handle, and see it as a dot on the screen. At times the handle may push or "
        "pull a little. Its force never exceeds {force_n} newton.\n\n"
        "We record the handle's movements and your answers under a number, never under your name.\n\n"
        "You may stop whenever you like, without giving a reason. Please ask any questions now."
    )
    welcome_back_title: str = "Welcome back"
    welcome_back: str = (
        "Thank you for coming again. As before, you may stop whenever you like, without giving a reason."
    )
    instructions_title: str = "Your task"
    instructions: str = "Bring the dot to the start and hold it there. The screen then tells you what to do."
    training_title: str = "Training"
    training: str = "First come {trials} trials to get used to the task. Take hold of the handle."
    set_title: str = "Set {set} of {sets}"
    set: str = "Rest for as long as you like.\n\nThis set has {trials} trials."
    break_title: str = "Break"
    timed_break: str = "Let go of the handle and rest. You can go on when the time is up."
    at_most: str = "at most {sets}"
    """In place of {sets}, while a criterion may yet make them fewer."""
    wait_title: str = "One moment"
    wait: str = "The next part is being prepared."
    wait_for_experimenter: str = "Please tell the experimenter that you are ready for the next part."
    thanks_title: str = "Thank you"
    thanks: str = "That was the last set. Please tell the experimenter that you have finished."
    see_you: str = "That was all for this visit. Please tell the experimenter that you have finished."
    declined: str = "You have chosen not to take part, and nothing more is recorded. Please tell the experimenter."
    returning: str = "Return to Start"
    ready: str = "Start when ready"
    running: str = "Started!"
    collided: str = "Collision, restart"
    timed_out: str = "Time is up, restart"
    carrying: str = "Relax, and let the handle move your hand"
    resisted: str = "You held back, so the robot let go. Relax, and it tries again"
    done: str = "Done!"
    time_feedback: str = "{seconds} seconds"
    score_feedback: str = "{score} of {trials} at the first try"
    points_feedback: str = "+{won} · {points} points in all"
    too_slow: str = "Too slow"
    too_fast: str = "Too fast"
    click_start: str = "Click the grey circle to begin"
    first_interval: str = "First"
    second_interval: str = "Second"
    third_interval: str = "Third"
    fourth_interval: str = "Fourth"
    first: str = "The first"
    second: str = "The second"
    third: str = "The third"
    fourth: str = "The fourth"
    yes: str = "Yes"
    no: str = "No"
    which_stronger: str = "Which felt stronger?"
    which_strongest: str = "Which felt strongest?"
    which_weakest: str = "Which felt weakest?"
    which_different: str = "Which felt different from the others?"
    was_stronger: str = "Did that feel stronger than usual?"
    which_side: str = "Was your hand to the left or to the right of the mark?"
    left: str = "Left"
    right: str = "Right"
    noticed: str = "Did you notice it?"
    too_hard: str = "Please use less force"
    demonstration_title: str = "Only a demonstration"
    demonstration: str = (
        "A mouse feels nothing. You can see how the study runs, but your answers say nothing about touch."
    )
    correct: str = "Correct"
    wrong: str = "Wrong"
    start: str = "Start"
    target: str = "Target"
    training_progress: str = "Training · Trial {trial} of {trials}"
    progress: str = "Set {set} of {sets} · Trial {trial} of {trials}"
    free_practice: str = "Practice · nothing is recorded"
    teaching_title: str = "Demonstrations"
    teaching: str = "Show the movement {trials} times, smoothly and along the middle of the corridor."
    teaching_progress: str = "Demonstration {trial} of {trials}"
    go_on: str = "Continue"
    back: str = "Back"
    skip: str = "Skip this questionnaire…"
    skip_title: str = "Skip the whole questionnaire?"
    skip_body: str = "You do not have to answer it. If you skip it, none of your answers to it are kept."
    decline: str = "Prefer not to answer"
    """The button that confirms skipping."""
    page_number: str = "{page} of {pages}"
    form_help: str = "Click, or use the arrow and number keys. Enter continues."
    choice_help: str = "Click your answer, or press its number."
    long_choice_help: str = "Click your answer, or type its number and press Enter."
    entry_help: str = "Type a number, then press Enter."
    slider_help: str = "Click on the line, or use the arrow keys. Enter continues."
    slider_unset: str = "Please mark your answer on the line."
    not_a_number: str = "Please type a number such as 7, 0.5 or 1200, with no mark between thousands."
    not_positive: str = "The number must be greater than 0."
    not_whole: str = "Please type a whole number."
    number_too_low: str = "The number must be at least {minimum}."
    number_too_high: str = "The number must be at most {maximum}."
    place_help: str = "Click the place, or move the marker with the arrow keys and press Enter."
    ring_help: str = "Click on the ring, or turn the marker with the arrow keys and press Enter."
    number_help: str = "A number from {minimum} to {maximum}"
    whole_number_help: str = "A whole number from {minimum} to {maximum}"
    incomplete: str = "Please check the marked questions."
    preparing_title: str = "One moment"
    preparing: str = "The experimenter is getting things ready."
    preparing_help: str = "Experimenter: F5 goes on."
    paused_title: str = "Paused"
    paused: str = "The forces are off. Please wait for the experimenter."
    rearm_help: str = "Experimenter: F5 carries on, Escape leaves."
    cause_help: str = "F1 shows the cause."
    leave_title: str = "Leave the session?"
    leave_body: str = "The forces are off. Everything so far is saved, and the session can be resumed."
    stay: str = "Stay"
    leave: str = "Leave"
    simulated: str = "Simulated participant"

    def for_a_mouse(self) -> Self:
        """The device is known only when a session starts, so the protocol keeps the words for a handle."""
        texts = dict(self)
        for of_handle, of_mouse in WITH_A_MOUSE.items():
            texts = {name: text.replace(of_handle, of_mouse) for name, text in texts.items()}
        return self.model_copy(update=texts)

    @model_validator(mode="after")
    def _placeholders_are_known(self) -> Self:
        for name in self.model_fields_set:
            known = PLACEHOLDER.findall(type(self).model_fields[name].default)
            for used in PLACEHOLDER.findall(getattr(self, name)):
                if used not in known:
                    offer = ", ".join(f"{{{each}}}" for each in known) or "none"
                    raise ValueError(f"'{name}' uses {{{used}}}; its placeholders are: {offer}")
        return self
