"""A slow HTTP service to call, on this machine only: python3 service.py [PORT].

It prints its address, and answers GET /users/NAME after 50 ms.
"""

import json
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PLANS = {"ann": "gold", "bob": "free", "cy": "silver"}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        time.sleep(0.05)
        plan = PLANS.get(user := self.path.removeprefix("/users/"))
        body = json.dumps({"plan": plan}).encode()
        self.send_response(200 if plan else 404 if user else 400)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256


if __name__ == "__main__":
    with Server(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8750), Handler) as server:
        print(f"http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
