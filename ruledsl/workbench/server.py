"""The web server. It answers this machine's own pages alone, and no address names a file."""

from __future__ import annotations

import asyncio
import json
import re
import socket
import warnings
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from ruledsl.errors import RuledslError, RuledslWarning
from ruledsl.files import os_errors
from ruledsl.render.html.templating import fill
from ruledsl.render.text import advice
from ruledsl.sharding import workers
from ruledsl.workbench.figures import Figures
from ruledsl.workbench.labels import Change, sentence_keys
from ruledsl.workbench.project import Project
from ruledsl.workbench.views import Views

HOST, PORT = "127.0.0.1", 8750
PAGES = ("triples", "search", "explain", "label", "rules")
PARTS = ("checks", "figures", "suggestion")  # slow parts, which a page fetches once it shows
# Seconds between looks at the files, and the looks after which a page has to ask again.
TICK, TICKS = 0.015, 100
_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def listen(port: int | None) -> socket.socket:
    """A socket on the given port; for None, on the usual one or else on any that is free."""
    if port is None:
        with suppress(OSError):
            return socket.create_server((HOST, PORT))
    with os_errors(f"--port {port}"):
        return socket.create_server((HOST, port or 0))


def serve(project: Project, listener: socket.socket) -> None:
    """Answer until the process is interrupted."""
    # The page shows the diagnostics, which every run of the rules would also print.
    warnings.simplefilter("ignore", RuledslWarning)
    app = Workbench(project, listener.getsockname()[1]).app
    config = uvicorn.Config(app, log_level="error", lifespan="off", ws="none", proxy_headers=False)
    with workers(1):
        uvicorn.Server(config).run([listener])


class Workbench:
    """The web application for one project."""

    def __init__(self, project: Project, port: int) -> None:
        self.project, self.figures = project, Figures(project)
        self.views = Views(project, self.figures)
        self.hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}
        script = fill("workbench/script.js")
        routes = [
            Route("/", partial(self.page, "triples")),
            *(Route(f"/{name}", partial(self.page, name)) for name in (*PAGES, *PARTS)),
            Route("/script.js", lambda _: Response(script, media_type="text/javascript")),
            Route("/next", self.next_sentence),
            Route("/wait", self.wait),
            Route("/labels", self.change, methods=["POST"]),
        ]
        self.app = Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, dispatch=self.guard)])

    async def guard(self, request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        """Another site's page can send requests here, and by DNS rebinding even under a name of its own."""
        headers, host = request.headers, request.headers.get("host", "").lower()
        own_origin = headers.get("origin", f"http://{host}") == f"http://{host}"
        own_site = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        if host in self.hosts and own_origin and own_site:
            response = await answer(request)
        else:
            response = PlainTextResponse("The workbench answers only its own pages. Paste its address.", 403)
        response.headers.update(_HEADERS)
        return response

    def page(self, name: str, request: Request) -> Response:
        state, asked, project = self.project.state(), dict(request.query_params), self.project
        if name == "label" and project.labels and not asked.keys() & {"sentence", "done"}:
            return self.next_sentence(request)
        try:
            values, error = getattr(self.views, name)(state, asked), None
        except RuledslError as refusal:
            values, error = {}, str(refusal)
        shared = {"project": project, "state": state, "asked": asked, "error": error, "advice": advice}
        return HTMLResponse(
            fill(f"workbench/{name}.html", view=name, name=Path(project.rules).name, **shared | values)
        )

    def next_sentence(self, request: Request) -> Response:
        order = "random" if request.query_params.get("order") == "random" else "useful"
        skipped = list(map(int, re.findall(r"[0-9]{1,12}", request.query_params.get("skip", ""))))
        choose = self.figures.next_random if order == "random" else self.figures.next_useful
        sentence = choose(self.project.state(), skipped)
        query = {"done": "yes"} if sentence is None else {"sentence": sentence}
        return RedirectResponse(f"/label?{urlencode({**query, 'order': order})}", 303)

    async def wait(self, request: Request) -> Response:
        """Says whether the files differ from those that a page shows, waiting a while for them to do so."""
        shown = before = request.query_params.get("stamp")
        for _ in range(TICKS):
            # An editor may save in steps, so a change counts once it has lasted for a tick.
            if (now := self.project.stamp()) == before != shown:
                return JSONResponse(True)
            before = now
            await asyncio.sleep(TICK)
        return JSONResponse(False)

    async def change(self, request: Request) -> Response:
        """Applies a `Change`, and answers with the one that undoes it."""
        # A form on another site can't send this type.
        if request.headers.get("content-type") != "application/json":
            return PlainTextResponse("a label is sent as application/json", 415)
        try:
            change = Change(**json.loads(await request.body()))
            known = sentence_keys([change.sentence])[0] in self.project.sentences["key"]
            if not self.project.labels or not known:
                raise RuledslError("this workbench has no such sentence to label; load the page again")
            return JSONResponse(asdict(await run_in_threadpool(self.project.labels.apply, change)))
        except (ValueError, TypeError):
            return PlainTextResponse("this is no label", 400)
        except RuledslError as error:
            return PlainTextResponse(str(error), 409)
