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

FOR_ONE_TRIAL = {"First come 1 trials": "First comes 1 trial", "has 1 trials": "has 1 trial"}

# Those that are shown outside a trial, or by the window itself. No condition has its own.
OF_THE_STUDY = re.compile(
    r"font|(welcome|thanks|teaching|skip|paused|leave)(_\w+)?|(\w+_)?(help|progress)|break_title|timed_break|see_you"
    r"|once_more|declined?|demonstration(_title)?|go_on|back|page_number|incomplete|stay|simulated"
    r"|slider_unset|(not|number)_\w+"
)


def is_of_the_study(name: str) -> bool:
    return bool(OF_THE_STUDY.fullmatch(name))


def fill(text: str, **values: object) -> str:
    text = PLACEHOLDER.sub(lambda match: str(values[match[1]]), text)
    for plural, singular in FOR_ONE_TRIAL.items():
        text = text.replace(plural, singular)
    return text


class Texts(Table):
    font: str = ""
    """The name of an installed font, for scripts that the default one lacks."""
    welcome_title: str = "Welcome"
    """The title of the first page."""
    welcome: str = (
        "In this study you move a handle, and see it as a dot on the screen. At times the handle may push or "
        "pull a little. Its force never exceeds {force_n} newton.\n\n"
        "We record the handle's movements and your answers under a number, never under your name.\n\n"
        "You may stop whenever you like, without giving a reason. Please ask any questions now."
    )
    """The first page."""
    welcome_back_title: str = "Welcome back"
    """The title of the first page of a later visit."""
    welcome_back: str = (
        "Thank you for coming again. As before, you may stop whenever you like, without giving a reason."
    )
    """The first page of a later visit."""
    instructions_title: str = "Your task"
    """The title of the page that explains the task."""
    instructions: str = "Bring the dot to the start and hold it there. The screen then tells you what to do."
    """The page that explains the task."""
    training_title: str = "Training"
    """The title of the page before training."""
    training: str = "First come {trials} trials to get used to the task. Take hold of the handle."
    """The page before training."""
    set_title: str = "Set {set} of {sets}"
    """The title of the page before each set."""
    set: str = "Rest for as long as you like.\n\nThis set has {trials} trials."
    """The page before each set."""
    once_more: str = "This part comes once more, so that you get more practice."
    """Before each further set of a phase that goes on until a criterion is met."""
    break_title: str = "Break"
    """The title of a timed break."""
    timed_break: str = "Let go of the handle and rest. You can go on when the time is up."
    """The page of a timed break."""
    at_most: str = "at most {sets}"
    """In place of {sets}, while a criterion may yet make them fewer."""
    wait_title: str = "One moment"
    """The title of the page while the next part is prepared."""
    wait: str = "The next part is being prepared."
    """The page while the next part is prepared."""
    wait_for_experimenter_title: str = "Please call the experimenter"
    """The title of the page while the experimenter must decide how to go on."""
    wait_for_experimenter: str = "You are ready for the next part, which only they can start."
    """The page while the experimenter must decide how to go on."""
    thanks_title: str = "Thank you"
    """The title of the last page."""
    thanks: str = "That was the last set. Please tell the experimenter that you have finished."
    """The last page."""
    see_you: str = "That was all for this visit. Please tell the experimenter that you have finished."
    """The last page of a visit that is not the last."""
    declined: str = "You have chosen not to take part, and nothing more is recorded. Please tell the experimenter."
    """The page for somebody who does not consent."""
    returning: str = "Return to Start"
    """While the hand goes back to the start."""
    ready: str = "Start when ready"
    """Once the attempt may begin."""
    running: str = "Started!"
    """While it runs."""
    collided: str = "Collision, restart"
    """After it has failed."""
    timed_out: str = "Time is up, restart"
    """After its time limit."""
    carrying: str = "Relax, and let the handle move your hand"
    """While the robot carries the hand."""
    resisted: str = "You held back, so the robot let go. Relax, and it tries again"
    """After the robot has let go of a hand that held back."""
    done: str = "Done!"
    """After a completed trial."""
    time_feedback: str = "{seconds} seconds"
    """After a trial, if the feedback is its time."""
    score_feedback: str = "{score} of {trials} at the first try"
    """After a trial, if the feedback is the score."""
    points_feedback: str = "+{won} · {points} points in all"
    """After a trial, if the feedback is points."""
    too_slow: str = "Too slow"
    """After a movement that took too long."""
    too_fast: str = "Too fast"
    """After a movement that was too quick."""
    click_start: str = "Click the grey circle to begin"
    """Before a sequence that begins with a click."""
    first_interval: str = "First"
    """During a comparison's first interval."""
    second_interval: str = "Second"
    """During a comparison's second interval."""
    third_interval: str = "Third"
    """During a comparison's third interval."""
    fourth_interval: str = "Fourth"
    """During a comparison's fourth interval."""
    first: str = "The first"
    """The answer that picks the first interval."""
    second: str = "The second"
    """The answer that picks the second interval."""
    third: str = "The third"
    """The answer that picks the third interval."""
    fourth: str = "The fourth"
    """The answer that picks the fourth interval."""
    yes: str = "Yes"
    """The answer yes."""
    no: str = "No"
    """The answer no."""
    which_stronger: str = "Which felt stronger?"
    """The question after two intervals."""
    which_strongest: str = "Which felt strongest?"
    """The question for the strongest of several intervals."""
    which_weakest: str = "Which felt weakest?"
    """The question for the weakest of several intervals."""
    which_different: str = "Which felt different from the others?"
    """The question for the odd one of several intervals."""
    was_stronger: str = "Did that feel stronger than usual?"
    """The question after one interval."""
    which_side: str = "Was your hand to the left or to the right of the mark?"
    """The question about a side."""
    left: str = "Left"
    """The answer left."""
    right: str = "Right"
    """The answer right."""
    noticed: str = "Did you notice it?"
    """The question of a detection."""
    too_hard: str = "Please use less force"
    """When somebody presses too hard."""
    demonstration_title: str = "Only a demonstration"
    """The title of the page that says that a mouse feels nothing."""
    demonstration: str = (
        "A mouse feels nothing. You can see how the study runs, but your answers say nothing about touch."
    )
    """The page that says that a mouse feels nothing."""
    correct: str = "Correct"
    """After a right answer."""
    wrong: str = "Wrong"
    """After a wrong answer."""
    start: str = "Start"
    """Beside the start."""
    target: str = "Target"
    """Beside the target."""
    training_progress: str = "Training · Trial {trial} of {trials}"
    """The count of trials in training."""
    progress: str = "Set {set} of {sets} · Trial {trial} of {trials}"
    """The count of sets and trials."""
    free_practice: str = "Practice · nothing is recorded"
    """In place of that count, in free practice."""
    teaching_title: str = "Demonstrations"
    """The title of the page before demonstrations are taught."""
    teaching: str = "Show the movement {trials} times, smoothly and along the middle of the corridor."
    """The page before demonstrations are taught."""
    teaching_progress: str = "Demonstration {trial} of {trials}"
    """The count of demonstrations."""
    go_on: str = "Continue"
    """The button to the next page."""
    back: str = "Back"
    """The button to the page before."""
    skip: str = "Skip this questionnaire…"
    """The link that skips a form."""
    skip_title: str = "Skip the whole questionnaire?"
    """The title of the page that confirms skipping."""
    skip_body: str = "You do not have to answer it. If you skip it, none of your answers to it are kept."
    """The page that confirms skipping."""
    decline: str = "Prefer not to answer"
    """The button that confirms skipping."""
    page_number: str = "{page} of {pages}"
    """The count of pages."""
    form_help: str = "Click, or use the arrow and number keys. Enter continues."
    """Under a form."""
    choice_help: str = "Click your answer, or press its number."
    """Under a choice."""
    long_choice_help: str = "Click your answer, or type its number and press Enter."
    """Under a choice with many answers."""
    entry_help: str = "Type a number, then press Enter."
    """Under a question for a number."""
    slider_help: str = "Click on the line, or use the arrow keys. Enter continues."
    """Under a slider."""
    slider_unset: str = "Please mark your answer on the line."
    """If a slider was not marked."""
    not_a_number: str = "Please type a number such as 7, 0.5 or 1200, with no mark between thousands."
    """If what was typed is no number."""
    not_positive: str = "The number must be greater than 0."
    """If the number is not above 0."""
    not_whole: str = "Please type a whole number."
    """If the number is not whole."""
    number_too_low: str = "The number must be at least {minimum}."
    """If the number is too low."""
    number_too_high: str = "The number must be at most {maximum}."
    """If the number is too high."""
    place_help: str = "Click the place, or move the marker with the arrow keys and press Enter."
    """Under a question for a place."""
    ring_help: str = "Click on the dotted line, or turn the marker with the arrow keys and press Enter."
    """Under a question for a place on a ring."""
    number_help: str = "A number from {minimum} to {maximum}"
    """Beside a form's number."""
    whole_number_help: str = "A whole number from {minimum} to {maximum}"
    """Beside a form's whole number."""
    incomplete: str = "Please check the marked questions."
    """If a form lacks an answer."""
    preparing_title: str = "One moment"
    """The title of the page while the experimenter puts something in place."""
    preparing: str = "The experimenter is getting things ready."
    """The page while the experimenter puts something in place."""
    preparing_help: str = "Experimenter: F5 goes on."
    """How the experimenter goes on after putting something in place."""
    paused_title: str = "Paused"
    """The title of the page during a pause."""
    paused: str = "The forces are off. Please wait for the experimenter."
    """The page during a pause."""
    rearm_help: str = "Experimenter: F5 carries on, Escape leaves."
    """How the experimenter ends a pause."""
    cause_help: str = "F1 shows the cause."
    """How the experimenter sees why it paused."""
    leave_title: str = "Leave the session?"
    """The title of the page that confirms leaving."""
    leave_body: str = "The forces are off. Everything so far is saved, and the session can be resumed."
    """The page that confirms leaving."""
    stay: str = "Stay"
    """The button that stays in the session."""
    leave: str = "Leave"
    """The button that leaves it."""
    simulated: str = "Simulated participant"
    """The badge of a virtual participant."""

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
                    offer = ", ".join(f"{{{placeholder}}}" for placeholder in known) or "none"
                    raise ValueError(f"'{name}' uses {{{used}}}; its placeholders are: {offer}. Take those braces out")
        return self
