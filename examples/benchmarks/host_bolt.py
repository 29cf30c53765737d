"""A pystorm bolt that emits each record's HOST. The argument is its serializer."""

import sys

from pystorm import Bolt, Tuple


class Host(Bolt):
    def process(self, tup: Tuple) -> None:
        self.emit([tup.values[0].split("|")[31]])


if __name__ == "__main__":
    Host(serializer=sys.argv[1]).run()
