"""Serves moto's AWS APIs on LocalStack's port, with LocalStack's health endpoint."""

import logging
import os
import signal

from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import run_simple

aws = DomainDispatcherApplication(create_backend_app)


def app(environ, start_response):
    if environ["PATH_INFO"] == "/_localstack/health":
        start_response("200 OK", [("Content-Type", "application/json")])
        return [b'{"edition": "moto"}']
    return aws(environ, start_response)


# As process 1 it would otherwise ignore the signal.
signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
logging.getLogger("werkzeug").setLevel(logging.WARNING)
print("moto is starting on port 4566")
run_simple("0.0.0.0", 4566, app, threaded=True)
