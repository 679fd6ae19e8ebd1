"""Contacts servers side by side, and winds them all down on a signal."""

import logging
from collections.abc import Sequence

import anyio

from migrate.doctor.probe.contact import Contact
from migrate.doctor.probe.handshake import contacted
from migrate.doctor.probe.orphans import orphans_ended
from migrate.doctor.probe.processes import cancelled_by_signals
from migrate.doctor.subject import Subject
from migrate.model.diagnosis import Progress

# More programs at once would slow each other's start-up, which is being measured.
_PROGRAMS_AT_ONCE = 8
_ENDPOINTS_AT_ONCE = 32


def contact_all(targets: Sequence[tuple[Subject, bool]], limit: float, progress: Progress) -> dict[str, Contact]:
    """Each target comes with whether its helper may run."""
    contacts: dict[str, Contact] = {}
    waiting = dict.fromkeys(subject.name for subject, _ in targets)

    async def one(subject: Subject, with_helper: bool, slots: anyio.Semaphore) -> None:
        async with slots:
            contacts[subject.name] = await contacted(subject, limit, with_helper=with_helper)
        del waiting[subject.name]
        progress(list(waiting), len(targets))

    async def every() -> bool:
        programs, endpoints = anyio.Semaphore(_PROGRAMS_AT_ONCE), anyio.Semaphore(_ENDPOINTS_AT_ONCE)
        with anyio.CancelScope() as scope, cancelled_by_signals(scope), orphans_ended():
            async with anyio.create_task_group() as tasks:
                for subject, with_helper in targets:
                    tasks.start_soon(one, subject, with_helper, programs if subject.transport == "stdio" else endpoints)
        return scope.cancel_called

    progress(list(waiting), len(targets))
    logging.disable()  # The libraries log URLs and raw messages.
    try:
        was_interrupted = anyio.run(every)
    finally:
        logging.disable(logging.NOTSET)
        progress([], len(targets))
    if was_interrupted:
        raise KeyboardInterrupt
    return contacts
