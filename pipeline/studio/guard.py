"""Who may ask: only our own page, at the address that was printed."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1"
_POLICIES = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; media-src 'self' data: blob:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    """The token begins every path. A cookie would also go to the machine's other servers."""

    def __init__(self, app: ASGIApp, token: str, invitation: str | None, port: int) -> None:
        self._app, self._token, self._invitation = app, token, invitation
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK, "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policies(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, policy in _POLICIES.items():
                    headers.setdefault(name, policy)
            await send(message)

        answer = self._app if scope["type"] == "lifespan" else self._answerer(scope)
        await answer(scope, receive, send_with_policies)

    def _answerer(self, scope: Scope) -> ASGIApp:
        headers, secret = Headers(scope=scope), scope["path"].removeprefix("/").partition("/")[0]
        host = headers.get("host")
        if host not in self._hosts:
            return _refusal("The studio answers only at the address that it printed.")
        if headers.get("origin") not in (None, f"http://{host}"):
            return _refusal("The studio answers only its own page.")
        if self._invitation and _equal(secret, self._invitation):
            self._invitation = None
            return RedirectResponse(f"/{self._token}/")
        if not _equal(secret, self._token):
            return _refusal(
                "This address is incomplete, or that of an earlier studio. "
                "Open the whole address that hmmvc studio printed in its terminal."
            )
        return self._app


def _equal(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _refusal(reason: str) -> ASGIApp:
    async def refuse(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            await send({"type": "websocket.close"})  # before the handshake, this is a 403 too
        else:
            await PlainTextResponse(reason, 403)(scope, receive, send)

    return refuse
