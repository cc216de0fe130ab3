from agentweb.core.errors import ErrorCode


class ReplayCode(ErrorCode):
    TEXT_REQUIRED = 400, "A replay needs text that was masked when it was recorded."
    FAILED_AGAIN = 200, "A replay ended as it was recorded, which was with a failed step or a crash."
    NOTHING_FAILED = 200, "A replay was to reproduce a failure, and none was recorded or came."
    REPLAY_DIVERGED = 200, "A replayed step did not end as it did when it was recorded."
    REPLAY_INCOMPLETE = 200, "A replay left out a check that needs your files, such as a baseline.", True


class RunCode(ErrorCode):
    RUN_UNPREPARED = 200, "A run was not of the build, or in the variant, that was asked for.", True
