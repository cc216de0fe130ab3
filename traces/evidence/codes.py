from agentweb.core.errors import ErrorCode


class EvidenceCode(ErrorCode):
    PROCESS_SURVIVED = 200, "A process of the app outlived force-stop, so it may still run the old build."
    BUILD_MISMATCH = 200, "An installed APK is not the one that was built."
    WRONG_PROCESS = 200, "The screen was not drawn by the process that was launched."
    WRONG_ROUTE = 200, "The app's screen does not show the route's element."
    SCREEN_UNSTEADY = 200, "The screen kept changing, so no picture and tree are of the same moment.", True
    EVIDENCE_NOT_FOUND = 404, "No capture has this id, or the one that has it gave no evidence."
    EVIDENCE_INVALID = 400, "The file is not exported evidence, is damaged, or is from a newer release."
    EVIDENCE_ALTERED = 200, "A copy of evidence does not agree with its own chain, or with what was given."
