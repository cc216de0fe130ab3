import base64
import json

from django.core.handlers.asgi import ASGIRequest
from django.http import HttpResponse
from django.views.decorators.http import require_safe

from agentweb.core.dispatch import execute
from agentweb.core.permissions import caller_of


@require_safe
async def thumbnail(request: ASGIRequest, device_id: int) -> HttpResponse:
    reply = await execute("mirror thumbnail", {"device_id": device_id}, caller_of(request.scope))
    if reply.error_code:
        return HttpResponse(reply.body, status=reply.http_status, headers=reply.headers())
    jpeg = base64.b64decode(json.loads(reply.body)["jpeg_base64"])
    return HttpResponse(jpeg, content_type="image/jpeg", headers={"cache-control": "no-store"})
