"""The review's routes. Each lies under a token, and none takes the name of a file."""

import hmac
from collections.abc import Callable
from functools import lru_cache

from flask import Blueprint, Flask, Response, abort, request

from sparsight.base.arrays import Array
from sparsight.base.errors import InputError, describe_error, require
from sparsight.counting.gates import Line, Sketch
from sparsight.review import page, views
from sparsight.review.desk import Desk
from sparsight.review.footage import Footage
from sparsight.review.report import title_of
from sparsight.review.views import Json

_MOST_FRAMES = 1000  # In one request.
_OWN_FILES_ALONE = "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'"
_HEADERS = {"Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}


def make_app(desk: Desk, footage: Footage, token: str, write_report: Callable[[], bytes]) -> Flask:
    """The token is in the path, as a cookie would also go to every other server on this machine."""
    app = Flask(__name__, static_url_path=f"/{token}/static")
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=100_000)

    @app.before_request
    def require_token() -> None:
        if not hmac.compare_digest(request.path.split("/")[1].encode(), token.encode()):
            abort(403, "Use the whole address that sparsight review printed.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        response.headers.setdefault("Content-Security-Policy", _OWN_FILES_ALONE)
        return response

    for kind in (InputError, OSError):
        app.register_error_handler(kind, lambda error: ({"error": describe_error(error)}, 400))
    for routes in (_pages(desk, write_report), _counts(desk), _pictures(desk, footage)):
        app.register_blueprint(routes, url_prefix=f"/{token}")
    return app


def _pages(desk: Desk, write_report: Callable[[], bytes]) -> Blueprint:
    routes = Blueprint("pages", __name__)

    @routes.get("/")
    def review() -> str:
        return page.render("review.html", title=title_of(desk.record))

    @routes.get("/report")
    def report() -> Response:
        # It carries a stricter policy of its own.
        return Response(write_report(), headers={"Content-Security-Policy": "frame-ancestors 'none'"})

    return routes


def _counts(desk: Desk) -> Blueprint:
    routes = Blueprint("counts", __name__)

    @routes.get("/state")
    def state() -> Json:
        with desk.held():
            return views.state(desk)

    @routes.get("/stretch/<int:first>/<int:count>")
    def stretch(first: int, count: int) -> Json:
        with desk.held():
            return views.stretch(desk, first, first + min(count, _MOST_FRAMES) - 1)

    @routes.get("/crossings/<int:number>")
    def crossings(number: int) -> Json:
        with desk.held():
            return views.crossings(desk, request.args["gate"], request.args["order"], number)

    @routes.get("/aside/<int:number>")
    def aside(number: int) -> Json:
        with desk.held():
            return views.set_aside(desk, request.args["gate"], number)

    @routes.post("/edit")
    def edit() -> Json:
        require(isinstance(request.get_json(), dict), "an edit is a JSON object")
        with desk.held():
            desk.edit(request.get_json())
            return views.state(desk)

    @routes.post("/undo")
    def undo() -> Json:
        with desk.held():
            return {"undone": desk.undo().record()} | views.state(desk)

    return routes


def _pictures(desk: Desk, footage: Footage) -> Blueprint:
    routes = Blueprint("pictures", __name__)

    def jpeg(picture: Array) -> Response:
        return Response(page.encode_jpeg(picture, 90), mimetype="image/jpeg")

    @lru_cache(64)
    def slit_of(points: tuple[float, ...], frames: range) -> Array:
        return footage.slit(Line(Sketch("", "", "line", points)), frames, views.usual_step(desk))

    @routes.get("/frame/<int:position>")
    def frame(position: int) -> Response:
        return jpeg(footage.frame(position))

    @routes.get("/crop/<int:position>/<int:left>/<int:top>/<int(min=1):side>")
    def crop(position: int, left: int, top: int, side: int) -> Response:
        require(top < desk.census.seen.shape[0] and left < desk.census.seen.shape[1], "the crop is outside the frame")
        return jpeg(footage.crop(position, left, top, side))

    @routes.get("/slit/<int:first>/<int(min=1):count>")
    def slit(first: int, count: int) -> Response:
        with desk.held():
            points = desk.at_gate(request.args["gate"]).gate.sketch.points
        return jpeg(slit_of(points, range(first, first + min(count, _MOST_FRAMES))))

    return routes
