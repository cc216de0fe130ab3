from agentweb.core.errors import ErrorCode


class AccountCode(ErrorCode):
    USER_NOT_FOUND = 404, "Nobody has this name."
    USER_EXISTS = 409, "Somebody already has this name."
    USER_INACTIVE = 409, "The user is deactivated."
    TOKEN_NOT_FOUND = 404, "No token that the caller may manage has this id or name."
    TOKEN_EXISTS = 409, "The user has a working token of this name, or too many."
    SHARE_NOT_FOUND = 404, "The shared link is unknown, expired or revoked."
    INVITATION_NOT_FOUND = 404, "The invitation is unknown, expired or used."
    TOO_MANY_SIGN_INS = 429, "Too many attempts to sign in have failed."
    NO_WEBHOOK = 404, "No webhook is set."
    WEBHOOK_FAILED = 424, "The webhook's address did not accept the test."
