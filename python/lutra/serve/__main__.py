"""The `lutra-serve` command."""

import argparse
import contextlib
import dataclasses
import ipaddress
import logging
import math
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._core import Error, FileError
from ._limits import Limits
from ._service import Service
from ._tokens import read_owners

_KEEP_ALIVE_SECONDS = 30


def _positive(kind: Any) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < (value := kind(text)) < math.inf:
            raise argparse.ArgumentTypeError(f"{text} is not a positive number")
        return value

    return number


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "lutra-serve", description="Runs programs over HTTP, with keys kept loaded."
    )
    add = parser.add_argument
    add("--programs", type=Path, required=True, metavar="DIR", help="the assembly, C and objects to offer")
    add("--data", type=Path, required=True, metavar="DIR", help="where keys, jobs and collections are kept")
    add("--token-file", type=Path, required=True, metavar="FILE", help="one token a line")
    add("--host", default="127.0.0.1", help="default: %(default)s")
    add("--port", type=int, default=8700, help="default: %(default)s; 0 takes any that is free")
    add("--certificate", metavar="FILE", help="turns TLS on; in PEM")
    add("--private-key", metavar="FILE", help="the certificate's, if it is not in the same file")
    add("--threads", type=_positive(int), default=0, metavar="N", help="default: every core")
    add("--checkpoint-seconds", type=_positive(float), default=60, metavar="S", help="default: %(default)s")
    limits = parser.add_argument_group("limits")
    for limit in dataclasses.fields(Limits):
        limits.add_argument(
            "--" + limit.name.replace("_", "-"),
            type=_positive(limit.type),
            default=limit.default,
            metavar="N",
            help=f"{limit.metadata['help']} (default: %(default)s)",
        )
    arguments = parser.parse_args()
    if arguments.private_key and not arguments.certificate:
        parser.error("--private-key goes with --certificate")
    return arguments


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise Error(f"cannot listen on {host}, port {port}: {error}") from error
    # Connections inherit it. Without it, a body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _serve(arguments: argparse.Namespace) -> None:
    try:
        import uvicorn

        from ._app import make_app
    except ModuleNotFoundError as error:
        raise Error(f"the package {error.name} is missing; run: pip install 'lutra[serve]'") from error

    limits = Limits(**{limit.name: getattr(arguments, limit.name) for limit in dataclasses.fields(Limits)})
    owners = read_owners(arguments.token_file)
    programs, data = arguments.programs.absolute(), arguments.data.absolute()
    service = Service(programs, data, owners, limits, arguments.threads, arguments.checkpoint_seconds)
    config = uvicorn.Config(
        make_app(service),
        log_level="warning",
        access_log=False,
        lifespan="on",
        ws="none",
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=math.ceil(limits.max_wait_seconds),
        ssl_certfile=arguments.certificate,
        ssl_keyfile=arguments.private_key,
    )
    try:
        config.load()
    except OSError as error:
        raise FileError(
            f"{arguments.certificate}: cannot use this certificate and its private key: {error}"
        ) from error
    listener = _listen(arguments.host, arguments.port)
    host, port = listener.getsockname()[:2]
    if not arguments.certificate and not ipaddress.ip_address(host).is_loopback:
        logging.warning("without --certificate, tokens cross the network in the clear")
    url = f"{'https' if arguments.certificate else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"
    print(f"Serving {len(service.catalogue.names())} programs at {url}", flush=True)
    uvicorn.Server(config).run([listener])


def main() -> None:
    logging.basicConfig(format="lutra-serve: %(message)s")
    arguments = _arguments()
    try:
        with contextlib.suppress(KeyboardInterrupt):
            _serve(arguments)
    except Error as error:
        sys.exit(f"lutra-serve: {error}")


if __name__ == "__main__":
    main()
