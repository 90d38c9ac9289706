"""What a student does on the Design page, with real clicks and keys."""

from experiment.storage.study import Study


def make_study(console, name, folder):
    """From the gallery."""
    console.scroll_to(name)
    console.click(name)
    console.type("Study folder", str(folder))
    console.click("Make the study")
    console.sees(str(folder), "Ready to run")
    return Study(folder)


def type_value(console, cell, typed):
    console.click_in(cell)
    enter_value(console, typed)


def enter_value(console, typed):
    console.type("Value", typed)
    console.key("Return")


def add_setting(console, words, typed):
    console.click("Add a setting…")
    console.type("Search", words)
    console.key("Return")
    enter_value(console, typed)


def remove_part(console, name):
    console.click_in("Conditions, phases and more", name)
    console.click("Remove…", "Remove")


def saved(console, study, holds):
    """Waits until the file's protocol is so, and the page says that it is ready."""
    console.until(lambda: holds(study.protocol()) and console.find("Verdict")["text"] == "Ready to run")


def design_a_study(console, folder):
    """From an empty console to a short study of pointing: two conditions of five trials, and no training."""
    study = make_study(console, "pointing", folder)
    for factor in ("distance", "width"):
        remove_part(console, factor)
        saved(console, study, lambda protocol, factor=factor: factor not in protocol.factors)
    console.click_in("Settings")
    type_value(console, "Task: targets|Base", "5")
    saved(console, study, lambda protocol: protocol.task.targets == 5)
    type_value(console, "Block: repetitions|Base", "1")
    saved(console, study, lambda protocol: protocol.block.repetitions == 1)
    type_value(console, "Block: repetitions|Training", "0")
    saved(console, study, lambda protocol: protocol.training["block"]["repetitions"] == 0)
    return study
