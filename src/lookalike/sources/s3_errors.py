"""S3's failures in words of our own. Its messages name endpoints, accounts and access keys."""

import errno
import re

import aiohttp
from botocore import exceptions
from botocore.parsers import ResponseParserError

from lookalike.sources.unreachable import StoreUnreachableError


class BrokenAnswerError(Exception):
    """A page of a listing that says neither that it is the last, nor which is the next."""


BREAKS = (
    BrokenAnswerError,
    ResponseParserError,
    aiohttp.ClientPayloadError,
    exceptions.IncompleteReadError,
    exceptions.ResponseStreamingError,
)
"""An answer began, and did not end as it should."""

_NO_CREDENTIALS = "there are no credentials: set AWS_PROFILE, or AWS_ACCESS_KEY_ID and its secret"
_REFUSED = "the credentials are wrong or have expired"
_THROTTLED = "the store is overloaded or throttles requests: try again later"
_OF_THE_OBJECT = {
    "NoSuchKey": (errno.ENOENT, "there is no such object"),
    "404": (errno.ENOENT, "there is no such object"),
    "NoSuchBucket": (errno.ENOENT, "there is no such bucket"),
    "AccessDenied": (errno.EACCES, "access is denied"),
    "403": (errno.EACCES, "access is denied"),
    "InvalidObjectState": (errno.EACCES, "it is archived: restore it"),
}
_OF_THE_STORE = {
    "InvalidAccessKeyId": _REFUSED,
    "SignatureDoesNotMatch": _REFUSED,
    "ExpiredToken": _REFUSED,
    "InvalidToken": _REFUSED,
    "RequestTimeTooSkewed": "this machine's clock is too far from the store's",
    "PermanentRedirect": "the bucket is in another region: set AWS_DEFAULT_REGION",
    "AuthorizationHeaderMalformed": "the bucket is in another region: set AWS_DEFAULT_REGION",
}


def explained(error: Exception) -> OSError:
    """The error to raise in place of one from s3fs or what lies below it."""
    cause = error.__cause__ if isinstance(error.__cause__, exceptions.ClientError) else error
    match cause:
        case exceptions.ClientError(response=response):
            code = str(response.get("Error", {}).get("Code"))
            return _of_answer(code, response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0))
        case exceptions.ParamValidationError():
            return OSError(errno.EINVAL, "it is not of the form s3://BUCKET/KEY")
        case exceptions.NoCredentialsError() | exceptions.PartialCredentialsError():
            reason = _NO_CREDENTIALS
        case exceptions.ProfileNotFound():
            reason = "the AWS profile does not exist"
        case exceptions.SSLError():
            reason = "the store's certificate is not trusted: check AWS_CA_BUNDLE"
        case _ if isinstance(cause, BREAKS):
            reason = "the store's answer broke off"
        case exceptions.ConnectionError() | exceptions.HTTPClientError():
            reason = "the store does not answer: check the network and AWS_ENDPOINT_URL"
        case OSError(errno=errno.ENOSPC):
            return OSError(errno.ENOSPC, "there is no room for it in the temporary folder")
        case _:
            reason = f"the store cannot be asked ({type(cause).__name__}): check the AWS settings"
    return StoreUnreachableError(errno.EIO, reason)


def _of_answer(code: str, status: int) -> OSError:
    if code in _OF_THE_OBJECT:
        return OSError(*_OF_THE_OBJECT[code])
    if code in _OF_THE_STORE or status in (429, 503):
        return StoreUnreachableError(errno.EIO, _OF_THE_STORE.get(code, _THROTTLED))
    shown = code if re.fullmatch(r"[A-Za-z.]{1,64}", code) else status
    kind = StoreUnreachableError if status >= 500 else OSError
    return kind(errno.EIO, f"the store answers {shown}")
