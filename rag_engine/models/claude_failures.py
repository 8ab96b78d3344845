"""Why a call to Claude failed, and what an admin can do about it."""


class ModelError(Exception):
    """Claude gave no usable reply. The whole message is for admins, and only `cause` is for chat."""

    def __init__(self, cause: str, cure: str = "", report: str = "") -> None:
        self.cause = cause
        self.cure = cure
        self.detail = f"{cause} ({report})" if report else cause
        super().__init__(f"{self.detail}. {cure}" if cure else self.detail)


class Declined(ModelError):
    """Claude is up, and will not take this request."""


class ServiceError(ModelError):
    """The server gave an error, or no reply."""


class SetupError(ServiceError):
    """Nothing was sent, for want of a package, a setting or a credential."""
