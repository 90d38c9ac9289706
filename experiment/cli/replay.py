"""Playing a recorded attempt back."""

from pathlib import Path
from typing import Annotated

from typer import Option

from experiment.cli.options import StudyFolder, Subject
from experiment.cli.progress import tracked, warn
from experiment.errors import Refusal
from experiment.outputs import refuse_existing_file


def replay(
    study: StudyFolder,
    subject: Subject,
    attempt: Annotated[int, Option(metavar="N", help="Its number, as in attempts.csv.")],
    video: Annotated[
        Path | None, Option(metavar="FILE", help="A new .mp4, .mkv or .mov file, instead of a window.")
    ] = None,
) -> None:
    """Play an attempt back, as the participant saw it, with their hand and any force."""
    from experiment.display.screens import screen_is_available
    from experiment.storage.study import Study

    opened = Study(study)
    session = opened.session(subject)
    if video and video.suffix.lower() not in (".mp4", ".mkv", ".mov"):
        raise Refusal(f"{video} must end in .mp4, .mkv or .mov.")
    if video:
        refuse_existing_file(video)
    if not (video or screen_is_available()):
        raise Refusal("There is no screen to open a window on. Run this from a desktop, or give --video FILE.")
    from experiment.analysis.playback import Playback

    playback = Playback.of(session, attempt)
    if video:
        from experiment.analysis.output import note_copy
        from experiment.replay.video import write_video
        from experiment.storage.copies import copying

        with copying(opened, video) as draft:
            write_video(playback, draft, tracked)
        warn(*note_copy(opened, "video", video, [session]))
        print(f"The video is {video}")
    else:
        from experiment.replay.window import show

        show(playback)


COMMANDS = [replay]
