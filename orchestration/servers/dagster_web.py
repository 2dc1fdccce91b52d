"""Dagster's web server, for this machine's own browser alone. Run as: WORKSPACE PORT.

Dagster has no login and answers any Host or Origin, so any web page that the user visits could launch runs.
"""

import sys

import dagster as dg
import uvicorn
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster._core.workspace.load_target import WorkspaceFileTarget
from dagster_webserver.app import create_app_from_workspace_process_context
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_LOCAL = ("127.0.0.1", "localhost")


def local_only(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _is_local(scope):
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await PlainTextResponse("This server answers only its own pages, at 127.0.0.1.", 403)(scope, receive, send)

    return guarded


def _is_local(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and scope["path"].startswith("/graphql")
    return (
        host.partition(":")[0] in _LOCAL and headers.get("origin", f"http://{host}") == f"http://{host}" and not foreign
    )


def main(workspace: str, port: str) -> None:
    target = WorkspaceFileTarget(paths=[workspace])
    with dg.DagsterInstance.get() as instance, WorkspaceProcessContext(instance, target, dg.__version__) as context:
        app = local_only(create_app_from_workspace_process_context(context))
        uvicorn.run(app, host=_LOCAL[0], port=int(port), log_level="warning", timeout_graceful_shutdown=2)


if __name__ == "__main__":
    main(*sys.argv[1:])
